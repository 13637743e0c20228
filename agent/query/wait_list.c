// SPDX-License-Identifier: GPL-2.0
#include "query/wait_list.h"
#include "query/window_cutter.h"

/* For waits that are found again in a trace. */
#define FINDER_ROOM 64
#define FINDER_HISTORY (1 << 16)
#define MIN_PRUNED 4096

struct thread_key thread_key_of(const struct dict *dict, u32 task)
{
	struct task fields = dict_task(dict, task);

	return (struct thread_key){ fields.comm, fields.process, fields.pid, fields.tid };
}

static u32 find_thread(struct wait_list *list, u32 task)
{
	struct thread_key key = thread_key_of(list->place.dict, task), identity = key;
	u32 number;

	/* A process changes its name when its first thread does. */
	identity.process = key.tid ? ID_NONE : key.process;
	number = id_table_add(&list->threads, &identity);
	wait_list_thread(list, number)->key = key;
	return number;
}

static bool key_is_of_task(const struct sort_key *key)
{
	return !key_is_of_window(key) && !key_is_of_frame(key) && key->kind != KEY_CONTEXT &&
	       key->kind != KEY_CPU && key->kind != KEY_PMU;
}

static bool takes_frame(const struct wait_list *list, u32 frame)
{
	const struct selection *selection = &list->query->selection;
	struct row_frame place = list->place;

	place.frame = frame;
	vec_for_each(condition, &selection->conditions)
		if (key_is_of_frame(&condition->key) &&
		    selection_find_value(selection, condition, &place, -1) < 0)
			return false;
	return true;
}

/* Any frame will do: a wait ends in the kernel, but is known by the program's function. */
static bool takes_stack(struct wait_list *list, u32 id)
{
	enum {
		UNTRIED,
		TAKEN,
		REFUSED
	};
	u8 *verdict;

	if (!list->names_frames)
		return true;
	verdict = vec_reach(&list->verdicts, id);
	while (*verdict == UNTRIED) {
		struct stack stack = dict_stack(list->place.dict, id);

		if (takes_frame(list, stack.frame))
			*verdict = TAKEN;
		else if (stack.caller == ID_NONE)
			*verdict = REFUSED;
		id = stack.caller;
	}
	return *verdict == TAKEN;
}

/* Leaves frames to takes_stack(). With @only_task, how and on which CPU it waited do not count. */
static bool takes_row(const struct wait_list *list, const struct row *row, bool only_task)
{
	const struct selection *selection = &list->query->selection;
	struct row_frame place = list->place;

	place.row = row;
	vec_for_each(condition, &selection->conditions) {
		const struct sort_key *key = &condition->key;

		if (key_is_of_window(key) || key_is_of_frame(key) || key->kind == KEY_PMU ||
		    (only_task && !key_is_of_task(key)))
			continue;
		if (selection_find_value(selection, condition, &place, -1) < 0)
			return false;
	}
	return row->key.context != CONTEXT_DORMANT || list->shows_dormant;
}

static bool takes_task(const struct wait_list *list, u32 task)
{
	return takes_row(list, &(struct row){ .key.task = task }, true);
}

static bool takes_span(void *context, const struct span *span)
{
	struct wait_list *list = context;
	struct row row = { .key = { .task = span->task,
				    .stack = span->stack,
				    .cpu = span->cpu,
				    .context = span->context } };

	return span->end_ns > list->start_ns && span->start_ns < list->end_ns &&
	       takes_row(list, &row, false) &&
	       (!context_is_wait(span->context) || takes_stack(list, span->stack));
}

/* A run has no stack, so it goes by those at which its thread was seen. */
static bool takes_wait(struct wait_list *list, const struct long_wait *wait)
{
	if (!takes_span(list, &wait->span))
		return false;
	if (context_is_wait(wait->span.context) || !list->names_frames)
		return true;
	vec_for_each(part, &wait->meanwhile)
		if (part->task == wait->span.task && takes_stack(list, part->stack))
			return true;
	return false;
}

