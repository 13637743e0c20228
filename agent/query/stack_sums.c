// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "profile/waits.h"
#include "query/stack_sums.h"
#include "query/board_statistics.h"
#include "query/culprits.h"
#include "query/window_cutter.h"

void stack_sums_init(struct stack_sums *sums, const struct stack_sums_config *config)
{
	size_t key_bytes = MAX(config->keys->len, 1U) * sizeof(u32);

	*sums = (struct stack_sums){ .config = *config, .values = mem_zalloc(key_bytes, 1) };
	summary_init(&sums->summary, config->dict, config->per_pmu);
	id_table_init(&sums->other_counters, sizeof(u32), sizeof(u32));
	id_table_init(&sums->groups, key_bytes, key_bytes);
	id_table_init(&sums->by_stack, sizeof(struct stack_sum_key), sizeof(struct stack_sum));
	id_table_init(&sums->by_frame, sizeof(struct stack_sum_key), sizeof(struct stack_sum));
	locations_init(&sums->locations, config->dict, config->symbolizer,
		       (struct location_detail){ .symbol = true });
	sums->other_name = dict_add_string(config->dict, OTHER_NAME);
	sums->unsampled_name = dict_add_string(config->dict, UNSAMPLED_NAME);
	sums->shows_dormant = selection_shows_dormant(
		config->selection, config->keys_are_labels ? NULL : config->keys);
	sums->summary.shows_callers = config->callers;
	sums->summary.shows_threads = keys_have(config->keys, KEY_COMM) ||
				      keys_have(config->keys, KEY_TID);
}

void stack_sums_free(struct stack_sums *sums)
{
	id_table_free(&sums->by_stack);
	id_table_free(&sums->by_frame);
	id_table_free(&sums->groups);
	id_table_free(&sums->other_counters);
	summary_free(&sums->summary);
	vec_free(&sums->stand_ins);
	vec_free(&sums->first_frames);
	vec_free(&sums->own_frames);
	locations_free(&sums->locations);
	vec_free(&sums->times);
	free(sums->values);
}

static u32 find_group(struct stack_sums *sums, const struct row_frame *place)
{
	const sort_key_vec *keys = sums->config.keys;

	for (size_t i = 0; i < keys->len; i++)
		if (keys->at[i].kind == KEY_TAG)
			sums->values[i] = sums->tag;
		else if (!key_is_of_frame(&keys->at[i]))
			sums->values[i] = key_value(&keys->at[i], place);
	return id_table_add(&sums->groups, sums->values);
}

static bool differ_in_stack_alone(const struct row_key *a, const struct row_key *b)
{
	return a->task == b->task && a->cpu == b->cpu && a->event == b->event &&
	       a->context == b->context;
}

static u32 path_of(const struct dict *dict, u32 frame)
{
	return dict_binary(dict, dict_frame(dict, frame).binary).path;
}

/* By path, since a later window may show that two versions of a library need rows of their own. */
static u32 stand_in(struct stack_sums *sums, u32 frame)
{
	const struct dict *dict = sums->config.dict;
	u32 *known = vec_reach(&sums->stand_ins, frame), *first;

	if (*known)
		return *known;
	first = vec_reach(&sums->first_frames, symbolizer_symbol(sums->config.symbolizer, frame));
	*first = *first ?: frame;
	*known = path_of(dict, *first) == path_of(dict, frame) ? *first : frame;
	return *known;
}

/* The innermost frame of all, if none is the program's own. */
static u32 own_frame(struct stack_sums *sums, u32 id)
{
	const struct dict *dict = sums->config.dict;
	u32 *known = vec_reach(&sums->own_frames, id);

	for (u32 at = id; !*known && at != ID_NONE; at = dict_stack(dict, at).caller) {
		u32 frame = dict_stack(dict, at).frame;

		if (!location_is_system(&sums->locations, locations_own(&sums->locations, frame)))
			*known = frame;
	}
	*known = *known ?: dict_stack(dict, id).frame;
	return *known;
}

static void add_to_sum(struct stack_sums *sums, struct id_table *table,
		       const struct stack_sum_key *key, const struct row *row)
{
	struct stack_sum *sum = id_table_entry(table, key);

	u128_add(&sum->samples, u128_from(row->samples));
	u128_add(&sum->count, row_count(row));
	sum->squares += summary_row_squares(&sums->summary, key->event, row) + row->variance;
	sum->variance += row->variance;
}

static struct thinning *thinning_of(struct stack_sums *sums, u32 event)
{
	return &sums->summary.events.at[event].thinning;
}

static bool has_lost_its_name(const struct stack_sums *sums, const struct row_frame *place)
{
	return dict_task(place->dict, place->row->key.task).comm == sums->other_name;
}

