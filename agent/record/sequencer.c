// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/sort.h"
#include "base/units.h"
#include "profile/wait_finder.h"
#include "record/sequencer.h"
#include "record/thread_states.h"
#include "record/window_sink.h"

#define SPANS_PER_SWITCH 3
#define BATCHES_PER_WINDOW 4
#define MIN_BATCH 1024
/* Tables take a second or two to make. */
#define MAX_HELD_BATCHES 16
#define MAX_HELD_BATCHES_IN_FIELD 4
#define SEARCH_AGAIN_NS (10 * NS_PER_S)
/* The two clocks are read one after the other, but only a suspend moves them apart. */
#define LEAST_SUSPEND_NS (10 * NS_PER_MS)

struct cpu_queue {
	VEC(struct resolved_switch) records;
	size_t next;
	bool is_unsorted;
	bool is_outside;
};

struct held_flush {
	struct flush flush;
	bool ends_window;
	struct window window; /* all but its rows */
};

struct sequencer {
	struct sample_sink sink;
	struct sequencer_config config;
	u32 batch; /* records that call for a flush */
	struct dict *dict;

	VEC(struct cpu_queue) cpus;
	VEC(struct resolved_sample) samples;
	VEC(struct held_flush) flushes; /* the oldest first */
	u64 worked_ns; /* the time of the last one that has been worked through */
	size_t nr_held; /* records and samples */
	size_t nr_unflushed;
	size_t nr_in_window; /* entries that its trace will have, at most */

	struct thread_states states;
	struct wait_finder *finder;
	struct trace batch_trace;
	struct window sums; /* of the oldest window that has not been handed over */
	struct window_sink sums_sink;
	u64 lost_switches; /* in it */

	bool needs_search; /* for all threads */
	u64 searched_ns;
	bool has_doubts; /* until the records of that search have been taken */
};

static void take_samples(struct sample_sink *sink, const struct resolved_sample *samples,
			 size_t count)
{
	struct sequencer *sequencer = container_of(sink, struct sequencer, sink);

	for (size_t i = 0; i < count; i++)
		vec_push(&sequencer->samples, samples[i]);
	sequencer->nr_unflushed += count;
}

static inline void add_switch(struct sequencer *sequencer, struct cpu_queue *queue,
			      const struct resolved_switch *resolved)
{
	struct resolved_switch *record = &queue->records.at[queue->records.len++];

	*record = *resolved;
	record->what.since_ns = MIN(resolved->what.since_ns, resolved->time_ns);
	if (queue->is_outside)
		record->what.flags |= FIELDPROF_SWITCH_OUTSIDE;
	if (record != queue->records.at && record[-1].time_ns > record->time_ns)
		queue->is_unsorted = true;
	sequencer->nr_unflushed++;
}

/* Apart, so that the usual case calls nothing and needs no frame. */
static NOINLINE void grow_and_add_switch(struct sequencer *sequencer, int cpu,
					 const struct resolved_switch *resolved)
{
	struct cpu_queue *queue;

	for (int added = sequencer->cpus.len; added <= cpu; added++)
		vec_reach(&sequencer->cpus, added)->is_outside =
			sequencer->config.is_of_cpus && !cpuset_has(&sequencer->config.cpus, added);
	queue = &sequencer->cpus.at[cpu];
	vec_reserve(&queue->records, 2 * queue->records.len + 1);
	add_switch(sequencer, queue, resolved);
}

static void take_switch(struct sample_sink *sink, int cpu, const struct resolved_switch *resolved)
{
	struct sequencer *sequencer = container_of(sink, struct sequencer, sink);
	struct cpu_queue *queues = sequencer->cpus.at;

	if ((size_t)cpu < sequencer->cpus.len && queues[cpu].records.len < queues[cpu].records.cap)
		add_switch(sequencer, &queues[cpu], resolved);
	else
		grow_and_add_switch(sequencer, cpu, resolved);
}