static void add_waits(struct wait_list *list, const struct waits *waits, const struct dates *dates)
{
	const struct window *window = list->place.window;
	const struct dict *dict = list->place.dict;

	vec_for_each(wait, &waits->longest) {
		struct listed_wait listed = { .span = wait->span, .is_dated = dates->known };

		if (!takes_wait(list, wait))
			continue;
		listed.thread = find_thread(list, wait->span.task);
		listed.board = identity_of(dict, window, "board");
		listed.clock = boot_id_of(dict, window) ?: window->id.stream;
		listed.boot_number = boot_number_of(dict, window);
		listed.date_ns =
			(s64)((u64)dates->start_ns + wait->span.start_ns - window->start_ns);
		vec_for_each(part, &wait->meanwhile)
			vec_push(&listed.meanwhile, *part);
		vec_push(&list->waits, listed);
	}
}

static void add_threads(struct wait_list *list, const struct waits *waits)
{
	for (u32 i = 0; i < waits->threads.len; i++) {
		const struct thread_times *times = id_table_at(&waits->threads, i);
		struct listed_thread *thread;

		if (!takes_task(list, times->task))
			continue;
		thread = wait_list_thread(list, find_thread(list, times->task));
		u128_add(&thread->running_ns, u128_from(times->running_ns));
		u128_add(&thread->runnable_ns, u128_from(times->runnable_ns));
		u128_add(&thread->blocked_ns, u128_from(times->blocked_ns));
		thread->longest_delay_ns = MAX(thread->longest_delay_ns, times->longest_delay_ns);
	}
	for (u32 i = 0; i < waits->delays.len; i++) {
		const struct delay_count *delays = id_table_at(&waits->delays, i);
		struct delay_count *sum;

		if (!takes_task(list, delays->task))
			continue;
		sum = id_table_entry(&list->delays,
				     (u32[]){ find_thread(list, delays->task), delays->bin });
		sum->count += MIN(delays->count, U64_MAX - sum->count);
	}
}

/* Rows count a wait once in each window that has a piece of it. */
static void uncount_piece(struct wait_list *list, const struct span *span)
{
	const u32 key[] = { find_thread(list, span->task), span->context, span->stack };
	u32 number = id_table_find(&list->totals, key);
	struct wait_total *total;

	if (number == ID_TABLE_ABSENT)
		return;
	total = id_table_at(&list->totals, number);
	total->waits = MAX(total->waits - 1, 1);
}

static void add_totals(struct wait_list *list, const struct window *window)
{
	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		struct wait_total *total;

		if (!context_is_wait(row->key.context) || !takes_row(list, row, false) ||
		    !takes_stack(list, row->key.stack))
			continue;
		total = id_table_entry(&list->totals, (u32[]){ find_thread(list, row->key.task),
							       row->key.context, row->key.stack });
		total->waits += (double)row->samples;
		total->ns += u128_to_double(row_count(row));
	}
	if (window->waits && list->sums.summary.windows > 1)
		vec_for_each(wait, &window->waits->longest)
			if (wait->span.start_ns < window->start_ns)
				uncount_piece(list, &wait->span);
}

/* A window keeps few waits, and those may be of other times and threads than the selected. */
static void find_waits_again(struct wait_list *list, const struct window *window,
			     const struct dates *dates)
{
	struct waits *waits = waits_new();

	if (!list->finder || list->traced_stream != window->id.stream ||
	    list->traced_ns != window->start_ns) {
		wait_finder_free(list->finder);
		list->finder = wait_finder_new(FINDER_ROOM, FINDER_HISTORY,
					       dict_find_property(list->place.dict, window->origin,
								  "outsiders") != ID_NONE);
		wait_finder_set_filter(list->finder, takes_span, list);
	}
	list->traced_stream = window->id.stream;
	list->traced_ns = window->end_ns;
	wait_finder_add(list->finder, window->trace, window->start_ns, waits);
	add_waits(list, waits, dates);
	waits_free(waits);
}

static void add_sums(struct wait_list *list, const struct window *window, const struct dates *dates)
{
	stack_sums_add(&list->sums, window, dates);
	add_totals(list, window);
	if (window->waits) {
		add_threads(list, window->waits);
	} else if (window->trace) {
		struct wait_finder *finder = wait_finder_new(1, 0, false);
		struct waits *waits = waits_new();

		wait_finder_add(finder, window->trace, window->start_ns, waits);
		add_threads(list, waits);
		waits_free(waits);
		wait_finder_free(finder);
	}
}

