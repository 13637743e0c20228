// SPDX-License-Identifier: GPL-2.0
#include "exchange/trace_json.h"
#include "output/result_table.h"

/* Perfetto drops the slices that lie deeper. */
#define MAX_DEPTH 512
/* It leaves room to begin a nanosecond late. */
#define MIN_SLICE_NS 2

void trace_json_begin(struct trace_json *json, const struct dict *dict, FILE *out)
{
	*json = (struct trace_json){ .dict = dict, .out = out };
	fputs("{\"traceEvents\":[", out);
}

void trace_json_end(struct trace_json *json)
{
	fputs("\n]}\n", json->out);
}

void trace_json_free(struct trace_json *json)
{
	string_vec_free(&json->quoted);
}

static const char *quoted(struct trace_json *json, u32 string)
{
	char **text = vec_reach(&json->quoted, string);
	FILE *memory;
	size_t len;

	if (*text)
		return *text;
	memory = mem_check(open_memstream(text, &len));
	print_json_string(*dict_string(json->dict, string) ? dict_string(json->dict, string) :
							     "[unknown]",
			  memory);
	fclose(memory);
	return mem_check(*text);
}

static void begin_event(struct trace_json *json, char phase, u32 pid, u32 tid)
{
	fprintf(json->out, "%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u", json->nr_events++ ? "," : "",
		phase, pid, tid);
}

static void begin_timed_event(struct trace_json *json, char phase, const struct lane *lane,
			      u64 time_ns)
{
	u64 ns = time_ns - json->origin_ns;

	begin_event(json, phase, lane->pid, lane->tid);
	fprintf(json->out, ",\"ts\":%llu.%03llu", ns / 1000, ns % 1000);
}

static void put_name(struct trace_json *json, const char *what, u32 pid, u32 tid, const char *name)
{
	begin_event(json, 'M', pid, tid);
	fprintf(json->out, ",\"name\":\"%s\",\"args\":{\"name\":", what);
	print_json_string(*name ? name : "[unknown]", json->out);
	fputs("}}", json->out);
}

void trace_json_name_process(struct trace_json *json, u32 pid, const char *name)
{
	put_name(json, "process_name", pid, pid, name);
}

void trace_json_instant(struct trace_json *json, const struct lane *lane, u32 name, u64 time_ns)
{
	begin_timed_event(json, 'i', lane, time_ns);
	fprintf(json->out, ",\"s\":\"g\",\"name\":%s}", quoted(json, name));
}

/* Both ends come just before the time, so that no reader's order of equal times matters. */
void trace_json_flow(struct trace_json *json, const struct lane *from, const struct lane *to,
		     u64 time_ns)
{
	json->nr_flows++;
	for (const char *phase = "sf"; *phase; phase++) {
		begin_timed_event(json, *phase, *phase == 's' ? from : to, time_ns - 1);
		fprintf(json->out, ",\"cat\":\"wake\",\"name\":\"wake\",\"id\":%llu}",
			json->nr_flows);
	}
}

/* speedscope pairs the two ends by their name and arguments. */
static void put_slice_end(struct trace_json *json, char phase, const struct lane *lane,
			  const struct slice *slice, u64 time_ns)
{
	begin_timed_event(json, phase, lane, time_ns);
	fprintf(json->out, ",\"name\":%s", quoted(json, slice->name));
	if (slice->category && phase == 'B')
		fprintf(json->out, ",\"cat\":%s", quoted(json, slice->category));
	if (slice->waker)
		fprintf(json->out, ",\"args\":{\"waker\":%s", quoted(json, slice->waker));
	if (slice->missing)
		fprintf(json->out, ",%s\"missing\":%s", slice->waker ? "" : "\"args\":{",
			quoted(json, slice->missing));
	fputs(slice->waker || slice->missing ? "}}" : "}", json->out);
}

static void close_slices(struct trace_json *json, struct lane *lane, size_t kept)
{
	for (; lane->open.len > kept; lane->open.len--)
		put_slice_end(json, 'E', lane, vec_last(&lane->open), lane->end_ns);
}

static bool is_open_from(const struct lane *lane, size_t depth, u32 name)
{
	for (; depth < lane->open.len; depth++)
		if (lane->open.at[depth].name == name)
			return true;
	return false;
}

void lane_show(struct trace_json *json, struct lane *lane, u64 start_ns, u64 end_ns,
	       const struct slice *path, size_t depth, bool is_new)
{
	size_t kept = 0;

	start_ns = MAX(start_ns, lane->end_ns);
	if (end_ns < start_ns + MIN_SLICE_NS)
		return;
	depth = MIN(depth, MAX_DEPTH);
	if (!is_new && start_ns < lane->end_ns + MIN_SLICE_NS)
		while (kept < MIN(depth, lane->open.len) &&
		       lane->open.at[kept].name == path[kept].name)
			kept++;
	/* speedscope takes an end and a beginning of one name and time for one empty slice. */
	if (start_ns == lane->end_ns && kept < depth && is_open_from(lane, kept, path[kept].name))
		start_ns++;
	close_slices(json, lane, kept);
	for (; kept < depth; kept++) {
		vec_push(&lane->open, path[kept]);
		put_slice_end(json, 'B', lane, &path[kept], start_ns);
	}
	lane->end_ns = end_ns;
}

bool lane_finish(struct trace_json *json, struct lane *lane, const char *name)
{
	bool was_shown = lane->open.len;

	close_slices(json, lane, 0);
	vec_free(&lane->open);
	if (was_shown)
		put_name(json, "thread_name", lane->pid, lane->tid, name);
	return was_shown;
}