static bool has_lost_its_origin(const struct row_frame *place)
{
	struct task task = dict_task(place->dict, place->row->key.task);

	return text_starts_with(dict_string(place->dict, task.ancestry), OTHER_NAME) ||
	       text_starts_with(dict_string(place->dict, task.command), OTHER_NAME);
}

static bool is_unsampled(const struct stack_sums *sums, const struct row_frame *place)
{
	return dict_task(place->dict, place->row->key.task).comm == sums->unsampled_name;
}

static void add_own(struct stack_sums *sums, const struct row_frame *place,
		    struct stack_sum_key key)
{
	struct thinning *thinning = thinning_of(sums, key.event);
	const struct row *row = place->row;

	if (sums->config.own_waits && key.stack.caller != ID_NONE &&
	    context_is_wait(row->key.context))
		key.stack.frame = own_frame(sums, row->key.stack);
	key.stack.caller = ID_NONE;
	if (sums->config.by_function)
		key.stack.frame = stand_in(sums, key.stack.frame);
	add_to_sum(sums, sums->config.callers ? &sums->by_frame : &sums->by_stack, &key, row);
	summary_add_row(&sums->summary, key.event, row);
	estimation_add(&thinning->own, row);
	if (has_lost_its_name(sums, place))
		thinning->unnamed_count += u128_to_double(row_count(row));
	if (is_unsampled(sums, place))
		thinning->unsampled_count += u128_to_double(row_count(row));
}

static void add_stack(struct stack_sums *sums, const struct row_frame *place,
		      struct stack_sum_key key)
{
	struct thinning *thinning = thinning_of(sums, key.event);
	bool is_cut = truncation_add(&sums->summary.truncation, place);
	const struct row *row = place->row;

	if (!sums->config.callers)
		return;
	add_to_sum(sums, &sums->by_stack, &key, row);
	estimation_add(&thinning->stacks, row);
	u128_add(&thinning->stacks_count, row_count(row));
	if (is_cut)
		thinning->cut_count += u128_to_double(row_count(row));
}

static void pass_over(struct stack_sums *sums, const struct row_frame *place, u32 event)
{
	estimation_pass_over(&thinning_of(sums, event)->own, place->row);
	if ((has_lost_its_name(sums, place) || has_lost_its_origin(place) ||
	     is_unsampled(sums, place) ||
	     dict_frame(place->dict, place->frame).kind == FRAME_OTHER) &&
	    selection_might_take_row(sums->config.selection, place))
		thinning_of(sums, event)->hidden_count += u128_to_double(row_count(place->row));
}

/* @rows are the window's rows or its leaves. Returns whether any has a caller. */
static bool add_rows(struct stack_sums *sums, struct row_frame *place, const struct id_table *rows,
		     const u32 *events)
{
	bool are_leaves = rows == &place->window->leaves, any_caller = false;
	const struct row *previous = NULL;
	struct stack_sum_key key = {};

	for (u32 i = 0; i < rows->len; i++) {
		const struct row *row = rows_at(rows, i);
		bool is_own = are_leaves || !row->key.estimated;

		key.event = events[row->key.event];
		key.stack = are_leaves ? (struct stack){ ID_NONE, row->key.frame } :
					 dict_stack(place->dict, row->key.stack);
		any_caller |= key.stack.caller != ID_NONE;
		place->row = row;
		place->frame = key.stack.frame;
		if (!selection_takes_row(sums->config.selection, place)) {
			if (is_own)
				pass_over(sums, place, key.event);
			else
				estimation_pass_over(&thinning_of(sums, key.event)->stacks, row);
			continue;
		}
		if (row->key.context == CONTEXT_DORMANT && !sums->shows_dormant) {
			if (is_own)
				u128_add(&sums->summary.dormant_ns, row_count(row));
			continue;
		}
		if (!previous || !differ_in_stack_alone(&previous->key, &row->key))
			key.group = find_group(sums, place);
		previous = row;
		if (is_own)
			add_own(sums, place, key);
		if (!are_leaves)
			add_stack(sums, place, key);
	}
	return any_caller;
}

/* A thread's time on a CPU is not told apart by the code that it ran. */
static bool key_has_times(const struct sort_key *key, const struct window *window)
{
	return !key_is_of_frame(key) && key->kind != KEY_CONTEXT && key->kind != KEY_PMU &&
	       (key->kind != KEY_CPU || window_can_be_cut(window));
}

bool stack_sums_know_times(const sort_key_vec *keys, const struct selection *selection,
			   const struct window *window)
{
	bool known = window_can_be_cut(window) || window->waits;

	vec_for_each(key, keys)
		known = known && key_has_times(key, window);
	vec_for_each(condition, &selection->conditions)
		known = known && key_has_times(&condition->key, window);
	return known;
}

