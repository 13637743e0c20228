// SPDX-License-Identifier: GPL-2.0
/*
 * stage FILE [KEY=VALUE...] <SCRIPT: writes what 'record -T --off-cpu' would, of a scene that is
 * spelt out. Times are microseconds since boot, and each line of the script is one of these:
 *
 *	thread TID PID NAME		NAME may have \NNN, and is the process's if TID is PID
 *	sample TIME CPU TID STACK	STACK is as "main;parse"
 *	run|outside FROM TO CPU TID
 *	CONTEXT FROM TO CPU TID STACK [WAKER]
 *	window FROM TO			writes that much of the lines so far
 *
 * The keys are those of settings[]. Any other, such as board or mark, is a property.
 */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "format/writer.h"
#include "profile/wait_finder.h"
#include "query/sort_key.h"
#include "base/units.h"

#define PERIOD 1000
#define NS_PER_US 1000
#define ROOM 8

static u64 start_s = 1772323200; /* 2026-03-01 */
static u64 with_trace = 1, off_cpu = 1, dropped, lost;

static const struct {
	const char *key;
	u64 *value;
} settings[] = {
	{ "start", &start_s }, /* what the clock read at boot */
	{ "trace", &with_trace }, { "off_cpu", &off_cpu },
	{ "dropped", &dropped }, /* so many spans are missing at the end of each trace */
	{ "lost", &lost }, /* samples in each window */
};

static struct dict dict;
static struct window window;
static struct trace scene;
static struct wait_finder *finder;
static u32_vec tasks; /* by thread ID */

/* A disk would take milliseconds for each window. */
int fdatasync(int fildes)
{
	return 0;
}

static u64 take_number(char **rest)
{
	return strtoull(strsep(rest, " ") ?: "", NULL, 10);
}

static u32 take_task(char **rest)
{
	return *vec_reach(&tasks, take_number(rest));
}

static u32 take_stack(char **rest)
{
	u32 stack = ID_NONE, binary = dict_add_binary(&dict, "app", "");

	for (char *names = strsep(rest, " "); names;)
		stack = dict_add_stack(&dict, stack,
				       dict_add_named_frame(&dict, binary, strsep(&names, ";")));
	return stack;
}

static void unescape(char *text)
{
	const char *from = text;

	while (*from) {
		char byte = *from++;

		if (byte == '\\' && strlen(from) >= 3) {
			byte = (char)strtoul((char[]){ from[0], from[1], from[2], 0 }, NULL, 8);
			from += 3;
		}
		*text++ = byte;
	}
	*text = '\0';
}

static void add_thread(char *rest)
{
	u32 tid = take_number(&rest), pid = take_number(&rest);
	u32 leader = *vec_reach(&tasks, pid);
	char *process;

	unescape(rest);
	process = mem_strdup(pid == tid ? rest :
					  dict_string(&dict, dict_task(&dict, leader).process));
	*vec_reach(&tasks, tid) = dict_add_task(&dict, rest, process, pid, tid);
	free(process);
}

static void add_sample(char *rest)
{
	struct timed_sample sample = { take_number(&rest) * NS_PER_US, .key.period = PERIOD };

	sample.key.cpu = take_number(&rest);
	sample.key.task = take_task(&rest);
	sample.key.stack = take_stack(&rest);
	vec_push(&scene.samples, sample);
}

static void add_span(const char *kind, char *rest)
{
	struct span span = { .flags = strcmp(kind, "outside") ? 0 : SPAN_OUTSIDE };
	u32 stack;

	for (int context = CONTEXT_SLEEP; context < CONTEXTS; context++)
		if (!strcmp(kind, context_name(context)))
			span.context = context;
	span.start_ns = take_number(&rest) * NS_PER_US;
	span.end_ns = take_number(&rest) * NS_PER_US;
	span.cpu = take_number(&rest);
	span.task = take_task(&rest);
	stack = take_stack(&rest);
	span.stack = off_cpu ? stack : ID_NONE;
	span.waker = rest ? take_task(&rest) : ID_NONE;
	vec_push(&scene.spans, span);
}