struct sequencer *sequencer_new(const struct sequencer_config *config)
{
	struct sequencer *sequencer = mem_new(struct sequencer);

	sequencer->sink = (struct sample_sink){ take_samples, take_switch };
	sequencer->config = *config;
	sequencer->batch =
		MAX(config->max_trace_entries / SPANS_PER_SWITCH / BATCHES_PER_WINDOW, MIN_BATCH);
	window_init(&sequencer->sums);
	window_sink_init(&sequencer->sums_sink, &sequencer->sums, config->slice_ns);
	thread_states_init(&sequencer->states);
	return sequencer;
}

static void drop_records(struct sequencer *sequencer)
{
	vec_for_each(queue, &sequencer->cpus)
		vec_free(&queue->records);
	vec_free(&sequencer->cpus);
	vec_free(&sequencer->samples);
	thread_states_free(&sequencer->states);
	wait_finder_free(sequencer->finder);
	sequencer->finder = NULL;
	sequencer->nr_held = sequencer->nr_unflushed = 0;
}

void sequencer_free(struct sequencer *sequencer)
{
	if (!sequencer)
		return;
	drop_records(sequencer);
	vec_for_each(held, &sequencer->flushes)
		window_free(&held->window);
	vec_free(&sequencer->flushes);
	vec_free(&sequencer->batch_trace.spans);
	vec_free(&sequencer->batch_trace.samples);
	window_free(&sequencer->sums);
	free(sequencer);
}

struct sample_sink *sequencer_sink(struct sequencer *sequencer)
{
	return &sequencer->sink;
}

/* From CLOCK_MONOTONIC to CLOCK_BOOTTIME. It stays the same, so that a wait keeps its start. */
static u64 clock_offset_ns(u64 last_ns)
{
	u64 boot_ns = clock_ns(CLOCK_BOOTTIME), now_ns = clock_ns(CLOCK_MONOTONIC);

	return boot_ns > now_ns + last_ns + LEAST_SUSPEND_NS ? boot_ns - now_ns : last_ns;
}

static void begin_window(struct sequencer *sequencer, u64 time_ns)
{
	struct thread_states *states = &sequencer->states;

	states->window_start_ns = sequencer->sums_sink.start_ns = time_ns;
	states->clock_offset_ns = clock_offset_ns(states->clock_offset_ns);
	sequencer->sums.start_ns = time_ns + states->clock_offset_ns;
	sequencer->lost_switches = states->untracked = 0;
}

void sequencer_begin(struct sequencer *sequencer, struct dict *dict, const struct window *like,
		     u64 time_ns)
{
	const struct sequencer_config *config = &sequencer->config;

	drop_records(sequencer);
	sequencer->dict = dict;
	sequencer->states = (struct thread_states){
		.dict = dict,
		.trace = &sequencer->batch_trace,
		.began_ns = time_ns,
		.own_pid = getpid(),
		.has_stacks = config->switches == SWITCHES_WITH_STACKS,
		.tells_dormant = config->is_of_cpus,
		.spares_newcomers = config->spares_newcomers,
	};
	thread_states_init(&sequencer->states);
	sequencer->sums.keys = like->keys;
	sequencer->sums.events.len = 0;
	vec_for_each(event, &like->events)
		vec_push(&sequencer->sums.events, *event);
	sequencer->needs_search = config->switches;
	sequencer->searched_ns = 0;
	begin_window(sequencer, time_ns);
}

void sequencer_add_flush(struct sequencer *sequencer, const struct flush *flush)
{
	vec_push(&sequencer->flushes, (struct held_flush){ .flush = *flush });
	sequencer->nr_held += sequencer->nr_unflushed;
	sequencer->nr_in_window += sequencer->nr_unflushed * SPANS_PER_SWITCH;
	sequencer->nr_unflushed = 0;
}

static void end_window(struct sequencer *sequencer, struct held_flush *held,
		       const struct window *head)
{
	struct dict_copier same;

	dict_copier_init(&same, sequencer->dict, sequencer->dict);
	window_copy(&held->window, head, &same);
	dict_copier_free(&same);
	held->ends_window = true;
	sequencer->nr_in_window = 0;
}

