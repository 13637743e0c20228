// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "view/report_header.h"
#include "view/waits_print.h"

/* What fits a screen or two. */
#define MAX_GROUPS 5
#define MAX_GROUPS_OF_NAME 3
#define MAX_NAMESAKES 2
#define MAX_REPEATS 3
#define MAX_CULPRITS 4
#define MAX_THREADS 12
#define MAX_FRAMES 10
#define MAX_KERNEL_FRAMES 3
/* Less is left out, if there is a wait or a run of ten times its length. */
#define NOTABLE_NS NS_PER_MS

#define RECORDER_NAME "fieldprof"
#define LABEL_FORMAT "    %-10s "

static const char *const section_titles[WAIT_SECTIONS] = {
	[SECTION_FORCED] = "Waits that a thread did not choose",
	[SECTION_RUNS] = "Runs, from getting a CPU until the next sleep or wait for a lock",
	[SECTION_SLEEPS] = "Sleeps, the unusual ones first",
};

static const char *const verbs[CONTEXTS] = {
	[CONTEXT_SLEEP] = "slept",
	[CONTEXT_DORMANT] = "slept",
	[CONTEXT_LOCK] = "waited for a lock",
	[CONTEXT_UNINTERRUPTIBLE] = "waited uninterruptibly",
	[CONTEXT_PREEMPTED] = "was preempted",
	[CONTEXT_WOKEN] = "was woken, and waited for a CPU",
};

struct printer {
	struct wait_groups *groups;
	const struct dict *dict;
	FILE *out;
	bool several_boards;
	bool several_boots;
	u64 least_ns;
	culprit_vec culprits; /* of the wait in hand */
};

/* Frees @first and @text. */
static void print_wrapped(const struct printer *printer, char *first, char *text)
{
	char *printable = text_printable(text), *next = mem_printf("%*s", (int)strlen(first), "");

	terminal_wrap(first, next, printable, printer->out);
	free(printable);
	free(next);
	free(first);
	free(text);
}

static void print_field(const struct printer *printer, const char *label, char *text)
{
	print_wrapped(printer, mem_printf(LABEL_FORMAT, label), text);
}

static void print_timed(const struct printer *printer, const char *label, double ns, char *text)
{
	print_wrapped(printer, mem_printf(LABEL_FORMAT "%10s  ", label, time_text(ns)), text);
}

static void append_task(char **text, const struct printer *printer, u32 task)
{
	char *title = thread_title(printer->dict, thread_key_of(printer->dict, task));

	text_append(text, "%s", title);
	free(title);
}

static void append_name(char **text, const struct printer *printer, const char *before, u32 name)
{
	if (name != ID_NONE)
		text_append(text, "%s%s", before, dict_string(printer->dict, name));
}

static void append_function(char **text, const struct printer *printer, const char *before,
			    struct function_name function)
{
	append_name(text, printer, before, function.outer);
	append_name(text, printer, " > ", function.inlined);
}

/* The largest part of the other task that had the CPU for most of the time, or NULL. */
static const struct culprit *find_hog(const struct printer *printer, const struct listed_wait *wait)
{
	vec_for_each(culprit, &printer->culprits) {
		u64 ns = 0;

		vec_for_each(other, &printer->culprits)
			ns += other->task == culprit->task ? other->ns : 0;
		if (culprit->task && culprit->task != wait->span.task &&
		    ns > listed_wait_ns(wait) / 2)
			return culprit;
	}
	return NULL;
}

static const char *verb_of_run(const struct printer *printer)
{
	vec_for_each(culprit, &printer->culprits)
		if (culprit->blocked)
			return "ran and waited";
	return "ran";
}

