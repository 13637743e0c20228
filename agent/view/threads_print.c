// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "profile/thread_snapshot.h"
#include "view/threads_print.h"
#include "view/waits_print.h"

#define MAX_NAMES 16 /* in a paragraph */
#define NOTABLE_DELAY_NS (100 * NS_PER_MS)

static const struct {
	const char *name;
	const char *phrase;
} states[NOTED_STATES] = {
	[NOTED_UNINTERRUPTIBLE] = { "uninterruptible", "waiting uninterruptibly" },
	[NOTED_LOCK] = { "lock", "waiting for a lock" },
	[NOTED_RUNNING] = { "running", "running" },
	[NOTED_RUNNING_OR_RUNNABLE] = { "running or runnable", "running or waiting for a CPU" },
	[NOTED_RUNNABLE] = { "runnable", "waiting for a CPU" },
	[NOTED_SLEEPING] = { "sleeping", "sleeping" },
	[NOTED_IDLE] = { "idle", "idle in the kernel" },
};

struct printer {
	struct thread_list *list;
	const struct dict *dict;
	FILE *out;
	bool is_from_proc; /* the mark in hand is of the perf source */
	bool is_of_panic;
	u32_vec path; /* of the thread in hand, the innermost first */
	u32_vec stacks; /* by row of the table */
};

static const char *property_of(const struct printer *printer, const struct noted_mark *mark,
			       const char *key)
{
	return dict_string(printer->dict, dict_find_property(printer->dict, mark->origin, key));
}

static const char *time_of(const struct noted_mark *mark, char buffer[DATE_TEXT_BYTES])
{
	return mark->is_dated ? format_date_to(mark->date_ns, 3, buffer) :
				format_uptime(mark->time_ns, 3, buffer);
}

static const struct location *frame_at(const struct printer *printer, size_t index)
{
	return locations_at(&printer->list->locations, printer->path.at[index]);
}

static const char *symbol_at(const struct printer *printer, size_t index)
{
	return dict_string(printer->dict, frame_at(printer, index)->symbol);
}

/* Frees @text. A @label indents it. */
static void print_line(const struct printer *printer, const char *label, char *text)
{
	char *first = label ? mem_printf("    %-8s ", label) : mem_strdup("");
	char *next = mem_printf("%*s", label ? (int)strlen(first) : 2, "");
	char *printable = text_printable(text);

	terminal_wrap(first, next, printable, printer->out);
	free(printable);
	free(next);
	free(first);
	free(text);
}

static void print_frames(const struct printer *printer, const char *label, size_t first, size_t end)
{
	char *text = NULL;

	for (size_t next = first; first < end; first = next) {
		while (next < end && printer->path.at[next] == printer->path.at[first])
			next++;
		text_append(&text, "%s%s", text ? " < " : "", symbol_at(printer, first));
		if (next - first > 1)
			text_append(&text, " (%zu times)", next - first);
	}
	if (text)
		print_line(printer, label, text);
}

static void print_stack(struct printer *printer, const struct noted_thread *thread)
{
	struct locations *locations = &printer->list->locations;
	size_t in_kernel = 0;

	locations_of_stack_id(locations, thread->stack, &printer->path);
	for (size_t i = 0; i < printer->path.len; i++)
		if (location_is_kernel(locations, printer->path.at[i]) ||
		    !strcmp(symbol_at(printer, i), NO_KERNEL_FRAMES_NAME))
			in_kernel = i + 1;
	print_frames(printer, "kernel", 0, in_kernel);
	print_frames(printer, "user", in_kernel, printer->path.len);
	if (printer->is_from_proc && in_kernel && in_kernel == printer->path.len &&
	    thread->state != NOTED_IDLE)
		print_line(printer, "user", mem_strdup("none that /proc could give"));
	if (printer->path.len && !printer->is_of_panic &&
	    (thread->state == NOTED_RUNNING || thread->state == NOTED_RUNNING_OR_RUNNABLE))
		print_line(printer, "from", mem_strdup("the nearest sample"));
	if (!printer->path.len)
		print_line(printer, "stack",
			   mem_strdup(thread->key.tid ?
					      "not taken" :
					      "left out, as there were too many threads"));
}

