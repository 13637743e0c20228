// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "view/report_header.h"
#include "view/waits_print.h"

static const char *const thread_numbers[] = {
	"running_ns",	   "runnable_ns",  "blocked_ns",       "delays",
	"median_delay_ns", "p99_delay_ns", "longest_delay_ns",
};

struct wait_table {
	struct wait_groups *groups;
	const struct dict *dict;
	struct result_table results;
	VEC(const struct listed_wait *) rows;
	u32_vec path;
	culprit_vec culprits;
};

const char *thread_name(const struct dict *dict, const struct thread_key *key)
{
	return key->comm || key->process ? dict_string(dict, key->comm ?: key->process) :
					   "[unknown]";
}

char *thread_title(const struct dict *dict, struct thread_key key)
{
	const char *name = thread_name(dict, &key);

	if (key.tid)
		return mem_printf("%s (%u)", name, key.tid);
	if (key.comm && key.process && key.comm != key.process)
		return mem_printf("%s (%s)", name, dict_string(dict, key.process));
	return mem_strdup(name);
}

const char *wait_start_text(const struct listed_wait *wait, char buffer[DATE_TEXT_BYTES])
{
	return wait->is_dated ? format_date_to(wait->date_ns, 6, buffer) :
				format_uptime(wait->span.start_ns, 6, buffer);
}

static double wanted_ns(const struct listed_thread *thread)
{
	return u128_to_double(thread->running_ns) + u128_to_double(thread->runnable_ns);
}

static int compare_threads(const void *left, const void *right)
{
	const struct listed_thread *a = *(const struct listed_thread *const *)left;
	const struct listed_thread *b = *(const struct listed_thread *const *)right;

	return COMPARE(wanted_ns(b), wanted_ns(a)) ?: COMPARE(a, b);
}

thread_vec waits_sort_threads(const struct wait_list *list)
{
	thread_vec threads = {};

	for (u32 i = 0; i < list->threads.len; i++) {
		const struct listed_thread *thread = wait_list_thread(list, i);

		if (wanted_ns(thread) > 0 || !u128_is_zero(thread->blocked_ns))
			vec_push(&threads, thread);
	}
	vec_sort(&threads, compare_threads);
	return threads;
}

static void add_name(struct result_table *results, const struct dict *dict, u32 name)
{
	if (name == ID_NONE)
		result_table_add_blank(results);
	else
		result_table_add_text(results, dict_string(dict, name));
}

static void add_number(struct result_table *results, bool known, u64 number)
{
	result_table_add_count(results, known, u128_from(number));
}

static void add_flag(struct result_table *results, bool flag)
{
	result_table_add_text(results, flag ? "true" : "false");
}

static void add_key_columns(struct result_table *results, const char *group)
{
	result_table_add_column(results, group, "comm", false);
	result_table_add_column(results, group, "process", false);
	result_table_add_column(results, group, "pid", true);
	result_table_add_column(results, group, "tid", true);
}

static void add_key(struct result_table *results, const struct dict *dict, struct thread_key key)
{
	add_name(results, dict, key.comm);
	add_name(results, dict, key.process);
	add_number(results, key.pid, key.pid);
	add_number(results, key.tid, key.tid);
}

static void add_function_columns(struct result_table *results)
{
	result_table_add_column(results, NULL, "function", false);
	result_table_add_column(results, NULL, "inlined_function", false);
}

static void add_function(struct result_table *results, const struct dict *dict,
			 struct function_name function)
{
	add_name(results, dict, function.outer);
	add_name(results, dict, function.inlined);
}

static void add_thread_numbers(struct result_table *results, const struct listed_thread *thread)
{
	result_table_add_count(results, true, thread->running_ns);
	result_table_add_count(results, true, thread->runnable_ns);
	result_table_add_count(results, true, thread->blocked_ns);
	add_number(results, true, thread->delays);
	add_number(results, thread->delays, thread->median_delay_ns);
	add_number(results, thread->delays, thread->p99_delay_ns);
	add_number(results, thread->delays || thread->longest_delay_ns, thread->longest_delay_ns);
}

static void add_wait_columns(struct result_table *results)
{
	result_table_add_column(results, NULL, "kind", false);
	add_key_columns(results, NULL);
	result_table_add_column(results, NULL, "start", false);
	result_table_add_column(results, NULL, "ns", true);
	add_function_columns(results);
	result_table_add_column(results, NULL, "cpu", true);
	result_table_add_column(results, NULL, "began_earlier", true);
	result_table_add_column(results, NULL, "ended", true);
	result_table_add_column(results, NULL, "board", false);
	add_key_columns(results, "waker");
}

static void add_wait(struct wait_table *table, const struct wait_group *group,
		     const struct listed_wait *wait)
{
	struct result_table *results = &table->results;
	const struct span *span = &wait->span;
	char buffer[DATE_TEXT_BYTES];

	result_table_add_text(results,
			      context_is_wait(span->context) ? context_name(span->context) : "run");
	add_key(results, table->dict, thread_key_of(table->dict, span->task));
	result_table_add_text(results, wait_start_text(wait, buffer));
	add_number(results, true, listed_wait_ns(wait));
	add_function(results, table->dict, group->function);
	add_number(results, true, span->cpu);
	add_flag(results, span->flags & SPAN_BEGAN_EARLIER);
	add_flag(results, !(span->flags & SPAN_GOES_ON));
	add_name(results, table->dict, wait->board);
	add_key(results, table->dict, thread_key_of(table->dict, span->waker));
}

static void find_details(struct wait_table *table, const struct listed_wait *wait)
{
	struct locations *locations = &table->groups->locations;

	locations_of_stack_id(locations, wait->span.stack, &table->path);
	culprits_find(locations, wait, &table->culprits);
}