static void print_headline(const struct printer *printer, const struct wait_group *group)
{
	const struct listed_wait *wait = *group->waits.at;
	const struct culprit *hog = find_hog(printer, wait);
	bool is_open = wait->span.flags & (SPAN_GOES_ON | SPAN_BEGAN_EARLIER);
	bool is_run = wait_group_section(group) == SECTION_RUNS;
	char *text = NULL;

	append_task(&text, printer, wait->span.task);
	text_append(&text, " %s", is_run ? verb_of_run(printer) : verbs[group->kind]);
	append_function(&text, printer, is_run ? ", mostly in " : " in ", group->function);
	if (hog) {
		text_append(&text, is_run ? ", but had to leave the CPU to " : ", while ");
		append_task(&text, printer, hog->task);
		if (!is_run)
			text_append(&text, " ran");
		append_function(&text, printer, is_run ? " in " : " ", hog->function);
	}
	print_wrapped(printer,
		      mem_printf("%s%s  ", is_open ? ">= " : "", time_text(listed_wait_ns(wait))),
		      text);
}

static char *describe_start(const struct printer *printer, const struct listed_wait *wait)
{
	char buffer[DATE_TEXT_BYTES], *text = mem_strdup(wait_start_text(wait, buffer));

	if (!wait->is_dated && printer->several_boots && wait->boot_number)
		text_append(&text, " of boot %llu", wait->boot_number);
	if (printer->several_boards && wait->board)
		text_append(&text, " on %s", dict_string(printer->dict, wait->board));
	if (wait->span.flags & SPAN_BEGAN_EARLIER)
		text_append(&text, "; began before the recording");
	if (wait->span.flags & SPAN_GOES_ON)
		text_append(&text, "; had not ended");
	return text;
}

/* Innermost first. Leaves out the middle of the kernel's part, and what starts a thread. */
static char *describe_stack(const struct printer *printer, u32 stack)
{
	struct locations *locations = &printer->groups->locations;
	size_t in_kernel = 0, own_end = 0, shown = 0;
	u32_vec path = {};
	char *text = NULL;

	locations_of_stack_id(locations, stack, &path);
	for (size_t i = 0; i < path.len; i++) {
		in_kernel = location_is_kernel(locations, path.at[i]) ? i + 1 : in_kernel;
		if (!location_is_system(locations, path.at[i]) ||
		    location_is_mark(locations, path.at[i]))
			own_end = i + 1;
	}
	own_end = own_end > in_kernel ? own_end : path.len;
	for (size_t i = 0; i < own_end; i++, shown++) {
		if (i == MAX_KERNEL_FRAMES && i + 1 < in_kernel && in_kernel < path.len) {
			text_append(&text, " < ...");
			i = in_kernel;
		}
		if (shown == MAX_FRAMES && i + 1 < own_end) {
			text_append(&text, " < ...");
			break;
		}
		append_name(&text, printer, i ? " < " : "",
			    locations_at(locations, path.at[i])->symbol);
	}
	vec_free(&path);
	return text ?: mem_strdup("");
}

static char *describe_culprit(const struct printer *printer, const struct listed_wait *wait,
			      const struct culprit *culprit)
{
	bool is_own = !context_is_wait(wait->span.context) && culprit->task == wait->span.task;
	char *text = NULL;

	if (culprit->task == ID_NONE)
		return mem_strdup("idle");
	if (is_own)
		text_append(&text, culprit->blocked ? "waiting uninterruptibly" : "running");
	else
		append_task(&text, printer, culprit->task);
	append_function(&text, printer, " in ", culprit->function);
	append_name(&text, printer, " > ", culprit->callee);
	return text;
}

static void print_culprits(const struct printer *printer, const struct listed_wait *wait)
{
	bool is_run = !context_is_wait(wait->span.context);
	char *title = is_run ? mem_strdup("of that") : mem_printf("CPU %u had", wait->span.cpu);
	u64 least_ns = listed_wait_ns(wait) / 50, rest_ns = 0, unknown_ns = listed_wait_ns(wait);
	const char *label = title;

	vec_for_each(culprit, &printer->culprits) {
		unknown_ns -= MIN(culprit->ns, unknown_ns);
		if (culprit->ns < least_ns || culprit >= printer->culprits.at + MAX_CULPRITS) {
			rest_ns += culprit->ns;
			continue;
		}
		print_timed(printer, label, (double)culprit->ns,
			    describe_culprit(printer, wait, culprit));
		label = "";
	}
	if (rest_ns > least_ns) {
		print_timed(printer, label, (double)rest_ns, mem_strdup("smaller parts"));
		label = "";
	}
	if (unknown_ns > least_ns)
		print_timed(printer, label, (double)unknown_ns, mem_strdup("not known"));
	free(title);
}