void sequencer_end_window(struct sequencer *sequencer, const struct window *head)
{
	end_window(sequencer, vec_last(&sequencer->flushes), head);
}

/* The records up to the next real flush tell who had each CPU at that time. */
void sequencer_end_window_at(struct sequencer *sequencer, const struct window *head, u64 time_ns)
{
	struct held_flush *held = vec_append(&sequencer->flushes, sizeof(*held));

	do {
		*held = held[-1];
		held--;
	} while (held > sequencer->flushes.at && held[-1].flush.time_ns > time_ns &&
		 !held[-1].ends_window);
	held->flush.time_ns = MIN(MAX(time_ns, sequencer->worked_ns + 1), held->flush.time_ns);
	held->flush.lost_switches = 0;
	held->flush.is_last = false;
	end_window(sequencer, held, head);
}

static u64 next_time_ns(const struct cpu_queue *queue)
{
	return queue->next < queue->records.len ? queue->records.at[queue->next].time_ns : U64_MAX;
}

/* Takes the records of the CPU that is furthest behind, until it has caught up. */
static bool take_next_records(struct sequencer *sequencer, u64 end_ns)
{
	struct cpu_queue *first = NULL;
	u64 first_ns = end_ns, last_ns = end_ns - 1;
	u32 cpu;

	vec_for_each(queue, &sequencer->cpus) {
		u64 time_ns = next_time_ns(queue);

		last_ns = MIN(last_ns, MAX(time_ns, first_ns));
		if (time_ns < first_ns) {
			first = queue;
			first_ns = time_ns;
		}
	}
	if (!first)
		return false;
	cpu = first - sequencer->cpus.at;
	while (next_time_ns(first) <= last_ns)
		thread_states_take(&sequencer->states, cpu, &first->records.at[first->next++]);
	return true;
}

static void make_spans(struct sequencer *sequencer, const struct held_flush *held)
{
	static const struct sort_member by_time = SORT_MEMBER(struct resolved_switch, time_ns);
	const struct flush *flush = &held->flush;

	vec_for_each(queue, &sequencer->cpus) {
		if (queue->is_unsorted)
			sort_by_members(queue->records.at, queue->records.len,
					sizeof(struct resolved_switch), &by_time, 1);
		queue->is_unsorted = false;
	}
	while (take_next_records(sequencer, flush->time_ns))
		;
	vec_for_each(queue, &sequencer->cpus) {
		vec_drop_first(&queue->records, queue->next);
		queue->next = 0;
		for (size_t i = 0;
		     i < queue->records.len && queue->records.at[i].time_ns <= flush->done_ns; i++)
			thread_states_look_ahead(&sequencer->states, queue - sequencer->cpus.at,
						 &queue->records.at[i], flush->time_ns);
	}
	if (sequencer->has_doubts && flush->time_ns > sequencer->searched_ns) {
		thread_states_forget_doubted(&sequencer->states);
		sequencer->has_doubts = false;
	}
	thread_states_cut(&sequencer->states, flush->time_ns, held->ends_window);
}

static void take_due_samples(struct sequencer *sequencer, const struct flush *flush)
{
	static const struct sort_member by_time = SORT_MEMBER(struct resolved_sample, time_ns);
	const struct thread_states *states = &sequencer->states;
	struct sample_sink *sink = &sequencer->sums_sink.sink;
	u64 end_ns = flush->is_last ? U64_MAX : flush->time_ns;
	size_t count = 0;

	sort_by_members(sequencer->samples.at, sequencer->samples.len,
			sizeof(struct resolved_sample), &by_time, 1);
	for (; count < sequencer->samples.len && sequencer->samples.at[count].time_ns < end_ns;
	     count++) {
		const struct resolved_sample *sample = &sequencer->samples.at[count];

		vec_push(&sequencer->batch_trace.samples,
			 (struct timed_sample){
				 MIN(MAX(sample->time_ns, states->window_start_ns),
				     flush->time_ns - 1) +
					 states->clock_offset_ns,
				 sample->period ? 0 : sample->count,
				 { sample->period,
				   sample->task,
				   { sample->stack },
				   { sample->cpu },
				   sample->event,
				   sample->context,
				   false },
			 });
	}
	if (count)
		sink->take(sink, sequencer->samples.at, count);
	vec_drop_first(&sequencer->samples, count);
}