static void add_sums_of_piece(struct wait_list *list, const struct window *window,
			      struct dates dates)
{
	struct window_cutter cutter;
	const struct window *piece;

	window_cutter_init(&cutter, window, list->place.dict, list->start_ns);
	piece = window_cutter_next(&cutter, list->end_ns);
	dates = dates_of_piece(piece, window, dates);
	add_sums(list, piece, &dates);
	window_cutter_free(&cutter);
}

static u64 explained_ns(const struct listed_wait *wait)
{
	u64 ns = 0;

	vec_for_each(part, &wait->meanwhile)
		ns += part->ns;
	return ns;
}

/* Of two records of one wait, the better comes first. */
static int compare_waits(const void *left, const void *right)
{
	const struct listed_wait *a = left, *b = right;
	int order = COMPARE(listed_wait_ns(b), listed_wait_ns(a));

	order = order ?: COMPARE(a->span.flags & SPAN_GOES_ON, b->span.flags & SPAN_GOES_ON);
	order = order ?: COMPARE(a->date_ns, b->date_ns);
	order = order ?: COMPARE(explained_ns(b), explained_ns(a));
	return order ?: COMPARE(a->thread, b->thread);
}

struct wait_edge {
	u64 clock;
	u64 ns;
	u32 thread;
	u16 is_run;
	u16 is_end;
};

/*
 * A wait that goes on is in each of its windows, with one start. A run that was found in a trace
 * may lack its beginning, and is then known by its end.
 */
static bool is_first_record(struct id_table *edges, const struct listed_wait *wait)
{
	bool is_run = !context_is_wait(wait->span.context);
	struct wait_edge start = { wait->clock, wait->span.start_ns, wait->thread, is_run, false };
	struct wait_edge end = { wait->clock, wait->span.end_ns, wait->thread, is_run, true };
	bool is_first = id_table_add_new(edges, &start);

	return (!is_run || id_table_add_new(edges, &end)) && is_first;
}

static void prune(struct wait_list *list)
{
	u32 nr_waits[CONTEXTS] = {}, nr_places[CONTEXTS] = {};
	struct id_table edges, places;
	size_t kept = 0;

	id_table_init(&edges, sizeof(struct wait_edge), sizeof(struct wait_edge));
	id_table_init(&places, 3 * sizeof(u32), 3 * sizeof(u32));
	vec_sort(&list->waits, compare_waits);
	vec_for_each(wait, &list->waits) {
		u32 context = wait->span.context;
		bool keep = is_first_record(&edges, wait);

		if (keep) {
			keep = nr_waits[context]++ < WAIT_LIST_ROOM;
			keep |= id_table_add_new(&places, (u32[]){ wait->thread, context,
								   wait->span.stack }) &&
				nr_places[context]++ < WAIT_LIST_ROOM;
		}
		if (keep)
			list->waits.at[kept++] = *wait;
		else
			vec_free(&wait->meanwhile);
	}
	list->waits.len = kept;
	list->prune_at = 2 * kept + MIN_PRUNED;
	id_table_free(&edges);
	id_table_free(&places);
}

static bool selects_rows(const struct selection *selection)
{
	vec_for_each(condition, &selection->conditions)
		if (!key_is_of_window(&condition->key))
			return true;
	return false;
}

static int take_window(void *context, const struct window *window, const struct dates *dates,
		       struct error *err)
{
	struct wait_list *list = context;
	const struct selection *selection = &list->query->selection;
	bool is_cut;

	if (!window->waits && !window->trace) {
		list->lacked_waits = true;
		return 0;
	}
	list->had_waits = true;
	list->place.window = window;
	selection_time_in(selection, &list->place, dates, &list->start_ns, &list->end_ns);
	is_cut = list->start_ns > window->start_ns || list->end_ns < window->end_ns;
	if (is_cut && list->start_ns < list->end_ns && selection_cuts_exactly(selection, window))
		add_sums_of_piece(list, window, *dates);
	else
		add_sums(list, window, dates);