/* "a (8), b (9) in app (7); sh (12)", or for those that were left out, "90 in app; 3 in sh". */
static char *name_threads(const struct printer *printer, const struct noted_thread *threads,
			  size_t count, size_t room)
{
	const struct dict *dict = printer->dict;
	u64 rest = threads->nr_alike;
	char *text = NULL;

	room = MIN(room, count);
	for (size_t i = 0; i < room; i++) {
		const struct thread_key *key = &threads[i].key;
		bool joins_last = i && key->pid && key->pid == threads[i - 1].key.pid;
		bool joins_next = i + 1 < room && key->pid && key->pid == threads[i + 1].key.pid;

		text_append(&text, "%s", !i ? "" : joins_last ? ", " : "; ");
		rest -= threads[i].count;
		if (!key->tid) {
			text_append(&text, "%llu in %s", threads[i].count,
				    dict_string(dict, key->process));
			continue;
		}
		text_append(&text, "%s (%u)", thread_name(dict, key), key->tid);
		if (!joins_next && (joins_last || key->tid != key->pid))
			text_append(&text, " in %s (%u)", dict_string(dict, key->process),
				    key->pid);
	}
	if (room < count)
		text_append(&text, "; and %llu more", rest);
	return text;
}

static void print_group(struct printer *printer, const struct noted_thread *threads, size_t count)
{
	char *text = mem_printf("%llu thread%s %s", threads->nr_alike,
				text_plural(threads->nr_alike), states[threads->state].phrase);

	if (threads->function.outer)
		text_append(&text, " in %s", dict_string(printer->dict, threads->function.outer));
	if (threads->function.inlined)
		text_append(&text, " > %s", dict_string(printer->dict, threads->function.inlined));
	fputc('\n', printer->out);
	print_line(printer, NULL, text);
	print_line(printer, "threads", name_threads(printer, threads, count, MAX_NAMES));
	print_stack(printer, threads);
}

static void print_summary(const struct printer *printer, const struct noted_mark *mark)
{
	char buffer[DATE_TEXT_BYTES], *text;
	u64 counts[NOTED_STATES] = {}, all = 0;
	const char *joint = ":";

	text = mem_printf("Mark '%s' at %s", property_of(printer, mark, "mark"),
			  time_of(mark, buffer));
	if (mark->boot_number)
		text_append(&text, " in boot %llu", mark->boot_number);
	if (*property_of(printer, mark, "board"))
		text_append(&text, " of %s", property_of(printer, mark, "board"));
	print_line(printer, NULL, text);

	vec_for_each(thread, &mark->threads) {
		counts[thread->state] += thread->count;
		all += thread->count;
	}
	text = mem_printf("%llu thread%s", all, text_plural(all));
	for (int state = 0; state < NOTED_STATES; state++) {
		if (!counts[state])
			continue;
		text_append(&text, "%s %llu %s", joint, counts[state], states[state].phrase);
		joint = ",";
	}
	if (mark->nr_unseen)
		text_append(&text, "; at least %llu more were left out unseen", mark->nr_unseen);
	print_line(printer, NULL, text);
	if (mark->delay_ns >= NOTABLE_DELAY_NS)
		print_line(printer, NULL,
			   mem_printf("The collector got to them only %s after the mark.",
				      time_text(mark->delay_ns)));
}

static void print_mark(struct printer *printer, const struct noted_mark *mark)
{
	const struct noted_thread *threads = mark->threads.at;

	printer->is_of_panic = !strcmp(property_of(printer, mark, "mark_by"), "reset");
	printer->is_from_proc = !strcmp(property_of(printer, mark, "source"), "perf");
	print_summary(printer, mark);
	for (size_t first = 0, end = 0; first < mark->threads.len; first = end) {
		if (threads[first].state == NOTED_IDLE && !printer->list->shows_idle) {
			fputc('\n', printer->out);
			print_line(
				printer, NULL,
				mem_strdup(
					"For the idle kernel threads, add --where context=dormant."));
			return;
		}
		while (end < mark->threads.len &&
		       noted_threads_are_alike(&threads[first], &threads[end]))
			end++;
		print_group(printer, threads + first, end - first);
	}
}