/* Samples go first, as the spans of many sleeping threads would leave no room for any. */
static void keep_trace(struct sequencer *sequencer)
{
	const struct sequencer_config *config = &sequencer->config;
	const struct trace *batch = &sequencer->batch_trace;
	struct trace *trace = sequencer->sums.trace ?: mem_new(struct trace);
	size_t room = config->drops_excess ?
			      config->max_trace_entries - trace->samples.len - trace->spans.len :
			      SIZE_MAX;
	size_t nr_samples = MIN(batch->samples.len, room);
	size_t nr_spans = MIN(batch->spans.len, room - nr_samples);

	vec_reserve(&trace->spans, trace->spans.len + nr_spans);
	for (size_t i = 0; i < nr_spans; i++)
		trace->spans.at[trace->spans.len++] = batch->spans.at[i];
	for (size_t i = 0; i < nr_samples; i++)
		vec_push(&trace->samples, batch->samples.at[i]);
	trace->dropped += batch->samples.len - nr_samples + batch->spans.len - nr_spans;
	sequencer->sums.trace = trace;
}

static void find_waits(struct sequencer *sequencer, const struct flush *flush)
{
	struct trace batch = sequencer->batch_trace;
	struct window *sums = &sequencer->sums;

	if (!sequencer->finder)
		sequencer->finder = wait_finder_new(sequencer->config.waits_room, sequencer->batch,
						    flush->tells_outsiders);
	sums->waits = sums->waits ?: waits_new();
	batch.dropped = flush->lost_switches;
	wait_finder_add(sequencer->finder, &batch, sums->start_ns, sums->waits);
}

static void work_through(struct sequencer *sequencer, struct held_flush *held)
{
	struct trace *batch = &sequencer->batch_trace;
	struct window *sums = &sequencer->sums;

	held->flush.time_ns = MAX(held->flush.time_ns, sequencer->states.window_start_ns + 1);
	sequencer->worked_ns = held->flush.time_ns;
	batch->spans.len = batch->samples.len = 0;
	make_spans(sequencer, held);
	/* The sink adds the samples, which it may have to tell apart by slices. */
	trace_add_rows(batch, sums, sequencer->dict);
	take_due_samples(sequencer, &held->flush);
	if (sequencer->config.switches)
		find_waits(sequencer, &held->flush);
	if (sequencer->config.keeps_trace)
		keep_trace(sequencer);
	sequencer->lost_switches += held->flush.lost_switches;
	sequencer->needs_search |= held->flush.lost_switches > 0;
	sequencer->nr_held = sequencer->samples.len;
	vec_for_each(queue, &sequencer->cpus)
		sequencer->nr_held += queue->records.len;
}

/* A wait event is counted all the time, wherever the first event is. */
static void add_wait_totals(struct window *window, int event, u64 lost)
{
	for (size_t i = 0, count = window->totals.len; i < count; i++)
		if (!window->totals.at[i].event)
			window_total(window, event, window->totals.at[i].cpu);
	if (lost)
		window_total(window, event, WINDOW_ANY_CPU)->lost = lost;
	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);

		if (row->key.event == event)
			window_total(window, event,
				     window->keys & WINDOW_HAS_CPU ? row->key.cpu : WINDOW_ANY_CPU)
				->count += row->own_count;
	}
	vec_for_each(total, &window->totals)
		if (total->event == (u32)event)
			total->enabled_ns = total->running_ns = window->end_ns - window->start_ns;
}