static int compare_samples(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns);
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return COMPARE(a->end_ns, b->end_ns) ?: COMPARE(a->task, b->task);
}

static void add_totals(void)
{
	for (u32 event = 0; event < window.events.len; event++) {
		struct window_total *total = window_total(&window, event, WINDOW_ANY_CPU);

		total->enabled_ns = total->running_ns = window.end_ns - window.start_ns;
		total->lost = event ? 0 : lost;
	}
	for (u32 i = 0; i < window.rows.len; i++)
		window.totals.at[window_row(&window, i)->key.event].count +=
			row_count(window_row(&window, i)).low;
	window_count_recorded(&window);
}

static int write_window(struct writer *writer, char *rest, struct error *err)
{
	struct trace *trace;
	int ret;

	window.start_ns = take_number(&rest) * NS_PER_US;
	window.end_ns = take_number(&rest) * NS_PER_US;
	vec_sort(&scene.samples, compare_samples);
	vec_sort(&scene.spans, compare_spans);
	trace = trace_clip(&scene, window.start_ns, window.end_ns);
	trace_add_rows(trace, &window, &dict);
	add_totals();
	window.waits = waits_new();
	wait_finder_add(finder, trace, window.start_ns, window.waits);
	trace->dropped = MIN(dropped, trace->spans.len);
	trace->spans.len -= trace->dropped;
	if (with_trace)
		window.trace = trace;
	else
		trace_free(trace);
	ret = writer_add_window(writer, &window, err);
	window_advance(&window);
	return ret;
}

static int play(struct writer *writer, struct error *err)
{
	char line[4096];
	int ret = 0;

	while (!ret && fgets(line, sizeof(line), stdin)) {
		char *rest = text_trim(line);
		const char *kind = strsep(&rest, " ");

		if (!rest)
			continue;
		if (!strcmp(kind, "thread"))
			add_thread(rest);
		else if (!strcmp(kind, "sample"))
			add_sample(rest);
		else if (!strcmp(kind, "window"))
			ret = write_window(writer, rest, err);
		else
			add_span(kind, rest);
	}
	return ret;
}

static void take_setting(char *value)
{
	const char *key = strsep(&value, "=");

	array_for_each(setting, settings)
		if (!strcmp(key, setting->key) && parse_u64(value ?: "", setting->value))
			return;
	window.origin = dict_add_property(&dict, window.origin, key, value ?: "");
}

static void add_event(const char *name, const char *pmu)
{
	u32 id = dict_add_string(&dict, name);

	vec_push(&window.events,
		 (struct window_event){ id, id, dict_add_string(&dict, pmu), ID_NONE });
}

int main(int argc, char **argv)
{
	static const char *const properties[][2] = {
		{ "boot", "first" }, { "stacks", "yes" },    { "delays", "yes" },
		{ "wakers", "yes" }, { "outsiders", "yes" },
	};
	struct writer *writer = NULL;
	struct output *output;
	struct anchor anchor;
	struct error err;
	bool failed;

	if (argc < 2)
		return 2;
	dict_init(&dict);
	window_init(&window);
	window_start_stream(&window);
	window.keys = WINDOW_HAS_ALL;
	array_for_each(property, properties)
		window.origin =
			dict_add_property(&dict, window.origin, (*property)[0], (*property)[1]);
	for (int i = 2; i < argc; i++)
		take_setting(argv[i]);
	add_event("cycles", "cpu");
	if (off_cpu) {
		add_event(BLOCKED_NAME, WAITS_PMU_NAME);
		add_event(RUNNABLE_NAME, WAITS_PMU_NAME);
	}
	anchor = (struct anchor){ boot_id_of(&dict, &window), 0, (s64)(start_s * NS_PER_S) };
	finder = wait_finder_new(ROOM, U32_MAX, true);

	output = output_open(argv[1], &err);
	if (output)
		writer = writer_new(output, &dict, &err);
	failed = !writer || output_commit(output, &err) ||
		 writer_add_anchor(writer, &anchor, &err) || play(writer, &err);
	if (failed)
		fprintf(stderr, "%s\n", err.cause);
	writer_free(writer);
	output_close(output);
	return failed;
}