static void add_name(struct result_table *results, const char *name)
{
	if (*name)
		result_table_add_text(results, name);
	else
		result_table_add_blank(results);
}

/* Outermost first, as in a folded stack. */
static void add_folded_stack(struct printer *printer, struct result_table *results, u32 stack)
{
	char *text = NULL;

	locations_of_stack_id(&printer->list->locations, stack, &printer->path);
	for (size_t i = printer->path.len; i--;)
		text_append(&text, "%s%s", text ? ";" : "", symbol_at(printer, i));
	add_name(results, text ?: "");
	free(text);
}

static void print_json_stack(void *context, size_t row, FILE *out)
{
	struct printer *printer = context;
	struct result_table results = {};

	locations_of_stack_id(&printer->list->locations, printer->stacks.at[row], &printer->path);
	result_table_add_column(&results, NULL, "dso", false);
	result_table_add_column(&results, NULL, "symbol", false);
	result_table_add_column(&results, NULL, "inlined", true);
	for (size_t i = printer->path.len; i--;) {
		add_name(&results, dict_string(printer->dict, frame_at(printer, i)->dso));
		add_name(&results, symbol_at(printer, i));
		result_table_add_text(&results, frame_at(printer, i)->inlined ? "true" : "false");
	}
	fputs(", \"stack\": ", out);
	result_table_print_json(&results, out);
	result_table_free(&results);
}

static void add_row(struct printer *printer, struct result_table *results,
		    const struct noted_mark *mark, const struct noted_thread *thread,
		    const char *state)
{
	const struct dict *dict = printer->dict;
	char buffer[DATE_TEXT_BYTES];

	add_name(results, property_of(printer, mark, "mark"));
	add_name(results, time_of(mark, buffer));
	result_table_add(results, "%llu", mark->delay_ns);
	add_name(results, property_of(printer, mark, "board"));
	add_name(results, state);
	result_table_add(results, "%llu", thread->count);
	add_name(results, thread->key.tid ? dict_string(dict, thread->key.comm) : "");
	add_name(results, dict_string(dict, thread->key.process));
	result_table_add_count(results, thread->key.pid, u128_from(thread->key.pid));
	result_table_add_count(results, thread->key.tid, u128_from(thread->key.tid));
	add_name(results, dict_string(dict, thread->function.outer));
	if (results->print_detail)
		vec_push(&printer->stacks, thread->stack);
	else
		add_folded_stack(printer, results, thread->stack);
}

static void print_table(struct printer *printer, enum format format)
{
	static const struct {
		const char *name;
		bool numeric;
	} columns[] = {
		{ "mark", false },  { "time", false },	   { "delay_ns", true },
		{ "board", false }, { "state", false },	   { "threads", true },
		{ "comm", false },  { "process", false },  { "pid", true },
		{ "tid", true },    { "function", false },
	};
	struct result_table results = { .context = printer };

	array_for_each(column, columns)
		result_table_add_column(&results, NULL, column->name, column->numeric);
	if (format == FORMAT_JSON)
		results.print_detail = print_json_stack;
	else
		result_table_add_column(&results, NULL, "stack", false);
	vec_for_each(mark, &printer->list->marks) {
		vec_for_each(thread, &mark->threads)
			add_row(printer, &results, mark, thread, states[thread->state].name);
		if (mark->nr_unseen)
			add_row(printer, &results, mark,
				&(struct noted_thread){ .count = mark->nr_unseen }, "unseen");
	}
	if (format == FORMAT_JSON) {
		fputs("{\n\"threads\": ", printer->out);
		result_table_print_json(&results, printer->out);
		fputs("\n}\n", printer->out);
	} else {
		result_table_print_csv(&results, true, printer->out);
	}
	result_table_free(&results);
}

void threads_print(struct thread_list *list, enum format format, FILE *out)
{
	struct printer printer = { .list = list, .dict = &list->query->dict, .out = out };

	if (format != FORMAT_TEXT)
		print_table(&printer, format);
	for (size_t i = 0; format == FORMAT_TEXT && i < list->marks.len; i++) {
		fputs(i ? "\n\n" : "", out);
		print_mark(&printer, &list->marks.at[i]);
	}
	vec_free(&printer.path);
	vec_free(&printer.stacks);
}