static void finish_window(struct sequencer *sequencer, struct window *window, u64 end_ns)
{
	int blocked = window_find_event(window, sequencer->dict, BLOCKED_NAME);
	u64 lost = sequencer->lost_switches + sequencer->states.untracked;
	struct window *sums = &sequencer->sums;
	struct id_table none = window->rows;

	window->rows = sums->rows;
	window->waits = sums->waits;
	window->trace = sums->trace;
	window->start_ns = sums->start_ns;
	sums->rows = none;
	sums->waits = NULL;
	sums->trace = NULL;
	begin_window(sequencer, end_ns);
	window->end_ns = sums->start_ns;
	if (blocked >= 0) {
		add_wait_totals(window, blocked, lost);
		add_wait_totals(window, window_find_event(window, sequencer->dict, RUNNABLE_NAME),
				0);
	} else if (lost) {
		window->origin = dict_add_property(sequencer->dict, window->origin, "note",
						   "some context switches were lost");
	}
	window_count_recorded(window);
}

bool sequencer_next(struct sequencer *sequencer, u64 until_ns, struct window *window)
{
	while (sequencer->flushes.len && sequencer->flushes.at[0].flush.done_ns < until_ns) {
		struct held_flush held = sequencer->flushes.at[0];

		vec_drop_first(&sequencer->flushes, 1);
		work_through(sequencer, &held);
		if (held.ends_window) {
			*window = held.window;
			finish_window(sequencer, window, held.flush.time_ns);
			return true;
		}
	}
	return false;
}

bool sequencer_holds_flushes(const struct sequencer *sequencer)
{
	return sequencer->flushes.len;
}

bool sequencer_needs_flush(const struct sequencer *sequencer)
{
	return sequencer->nr_unflushed >= sequencer->batch;
}

bool sequencer_window_is_full(const struct sequencer *sequencer)
{
	const struct sequencer_config *config = &sequencer->config;

	return config->keeps_trace && !config->drops_excess &&
	       sequencer->nr_in_window + sequencer->nr_unflushed * SPANS_PER_SWITCH >=
		       config->max_trace_entries;
}

bool sequencer_overflows(const struct sequencer *sequencer)
{
	return sequencer->nr_held / sequencer->batch >=
	       (sequencer->config.drops_excess ? MAX_HELD_BATCHES_IN_FIELD : MAX_HELD_BATCHES);
}

bool sequencer_wants_threads(struct sequencer *sequencer, u64 now_ns, u32_vec *tids)
{
	/* While flushes are held, the states are those of an earlier time. */
	if (sequencer->flushes.len)
		return false;
	if (!sequencer->needs_search ||
	    (sequencer->searched_ns && now_ns < sequencer->searched_ns + SEARCH_AGAIN_NS)) {
		thread_states_list_truncated(&sequencer->states, now_ns, tids);
		return false;
	}
	thread_states_doubt(&sequencer->states, tids);
	return true;
}

void sequencer_end_search(struct sequencer *sequencer, u64 now_ns)
{
	sequencer->needs_search = false;
	sequencer->has_doubts = true;
	sequencer->searched_ns = now_ns;
}

void sequencer_renumber(struct sequencer *sequencer, struct dict_copier *copier)
{
	vec_for_each(queue, &sequencer->cpus)
		vec_for_each(record, &queue->records) {
			record->task = dict_copy(copier, DICT_TASK, record->task);
			record->stack = dict_copy(copier, DICT_STACK, record->stack);
		}
	vec_for_each(sample, &sequencer->samples) {
		sample->task = dict_copy(copier, DICT_TASK, sample->task);
		sample->stack = dict_copy(copier, DICT_STACK, sample->stack);
	}
	vec_for_each(event, &sequencer->sums.events)
		*event = window_event_copy(event, copier);
	thread_states_renumber(&sequencer->states, copier);
	if (sequencer->finder)
		wait_finder_renumber(sequencer->finder, copier);
}