static void print_repeats(const struct printer *printer, const struct wait_group *group)
{
	bool are_usual = wait_group_section(group) == SECTION_SLEEPS;
	u64 least_ns = wait_group_longest_ns(group) / 2;

	if (wait_group_overslept(group))
		least_ns = MAX(least_ns, (u64)(2 * wait_group_usual_ns(group)));
	else if (are_usual)
		least_ns = U64_MAX;
	for (size_t i = 1; i < group->waits.len && i <= MAX_REPEATS; i++)
		if (listed_wait_ns(group->waits.at[i]) >= least_ns)
			print_timed(printer, i == 1 ? "again" : "",
				    (double)listed_wait_ns(group->waits.at[i]),
				    describe_start(printer, group->waits.at[i]));
	if (group->all_waits > (are_usual ? MAX_REPEATS : 1) && wait_group_usual_ns(group) > 0)
		print_timed(printer, "in all", group->all_ns,
			    mem_printf("in %.0f such waits; the others took %s on average",
				       group->all_waits, time_text(wait_group_usual_ns(group))));
}

static void print_group(struct printer *printer, const struct wait_group *group)
{
	const struct listed_wait *wait = *group->waits.at;
	char *waker = NULL;

	culprits_find(&printer->groups->locations, wait, &printer->culprits);
	fputc('\n', printer->out);
	print_headline(printer, group);
	print_field(printer, "from", describe_start(printer, wait));
	if (wait->span.stack != ID_NONE)
		print_field(printer, "stack", describe_stack(printer, wait->span.stack));
	if (wait->span.waker != ID_NONE) {
		append_task(&waker, printer, wait->span.waker);
		print_field(printer, "woken by", waker);
	}
	print_culprits(printer, wait);
	print_repeats(printer, group);
}

static void print_title(const struct printer *printer, const char *title)
{
	bool bold = terminal_of(printer->out).colour;

	fprintf(printer->out, "%s== %s ==%s\n", bold ? TERMINAL_BOLD : "", title,
		bold ? TERMINAL_PLAIN : "");
}

/* The recorder's own waits say little. Where it kept a thread waiting, it is named all the same. */
static bool is_left_out(const struct printer *printer, const struct wait_group *group)
{
	const struct wait_list *list = printer->groups->list;
	u32 process = wait_list_thread(list, group->thread)->key.process;

	return !list->names_tasks && !strcmp(dict_string(printer->dict, process), RECORDER_NAME);
}

/* Neither one thread nor many short-lived ones of one name may fill a section. */
static bool has_room(const struct printer *printer, const struct wait_group *const *shown,
		     size_t count, const struct wait_group *group)
{
	const struct wait_list *list = printer->groups->list;
	size_t of_thread = 0, of_name = 0;

	for (size_t i = 0; !list->names_tasks && i < count; i++) {
		of_thread += shown[i]->thread == group->thread;
		of_name += wait_list_thread(list, shown[i]->thread)->key.comm ==
			   wait_list_thread(list, group->thread)->key.comm;
	}
	return count < MAX_GROUPS &&
	       (of_thread ? of_name < MAX_GROUPS_OF_NAME : of_name < MAX_NAMESAKES);
}