/* NULL if that task is not selected on that CPU. */
static struct group_times *times_of(struct stack_sums *sums, struct row_frame place, u32 task,
				    u32 cpu)
{
	struct row row = { .key = { .task = task, .cpu = cpu } };

	place.row = &row;
	if (!selection_takes_row(sums->config.selection, &place))
		return NULL;
	return vec_reach(&sums->times, find_group(sums, &place));
}

static void add_spans(struct stack_sums *sums, const struct row_frame *place, bool with_waits)
{
	vec_for_each(span, &place->window->trace->spans) {
		double ns = (double)span_ns_from(span, place->window->start_ns);
		struct group_times *times;

		if (!ns || span->flags & SPAN_OUTSIDE ||
		    (context_is_wait(span->context) && !with_waits) ||
		    (span->context == CONTEXT_DORMANT && !sums->shows_dormant))
			continue;
		times = times_of(sums, *place, span->task, span->cpu);
		if (times && !context_is_wait(span->context))
			times->running_ns += ns;
		else if (times)
			*(context_is_runnable(span->context) ? &times->runnable_ns :
							       &times->blocked_ns) += ns;
	}
}

static void add_threads(struct stack_sums *sums, const struct row_frame *place, bool with_waits)
{
	const struct id_table *threads = &place->window->waits->threads;

	for (u32 i = 0; i < threads->len; i++) {
		const struct thread_times *thread = id_table_at(threads, i);
		struct group_times *times = thread->running_ns || with_waits ?
						    times_of(sums, *place, thread->task, 0) :
						    NULL;

		if (!times)
			continue;
		times->running_ns += (double)thread->running_ns;
		times->runnable_ns += with_waits ? (double)thread->runnable_ns : 0;
		times->blocked_ns += with_waits ? (double)thread->blocked_ns : 0;
	}
}

static void add_times(struct stack_sums *sums, const struct row_frame *place)
{
	bool with_waits = window_find_event(place->window, place->dict, BLOCKED_NAME) < 0;

	if (window_can_be_cut(place->window))
		add_spans(sums, place, with_waits);
	else
		add_threads(sums, place, with_waits);
}

static const struct window_counter *find_counter(const struct stack_sums_config *config,
						 const struct window *window)
{
	vec_for_each(counter, &window->counters)
		if (!strcmp(dict_string(config->dict, counter->name), config->per_counter))
			return counter;
	return NULL;
}

/* The counter's growth in such a window is not of the same time as its samples. */
static bool is_counter_gap(const struct stack_sums_config *config, const struct window *window)
{
	char *key = mem_printf("counter_gap:%s", config->per_counter);
	bool gap = dict_find_property(config->dict, window->origin, key) != ID_NONE;

	free(key);
	return gap;
}

void stack_sums_add(struct stack_sums *sums, const struct window *window, const struct dates *dates)
{
	const struct stack_sums_config *config = &sums->config;
	struct row_frame place = { config->dict, config->symbolizer, window, NULL, ID_NONE };
	const struct window_counter *per = config->per_counter ? find_counter(config, window) :
								 NULL;
	u32 events[WINDOW_MAX_EVENTS];

	if (!selection_takes_window(config->selection, &place, dates, config->warnings))
		return;
	if (config->per_counter && is_counter_gap(config, window)) {
		sums->met_counter_gap = true;
		return;
	}
	if (config->per_counter && !per) {
		vec_for_each(counter, &window->counters)
			id_table_add(&sums->other_counters, &counter->name);
		sums->lacked_counter = true;
		return;
	}
	sums->overhangs |= selection_is_overhung(config->selection, &place, dates);
	summary_add_window(&sums->summary, window, dates, events);
	if (config->tag_window)
		sums->tag = config->tag_window(config->tag_context, config->dict, window, dates);
	if (per)
		summary_add_units(&sums->summary, events, window->events.len, per->growth);
	if (config->timed_keys &&
	    stack_sums_know_times(config->timed_keys, config->selection, window))
		add_times(sums, &place);
	add_rows(sums, &place, &window->leaves, events);
	/* An import has no property to say so. */
	if (add_rows(sums, &place, &window->rows, events) ||
	    dict_find_property(config->dict, window->origin, "stacks") != ID_NONE)
		sums->had_stacks = true;
	else if (window->rows.len)
		sums->lacked_stacks = true;
}

/* Context: the sums are sealed, so their keys may change. */
static void renumber_events(const struct stack_sums *sums, struct id_table *table)
{
	const event_sum_vec *events = &sums->summary.events;
	u32 *places = mem_zalloc(events->len + sums->summary.unsampled.len, sizeof(*places));

	for (u32 i = 0; i < events->len; i++)
		places[events->at[i].index] = i;
	for (u32 i = 0; i < table->len; i++) {
		struct stack_sum *sum = id_table_at(table, i);

		sum->key.event = places[sum->key.event];
	}
	free(places);
}

