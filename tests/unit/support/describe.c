// SPDX-License-Identifier: GPL-2.0
#include "profile/waits.h"
#include "support/describe.h"
#include "support/test.h"

static const char *string(const struct dict *dict, u32 id)
{
	assert_true(id < dict->strings.texts.len);
	return dict_string(dict, id);
}

static u32 checked(const struct dict *dict, enum dict_table table, u32 id)
{
	assert_true(id < dict->tables[table].len);
	return id;
}

static void print_frame(FILE *out, const struct dict *dict, u32 id)
{
	static const char *const markers[] = {
		[FRAME_UNKNOWN] = "[unknown]",
		[FRAME_DAMAGED] = "[damaged]",
		[FRAME_TRUNCATED] = "[truncated]",
		[FRAME_OTHER] = "[other]",
	};
	struct frame frame = dict_frame(dict, checked(dict, DICT_FRAME, id));
	struct binary binary = dict_binary(dict, checked(dict, DICT_BINARY, frame.binary));

	if (frame.kind != FRAME_OFFSET && frame.kind != FRAME_NAMED) {
		fputs(frame.kind < ARRAY_SIZE(markers) ? markers[frame.kind] : "?", out);
		return;
	}
	fputs(string(dict, binary.path), out);
	if (binary.identity)
		fprintf(out, "<%s>", string(dict, binary.identity));
	if (frame.kind == FRAME_OFFSET)
		fprintf(out, "+0x%llx", frame_offset(&frame));
	else
		fprintf(out, "%s%s", frame.binary ? "`" : "", string(dict, frame.name));
}

static void print_stack(FILE *out, const struct dict *dict, u32 id)
{
	struct stack stack = dict_stack(dict, checked(dict, DICT_STACK, id));

	if (stack.caller) {
		assert_true(stack.caller < id);
		print_stack(out, dict, stack.caller);
		fputc(';', out);
	}
	print_frame(out, dict, stack.frame);
}

static char *row_line(const struct dict *dict, const struct row *row, bool in_full)
{
	const struct row_key *key = &row->key;
	struct task task = dict_task(dict, checked(dict, DICT_TASK, key->task));
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	if (in_full)
		fprintf(out, "row event=%u period=%llu cpu=%u context=%u %u/%u %s/", key->event,
			key->period, key->cpu, key->context, task.pid, task.tid,
			string(dict, task.process));
	fprintf(out, "%s%s", string(dict, task.comm), task.comm || in_full ? " " : "");
	print_stack(out, dict, key->stack);
	fprintf(out, " %llu", row->samples);
	if (!key->period)
		fprintf(out, " own=%llu", row->own_count);
	fclose(out);
	return text;
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Frees them. */
static void print_sorted(FILE *out, string_vec *lines)
{
	vec_sort(lines, compare_lines);
	vec_for_each(line, lines)
		fprintf(out, "%s\n", *line);
	string_vec_free(lines);
}

static void print_rows(FILE *out, const struct dict *dict, const struct window *window,
		       bool in_full)
{
	string_vec lines = {};

	for (u32 i = 0; i < window->rows.len; i++)
		vec_push(&lines, row_line(dict, window_row(window, i), in_full));
	print_sorted(out, &lines);
}

static const char *task_text(const struct dict *dict, u32 id)
{
	struct task task = dict_task(dict, checked(dict, DICT_TASK, id));

	return test_printf("%s/%u", string(dict, task.comm), task.tid);
}

static void print_span(FILE *out, const struct dict *dict, const struct span *span)
{
	assert_true(span->start_ns <= span->end_ns && span->context < CONTEXTS);
	fprintf(out, "%llu-%llu %s cpu=%u context=%u flags=%u waker=%s ", span->start_ns,
		span->end_ns, task_text(dict, span->task), span->cpu, span->context, span->flags,
		task_text(dict, span->waker));
	print_stack(out, dict, span->stack);
	fputc('\n', out);
}

static void print_waits(FILE *out, const struct dict *dict, const struct waits *waits)
{
	string_vec lines = {};

	fputs("waits\n", out);
	vec_for_each(wait, &waits->longest) {
		print_span(out, dict, &wait->span);
		vec_for_each(part, &wait->meanwhile) {
			fprintf(out, " meanwhile %llu%s %s ", part->ns,
				part->blocked ? " blocked" : "", task_text(dict, part->task));
			print_stack(out, dict, part->stack);
			fputc('\n', out);
		}
	}
	for (u32 i = 0; i < waits->threads.len; i++) {
		const struct thread_times *times = id_table_at(&waits->threads, i);

		vec_push(&lines,
			 mem_printf("thread %s %llu %llu %llu %llu", task_text(dict, times->task),
				    times->running_ns, times->runnable_ns, times->blocked_ns,
				    times->longest_delay_ns));
	}
	for (u32 i = 0; i < waits->delays.len; i++) {
		const struct delay_count *delays = id_table_at(&waits->delays, i);

		assert_true(delays->bin < WAITS_DELAY_BINS);
		vec_push(&lines, mem_printf("delays %s bin=%u %llu", task_text(dict, delays->task),
					    delays->bin, delays->count));
	}
	print_sorted(out, &lines);
}

static void print_trace(FILE *out, const struct dict *dict, const struct window *window)
{
	fprintf(out, "trace dropped=%llu\n", window->trace->dropped);
	vec_for_each(sample, &window->trace->samples) {
		struct row row = { sample->key, 1, sample->own_count, 0 };

		assert_true(row.key.event < window->events.len && row.key.context < CONTEXTS);
		fprintf(out, "%llu %s\n", sample->time_ns,
			(char *)until_test_ends(row_line(dict, &row, true)));
	}
	vec_for_each(span, &window->trace->spans)
		print_span(out, dict, span);
}

static void print_head(FILE *out, const struct dict *dict, const struct window *window)
{
	fprintf(out, "stream %llx", window->id.stream);
	vec_for_each(range, &window->id.ranges)
		fprintf(out, " %llu-%llu", range->first, range->last);
	fprintf(out, "\nkeys %x from %llu to %llu\n", window->keys, window->start_ns,
		window->end_ns);
	for (u32 list = window->origin; list;) {
		struct property property = dict_property(dict, checked(dict, DICT_PROPERTY, list));

		fprintf(out, "%s=%s\n", string(dict, property.key), string(dict, property.value));
		assert_true(property.next < list);
		list = property.next;
	}
	vec_for_each(event, &window->events)
		fprintf(out, "event %s,%s,%s,%s\n", string(dict, event->name),
			string(dict, event->meaning), string(dict, event->pmu),
			string(dict, event->core));
	vec_for_each(counter, &window->counters)
		fprintf(out, "counter %s %llu\n", string(dict, counter->name), counter->growth);
	vec_for_each(total, &window->totals)
		fprintf(out, "total event=%u cpu=%d %llu %llu %llu %llu %llu %llu\n", total->event,
			(int)total->cpu, total->recorded, total->lost, total->throttled,
			total->count, total->enabled_ns, total->running_ns);
}

static const char *describe(const struct dict *dict, const struct window *window, bool in_full)
{
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	if (in_full)
		print_head(out, dict, window);
	print_rows(out, dict, window, in_full);
	if (in_full && window->waits)
		print_waits(out, dict, window->waits);
	if (in_full && window->trace)
		print_trace(out, dict, window);
	fclose(out);
	return until_test_ends(text);
}

const char *describe_rows(const struct dict *dict, const struct window *window)
{
	return describe(dict, window, false);
}

const char *describe_window(const struct dict *dict, const struct window *window)
{
	return describe(dict, window, true);
}