	if (window->waits)
		add_waits(list, window->waits, dates);
	if (window->trace && (is_cut || selects_rows(selection) || !window->waits)) {
		find_waits_again(list, window, dates);
		if (window->trace->dropped)
			warn(&list->query->warnings,
			     "some traces ran out of room, so shorter waits may be missing");
	}
	if (list->waits.len > list->prune_at)
		prune(list);
	return 0;
}

static int compare_delays(const void *left, const void *right)
{
	const struct delay_count *a = left, *b = right;

	return COMPARE(a->task, b->task) ?: COMPARE(a->bin, b->bin);
}

/* The least delay that @percent of them do not exceed, to the width of a bin. */
static u64 percentile_ns(const struct listed_thread *thread, const struct delay_count *bin,
			 u64 percent)
{
	u64 rank = thread->delays / 100 * percent + (thread->delays % 100 * percent + 99) / 100;

	if (rank == thread->delays)
		return thread->longest_delay_ns;
	for (; bin->count < rank; bin++)
		rank -= bin->count;
	return MIN(delay_bin_middle_ns(bin->bin), thread->longest_delay_ns);
}

static void find_percentiles(struct wait_list *list)
{
	struct delay_count *bins = (struct delay_count *)list->delays.entries;
	u32 count = list->delays.len;

	if (count)
		qsort(bins, count, sizeof(*bins), compare_delays);
	for (u32 first = 0, end = 0; first < count; first = end) {
		struct listed_thread *thread = wait_list_thread(list, bins[first].task);

		for (; end < count && bins[end].task == bins[first].task; end++)
			thread->delays += MIN(bins[end].count, U64_MAX - thread->delays);
		thread->median_delay_ns = percentile_ns(thread, &bins[first], 50);
		thread->p99_delay_ns = percentile_ns(thread, &bins[first], 99);
	}
}

static int finish(struct wait_list *list, struct error *err)
{
	struct warnings *warnings = &list->query->warnings;

	if (list->lacked_waits && !list->had_waits) {
		error_describe(err, -ENODATA, "the recording has no waits");
		return error_advise(err,
				    "Add --off-cpu to 'fieldprof record' or 'fieldprof collect'.");
	}
	if (list->lacked_waits)
		warn(warnings,
		     "--waits leaves out the windows that were recorded without --off-cpu");
	if (list->sums.overhangs)
		warn(warnings,
		     "the threads' sums are of whole windows, which reach beyond --since or --until; "
		     "with 'record -T' they are exact, and shorter waits can be found");
	prune(list);
	find_percentiles(list);
	summary_finish(&list->sums.summary);
	return 0;
}

int wait_list_read(struct wait_list *list, struct query *query, struct error *err)
{
	static const sort_key_vec no_keys;
	struct window_request request = { .paths = &query->paths,
					  .selection = &query->selection,
					  .take = take_window,
					  .context = list,
					  .uncut = true,
					  .summary = &list->sums.summary };

	*list = (struct wait_list){
		.query = query,
		.shows_dormant = selection_shows_dormant(&query->selection, NULL),
		.place = { &query->dict, query->symbolizer },
	};
	query_init_sums(query, &list->sums, (struct stack_sums_config){ .keys = &no_keys },
			&query->selection);
	list->sums.summary.shows_waits = true;
	query->selection.any_frame = true;
	vec_for_each(condition, &query->selection.conditions) {
		list->names_tasks |= key_is_of_task(&condition->key);
		list->names_frames |= key_is_of_frame(&condition->key);
	}
	id_table_init(&list->threads, sizeof(struct thread_key), sizeof(struct listed_thread));
	id_table_init(&list->totals, 3 * sizeof(u32), sizeof(struct wait_total));
	id_table_init(&list->delays, 2 * sizeof(u32), sizeof(struct delay_count));
	return query_read(query, &request, err) ?: finish(list, err);
}

void wait_list_free(struct wait_list *list)
{
	vec_for_each(wait, &list->waits)
		vec_free(&wait->meanwhile);
	vec_free(&list->waits);
	vec_free(&list->verdicts);
	id_table_free(&list->threads);
	id_table_free(&list->totals);
	id_table_free(&list->delays);
	wait_finder_free(list->finder);
	stack_sums_free(&list->sums);
}
