// SPDX-License-Identifier: GPL-2.0
#include "profile/cpu_history.h"
#include "profile/wait_finder.h"

/* Beside the flags of enum span_flag, until wait_finder_add() returns. */
#define UNEXPLAINED (1 << 7)

/* What one trace has shown of a thread. */
struct thread {
	struct thread_times times;
	struct span run; /* its end is 0 while the thread sleeps */
	bool ran; /* the run has grown in this trace */
	u16 counted; /* a bit for each context */
	u32 longest_ns[CONTEXTS]; /* of those on the list; stops at U32_MAX */
};

/* How long a wait of one context has to be for waits_keep_longest() to keep it. */
struct bar {
	u64 any_ns;
	u64 threads_longest_ns;
};

struct wait_finder {
	u32 room;
	u32 history_len;
	bool knows_outsiders;
	bool started;
	wait_filter *wanted; /* may be NULL */
	void *context;
	struct cpu_history history;
	VEC(struct span) open_runs;

	/* The rest is for the trace in hand. */
	struct waits *waits;
	size_t prune_at;
	struct bar bars[CONTEXTS];
	VEC(struct thread) threads;
	u32_vec thread_numbers; /* by task, plus one */
};

struct wait_finder *wait_finder_new(u32 room, u32 history, bool knows_outsiders)
{
	struct wait_finder *finder = mem_new(struct wait_finder);

	finder->room = room;
	finder->history_len = history;
	finder->knows_outsiders = knows_outsiders;
	return finder;
}

void wait_finder_free(struct wait_finder *finder)
{
	if (!finder)
		return;
	cpu_history_free(&finder->history);
	vec_free(&finder->open_runs);
	free(finder);
}

void wait_finder_set_filter(struct wait_finder *finder, wait_filter *wanted, void *context)
{
	finder->wanted = wanted;
	finder->context = context;
}

static __attribute__((noinline)) struct thread *add_thread(struct wait_finder *finder, u32 task)
{
	struct thread *thread = vec_reach(&finder->threads, finder->threads.len);

	thread->times.task = task;
	*vec_reach(&finder->thread_numbers, task) = finder->threads.len;
	return thread;
}

static inline struct thread *find_thread(struct wait_finder *finder, u32 task)
{
	if (task < finder->thread_numbers.len && finder->thread_numbers.at[task])
		return &finder->threads.at[finder->thread_numbers.at[task] - 1];
	return add_thread(finder, task);
}

/* The list is in order of length. It moves no thread if all on the list are known. */
static void set_bars(struct wait_finder *finder)
{
	u32 nr_waits[CONTEXTS] = {}, nr_threads[CONTEXTS] = {};

	vec_for_each(wait, &finder->waits->longest)
		find_thread(finder, wait->span.task)->counted = 0;
	vec_for_each(wait, &finder->waits->longest) {
		struct thread *thread = find_thread(finder, wait->span.task);
		u64 ns = wait->span.end_ns - wait->span.start_ns;
		u32 context = wait->span.context;

		if (++nr_waits[context] == finder->room)
			finder->bars[context].any_ns = ns;
		if (thread->counted & 1 << context)
			continue;
		thread->counted |= 1 << context;
		thread->longest_ns[context] = MIN(ns, U32_MAX);
		if (++nr_threads[context] == finder->room)
			finder->bars[context].threads_longest_ns = ns;
	}
	finder->prune_at = 2 * finder->waits->longest.len + 4 * (size_t)finder->room;
}

static __attribute__((noinline)) void add_to_list(struct wait_finder *finder, struct thread *thread,
						  const struct span *span)
{
	struct waits *waits = finder->waits;
	u32 *longest_ns = &thread->longest_ns[span->context];

	if (finder->wanted && !finder->wanted(finder->context, span))
		return;
	*longest_ns = MAX(*longest_ns, MIN(span->end_ns - span->start_ns, U32_MAX));
	vec_push(&waits->longest, (struct long_wait){ .span = *span });
	vec_last(&waits->longest)->span.flags |= UNEXPLAINED;
	if (waits->longest.len < finder->prune_at)
		return;
	waits_keep_longest(waits, finder->room);
	set_bars(finder);
}

static inline void offer(struct wait_finder *finder, struct thread *thread, const struct span *span)
{
	const struct bar *bar = &finder->bars[span->context];
	u64 ns = span->end_ns - span->start_ns;

	if (ns > bar->any_ns ||
	    (ns > thread->longest_ns[span->context] && ns > bar->threads_longest_ns))
		add_to_list(finder, thread, span);
}

static inline void end_run(struct wait_finder *finder, struct thread *thread)
{
	thread->run.flags &= ~SPAN_GOES_ON;
	offer(finder, thread, &thread->run);
	thread->run.end_ns = 0;
}

static inline void extend_run(struct thread *thread, const struct span *span)
{
	thread->run.end_ns = span->end_ns;
	thread->run.cpu = span->cpu;
	thread->run.flags = (thread->run.flags & ~SPAN_GOES_ON) | (span->flags & SPAN_GOES_ON);
	thread->ran = true;
}