static void print_section(struct printer *printer, enum wait_section section)
{
	const struct wait_group *groups[MAX_GROUPS];
	size_t shown = 0, hidden = 0;

	print_title(printer, section_titles[section]);
	vec_for_each(group, &printer->groups->all) {
		if (wait_group_section(group) != section || is_left_out(printer, group))
			continue;
		if (wait_group_longest_ns(group) < printer->least_ns ||
		    !has_room(printer, groups, shown, group)) {
			hidden++;
			continue;
		}
		print_group(printer, group);
		groups[shown++] = group;
	}
	if (!shown && hidden)
		fprintf(printer->out, "\nNone reached %s.\n", time_text(printer->least_ns));
	else if (!shown)
		fputs("\nNone.\n", printer->out);
	else if (hidden)
		fprintf(printer->out,
			"\n%zu more: select with --where, --since and --until, or see --format csv.\n",
			hidden);
	fputc('\n', printer->out);
}

static void add_delay(struct result_table *results, bool known, u64 ns)
{
	if (known)
		result_table_add_text(results, time_text(ns));
	else
		result_table_add_blank(results);
}

/* A table that has to be cut ends before the threads that only slept. */
static size_t count_shown(const thread_vec *threads)
{
	size_t count = MIN(threads->len, MAX_THREADS);

	while (threads->len > MAX_THREADS && count > 1 &&
	       u128_is_zero(threads->at[count - 1]->running_ns) &&
	       u128_is_zero(threads->at[count - 1]->runnable_ns))
		count--;
	return count;
}

static void print_threads(const struct printer *printer, const thread_vec *threads)
{
	static const char *const times[] = { "running", "runnable", "blocked" };
	static const char *const delays[] = { "median", "99%", "longest" };
	bool lacks_delays = printer->groups->list->sums.summary.lacks_delays;
	size_t shown = count_shown(threads);
	struct result_table results = {};

	array_for_each(name, times)
		result_table_add_column(&results, NULL, *name, true);
	array_for_each(name, delays)
		result_table_add_column(&results,
					lacks_delays ? "delay when preempted" : "scheduling delay",
					*name, true);
	result_table_add_column(&results, NULL, "thread", false);
	for (size_t i = 0; i < shown; i++) {
		const struct listed_thread *thread = threads->at[i];
		char *title = thread_title(printer->dict, thread->key);

		result_table_add_time(&results, true, thread->running_ns);
		result_table_add_time(&results, true, thread->runnable_ns);
		result_table_add_time(&results, true, thread->blocked_ns);
		add_delay(&results, thread->delays, thread->median_delay_ns);
		add_delay(&results, thread->delays, thread->p99_delay_ns);
		add_delay(&results, thread->delays || thread->longest_delay_ns,
			  thread->longest_delay_ns);
		result_table_add_text(&results, title);
		free(title);
	}
	print_title(printer, "Threads, the busiest first");
	fputc('\n', printer->out);
	result_table_print_text(&results, "", printer->out);
	if (threads->len > shown)
		fprintf(printer->out, "\n%zu more: select with --where, or see --format csv.\n",
			threads->len - shown);
	result_table_free(&results);
}

static void survey(struct printer *printer)
{
	const struct wait_list *list = printer->groups->list;
	u64 longest_ns = 0;

	vec_for_each(wait, &list->waits) {
		printer->several_boards |= wait->board != list->waits.at->board;
		printer->several_boots |= wait->clock != list->waits.at->clock;
	}
	vec_for_each(group, &printer->groups->all)
		if (wait_group_section(group) != SECTION_SLEEPS && !is_left_out(printer, group))
			longest_ns = MAX(longest_ns, wait_group_longest_ns(group));
	printer->least_ns = MIN(NOTABLE_NS, longest_ns / 10);
}

void waits_print_text(struct wait_groups *groups, FILE *out)
{
	struct printer printer = { .groups = groups, .dict = groups->locations.dict, .out = out };
	thread_vec threads = waits_sort_threads(groups->list);

	survey(&printer);
	report_header_print_facts(&groups->list->sums.summary, out);
	fputc('\n', out);
	for (int section = 0; section < WAIT_SECTIONS; section++)
		print_section(&printer, section);
	print_threads(&printer, &threads);
	vec_free(&threads);
	vec_free(&printer.culprits);
}