/* Rounds so that the results add up, whatever their number. */
static struct u128 scale(struct u128 value, double factor, double *owed)
{
	double exact = u128_to_double(value) * factor + *owed;
	u64 rounded = (u64)MIN(MAX(exact + 0.5, 0), 0x1p63);

	*owed = exact - (double)rounded;
	return u128_from(rounded);
}

/* The stacks that a filter picks from a sample come to more or less than what it truly selects. */
static void scale_stacks(struct stack_sums *sums, u32 event)
{
	struct event_sum *total = &sums->summary.events.at[event];
	struct thinning *thinning = &total->thinning;
	double factor, owed_samples = 0, owed_count = 0;

	if (!sums->config.callers || total->count.high ||
	    !u128_compare(thinning->stacks_count, total->count))
		return;
	thinning->stacks.estimated_count =
		MAX(thinning->stacks.estimated_count,
		    u128_to_double(total->count) - u128_to_double(thinning->stacks_count));
	if (u128_is_zero(thinning->stacks_count))
		return;
	factor = u128_to_double(total->count) / u128_to_double(thinning->stacks_count);
	thinning->stacks.variance *= factor * factor;
	thinning->stacks.grain *= factor;
	for (u32 i = 0; i < sums->by_stack.len; i++) {
		struct stack_sum *sum = id_table_at(&sums->by_stack, i);

		if (sum->key.event != event)
			continue;
		sum->samples = scale(sum->samples, factor, &owed_samples);
		sum->count = scale(sum->count, factor, &owed_count);
		sum->squares *= factor * factor;
		sum->variance *= factor * factor;
	}
}

static int refuse_counter(const struct stack_sums *sums, struct error *err)
{
	char *names = NULL;

	for (u32 i = 0; i < sums->other_counters.len; i++) {
		const char *name = dict_string(sums->config.dict,
					       *(u32 *)id_table_at(&sums->other_counters, i));

		if (!board_statistic_owns_counter(name))
			text_append(&names, "%s%s", names ? ", " : "", name);
	}
	error_describe(err, -ENOENT, "the recording has no counter '%s'", sums->config.per_counter);
	if (names)
		error_advise(err, "Its counters are: %s.", names);
	else
		error_advise(err, "Record one with --counter NAME=FILE.");
	free(names);
	return -ENOENT;
}

static void warn_of_overhang(const struct stack_sums *sums)
{
	const struct selection *selection = sums->config.selection;
	const struct coverage *coverage = &sums->summary.coverage;
	bool wants_trace = !coverage->is_traced && (selection->since.ns % (s64)NS_PER_S ||
						    selection->until.ns % (s64)NS_PER_S);
	char *span = coverage_text(coverage);

	if (span)
		warn(sums->config.warnings,
		     "--since and --until take whole windows, so this really covers %s%s", span,
		     wants_trace ?
			     "; only a trace can be cut, from 'record -T' or '--where mark=TEXT'" :
			     "");
	free(span);
}

int stack_sums_finish(struct stack_sums *sums, struct error *err)
{
	const struct stack_sums_config *config = &sums->config;

	if (sums->met_counter_gap && !sums->summary.windows) {
		error_describe(err, -ENODATA,
			       "no window has a complete reading of the counter '%s'",
			       config->per_counter);
		return error_advise(err,
				    "Its file has to hold a growing number from start to end.");
	}
	if (sums->lacked_counter && !sums->summary.windows)
		return refuse_counter(sums, err);
	if (sums->met_counter_gap)
		warn(config->warnings,
		     "--per leaves out the windows in which '%s' could not be read, or was reset",
		     config->per_counter);
	if (sums->lacked_counter)
		warn(config->warnings,
		     "--per leaves out the windows that do not have the counter '%s'",
		     config->per_counter);
	if (config->callers && sums->lacked_stacks)
		warn(config->warnings, "%s no call stacks; record with -g to see callers",
		     sums->had_stacks ? "some windows have" : "the recording has");
	if (!stack_sums_by_frame(sums)->len && !sums->times.len)
		warn(config->warnings, "no samples were recorded, or none is selected");
	if (sums->overhangs)
		warn_of_overhang(sums);
	summary_finish(&sums->summary);
	id_table_seal(&sums->by_stack);
	id_table_seal(&sums->by_frame);
	renumber_events(sums, &sums->by_stack);
	renumber_events(sums, &sums->by_frame);
	for (u32 event = 0; event < sums->summary.events.len; event++)
		scale_stacks(sums, event);
	if (config->by_function)
		symbolizer_rest(config->symbolizer);
	vec_free(&sums->stand_ins);
	vec_free(&sums->first_frames);
	return 0;
}