static inline void follow_run(struct wait_finder *finder, struct thread *thread,
			      const struct span *span)
{
	if (thread->run.end_ns) {
		bool sleeps = span->context >= CONTEXT_SLEEP && span->context <= CONTEXT_LOCK;

		/* After a gap, records were lost or the thread's ID has gone to another. */
		if (!sleeps && span->start_ns <= thread->run.end_ns &&
		    span->end_ns >= thread->run.start_ns) {
			extend_run(thread, span);
			return;
		}
		end_run(finder, thread);
	}
	if (span->context == CONTEXT_USER) {
		thread->run = *span;
		thread->ran = true;
	}
}

static inline void count_delay(struct waits *waits, struct thread *thread, const struct span *span)
{
	u64 ns = span->end_ns - span->start_ns;
	const u32 key[] = { span->task, delay_bin(ns) };
	struct delay_count *delays;

	thread->times.longest_delay_ns = MAX(thread->times.longest_delay_ns, ns);
	if (span->flags & SPAN_GOES_ON)
		return;
	delays = id_table_at(&waits->delays, id_table_add_inline(&waits->delays, key, sizeof(key),
								 sizeof(*delays)));
	delays->count++;
}

static inline void add_span(struct wait_finder *finder, const struct span *span, u64 start_ns)
{
	struct thread *thread;
	u64 ns;

	if (span->context == CONTEXT_USER)
		cpu_history_add_stay(&finder->history, span);
	if (span->flags & SPAN_OUTSIDE || span->end_ns < start_ns)
		return;
	thread = find_thread(finder, span->task);
	ns = span->end_ns - MAX(span->start_ns, start_ns);
	follow_run(finder, thread, span);
	if (span->context == CONTEXT_USER) {
		thread->times.running_ns += ns;
		return;
	}
	if (context_is_runnable(span->context)) {
		thread->times.runnable_ns += ns;
		count_delay(finder->waits, thread, span);
	} else {
		thread->times.blocked_ns += ns;
		if (span->context == CONTEXT_UNINTERRUPTIBLE)
			cpu_history_add_uninterruptible(&finder->history, span);
	}
	offer(finder, thread, span);
}

static void add_times(struct waits *waits, const struct thread_times *times)
{
	struct thread_times *sum;

	if (!(times->running_ns | times->runnable_ns | times->blocked_ns))
		return;
	sum = id_table_entry(&waits->threads, &times->task);
	sum->running_ns += times->running_ns;
	sum->runnable_ns += times->runnable_ns;
	sum->blocked_ns += times->blocked_ns;
	sum->longest_delay_ns = MAX(sum->longest_delay_ns, times->longest_delay_ns);
}

/* At the end of a window, every thread that lives has a span that goes on. */
static void forget_exited(struct wait_finder *finder)
{
	size_t kept = 0;

	vec_for_each(run, &finder->open_runs)
		if (run->flags & SPAN_GOES_ON)
			finder->open_runs.at[kept++] = *run;
	finder->open_runs.len = kept;
}

/* No span tells of an exit, so each run is offered as it stands. If it grows, it comes again. */
static void put_threads_away(struct wait_finder *finder)
{
	finder->open_runs.len = 0;
	vec_for_each(thread, &finder->threads) {
		add_times(finder->waits, &thread->times);
		if (!thread->run.end_ns)
			continue;
		if (thread->ran)
			offer(finder, thread, &thread->run);
		vec_push(&finder->open_runs, thread->run);
	}
	vec_free(&finder->threads);
	vec_free(&finder->thread_numbers);
}

void wait_finder_add(struct wait_finder *finder, const struct trace *trace, u64 start_ns,
		     struct waits *waits)
{
	struct cpu_history *history = &finder->history;
	u32 flags = 0;

	if (!finder->started)
		history->idle_from_ns = finder->knows_outsiders ? start_ns : U64_MAX;
	finder->started = true;
	finder->waits = waits;
	memset(finder->bars, 0, sizeof(finder->bars));
	set_bars(finder);
	vec_for_each(run, &finder->open_runs)
		find_thread(finder, run->task)->run = *run;

	cpu_history_add_samples(history, trace);
	vec_for_each(span, &trace->spans) {
		add_span(finder, span, start_ns);
		flags |= span->flags;
	}
	put_threads_away(finder);
	if (flags & SPAN_GOES_ON)
		forget_exited(finder);
	if (trace->dropped)
		vec_for_each(span, &trace->spans)
			history->idle_from_ns = MAX(history->idle_from_ns, span->end_ns);

	waits_keep_longest(waits, finder->room);
	vec_for_each(wait, &waits->longest) {
		if (wait->span.flags & UNEXPLAINED)
			cpu_history_explain(history, wait);
		wait->span.flags &= ~UNEXPLAINED;
	}
	cpu_history_trim(history, finder->history_len);
}

void wait_finder_renumber(struct wait_finder *finder, struct dict_copier *copier)
{
	forget_exited(finder);
	vec_for_each(run, &finder->open_runs) {
		run->task = dict_copy(copier, DICT_TASK, run->task);
		run->stack = dict_copy(copier, DICT_STACK, run->stack);
	}
	cpu_history_renumber(&finder->history, copier);
}