/* Outermost first, as in a folded stack. */
static const struct location *frame_at(const struct wait_table *table, size_t depth)
{
	return locations_at(&table->groups->locations, table->path.at[table->path.len - 1 - depth]);
}

static const char *state_of(const struct culprit *culprit)
{
	return culprit->blocked ? "uninterruptible" : culprit->task ? "running" : "idle";
}

static void add_csv_details(struct wait_table *table, const struct listed_wait *wait)
{
	const struct dict *dict = table->dict;
	char *stack = NULL, *meanwhile = NULL;

	find_details(table, wait);
	for (size_t i = 0; i < table->path.len; i++)
		text_append(&stack, "%s%s", i ? ";" : "",
			    dict_string(dict, frame_at(table, i)->symbol));
	vec_for_each(culprit, &table->culprits) {
		char *title = thread_title(dict, thread_key_of(dict, culprit->task));

		text_append(&meanwhile, "%s%llu %s", meanwhile ? "; " : "", culprit->ns,
			    state_of(culprit));
		if (culprit->task)
			text_append(&meanwhile, " %s%s%s", title,
				    culprit->function.outer ? " in " : "",
				    dict_string(dict, culprit->function.outer));
		if (culprit->function.inlined)
			text_append(&meanwhile, " > %s",
				    dict_string(dict, culprit->function.inlined));
		free(title);
	}
	result_table_add_text(&table->results, stack ?: "");
	result_table_add_text(&table->results, meanwhile ?: "");
	free(stack);
	free(meanwhile);
}

static void free_table(struct wait_table *table)
{
	result_table_free(&table->results);
	vec_free(&table->rows);
	vec_free(&table->path);
	vec_free(&table->culprits);
}

static void add_blanks(struct result_table *results, size_t count)
{
	while (count--)
		result_table_add_blank(results);
}

/* One table has to hold both, so a thread is a row of the kind "thread". */
void waits_print_csv(struct wait_groups *groups, FILE *out)
{
	const struct wait_list *list = groups->list;
	struct wait_table table = { .groups = groups, .dict = groups->locations.dict };
	struct result_table *results = &table.results;
	thread_vec threads = waits_sort_threads(list);
	size_t of_waits;

	add_wait_columns(results);
	result_table_add_column(results, NULL, "stack", false);
	result_table_add_column(results, NULL, "meanwhile", false);
	of_waits = results->columns.len;
	array_for_each(name, thread_numbers)
		result_table_add_column(results, NULL, *name, true);
	vec_for_each(group, &groups->all) {
		vec_for_each(wait, &group->waits) {
			add_wait(&table, group, *wait);
			add_csv_details(&table, *wait);
			add_blanks(results, ARRAY_SIZE(thread_numbers));
		}
	}
	vec_for_each(thread, &threads) {
		result_table_add_text(results, "thread");
		add_key(results, table.dict, (*thread)->key);
		add_blanks(results, of_waits - results->cells.len % results->columns.len);
		add_thread_numbers(results, *thread);
	}
	report_header_print_with(&list->sums.summary, results, FORMAT_CSV, &list->query->warnings,
				 out);
	vec_free(&threads);
	free_table(&table);
}

/* Frees @results. */
static void print_member(const char *before, struct result_table *results, FILE *out)
{
	fputs(before, out);
	result_table_print_json(results, out);
	result_table_free(results);
}

static void print_json_details(void *context, size_t row, FILE *out)
{
	struct wait_table *table = context;
	const struct dict *dict = table->dict;
	struct result_table results = {};

	find_details(table, table->rows.at[row]);
	result_table_add_column(&results, NULL, "dso", false);
	result_table_add_column(&results, NULL, "symbol", false);
	result_table_add_column(&results, NULL, "inlined", true);
	for (size_t i = 0; i < table->path.len; i++) {
		add_name(&results, dict, frame_at(table, i)->dso);
		add_name(&results, dict, frame_at(table, i)->symbol);
		add_flag(&results, frame_at(table, i)->inlined);
	}
	print_member(", \"stack\": ", &results, out);

	result_table_add_column(&results, NULL, "state", false);
	result_table_add_column(&results, NULL, "ns", true);
	add_key_columns(&results, NULL);
	add_function_columns(&results);
	result_table_add_column(&results, NULL, "callee", false);
	vec_for_each(culprit, &table->culprits) {
		result_table_add_text(&results, state_of(culprit));
		add_number(&results, true, culprit->ns);
		add_key(&results, dict, thread_key_of(dict, culprit->task));
		add_function(&results, dict, culprit->function);
		add_name(&results, dict, culprit->callee);
	}
	print_member(", \"meanwhile\": ", &results, out);
}

void waits_print_json(struct wait_groups *groups, FILE *out)
{
	struct wait_table table = { .groups = groups, .dict = groups->locations.dict };
	thread_vec threads = waits_sort_threads(groups->list);
	struct result_table results = {};

	fputs("{\n", out);
	report_header_print_json(&groups->list->sums.summary, out);
	table.results.print_detail = print_json_details;
	table.results.context = &table;
	add_wait_columns(&table.results);
	vec_for_each(group, &groups->all) {
		vec_for_each(wait, &group->waits) {
			add_wait(&table, group, *wait);
			vec_push(&table.rows, *wait);
		}
	}
	print_member("\"waits\": ", &table.results, out);

	add_key_columns(&results, NULL);
	array_for_each(name, thread_numbers)
		result_table_add_column(&results, NULL, *name, true);
	vec_for_each(thread, &threads) {
		add_key(&results, table.dict, (*thread)->key);
		add_thread_numbers(&results, *thread);
	}
	print_member(",\n\"threads\": ", &results, out);
	fputs("\n}\n", out);
	vec_free(&threads);
	free_table(&table);
}
