// SPDX-License-Identifier: GPL-2.0
#include "profile/cpu_history.h"
#include "profile/wait_finder.h"

/* Beside the flags of enum span_flag, until wait_finder_add() returns. */
#define UNEXPLAINED (1 << 7)

#define DELAY_GUESSES 512

#define unlikely(condition) __builtin_expect(!!(condition), false)

/* What one trace has shown of a thread. Lengths in 32 bits stop at U32_MAX. */
struct thread {
	struct thread_times times;
	u64 run_start_ns;
	const struct span *run_last; /* the latest span of its run; NULL while it sleeps */
	u8 run_flags; /* those of the first span */
	u16 counted; /* a bit for each context */
	u32 longest_ns[CONTEXTS]; /* of those on the list */
	u32 hopeless_ns[CONTEXTS]; /* no wait up to this length can get on the list */
	u32 sleep_stack; /* these two are of its last sleep that was put on the list */
	u32 sleep_ns;
};

/* How long a wait of one context has to be for waits_keep_longest() to keep it. */
struct bar {
	u64 any_ns;
	u64 threads_longest_ns;
};

typedef VEC(struct span) span_vec;

struct wait_finder {
	u32 room;
	u32 history_len;
	bool knows_outsiders;
	bool started;
	wait_filter *wanted; /* may be NULL */
	void *context;
	struct cpu_history history;
	span_vec open_runs;
	u32 delay_guesses[DELAY_GUESSES]; /* numbers in the table of delays; they save hashing */

	/* The rest is for the trace in hand. */
	struct waits *waits;
	size_t prune_at;
	struct bar bars[CONTEXTS];
	VEC(struct thread) threads;
	u32_vec thread_ends; /* by task: where in @threads its entry ends, in bytes; or 0 */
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

static NOINLINE struct thread *add_thread(struct wait_finder *finder, u32 task)
{
	struct thread *thread = vec_reach(&finder->threads, finder->threads.len);

	thread->times.task = task;
	*vec_reach(&finder->thread_ends, task) = finder->threads.len * sizeof(*thread);
	return thread;
}

static ALWAYS_INLINE struct thread *find_thread(struct wait_finder *finder, u32 task)
{
	if (unlikely(task >= finder->thread_ends.len || !finder->thread_ends.at[task]))
		return add_thread(finder, task);
	return (struct thread *)((char *)finder->threads.at + finder->thread_ends.at[task]) - 1;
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

static NOINLINE void offer(struct wait_finder *finder, struct thread *thread,
			   const struct span *span)
{
	const struct bar *bar = &finder->bars[span->context];
	u32 *longest_ns = &thread->longest_ns[span->context];
	u64 hopeless_ns = MIN(bar->any_ns, MAX(*longest_ns, bar->threads_longest_ns));
	u64 ns = span->end_ns - span->start_ns, by_stack_ns = U64_MAX;
	struct waits *waits = finder->waits;

	/* Each thread on the list has a stack there, so the threads' bar holds for stacks too. */
	if (span->context == CONTEXT_SLEEP)
		by_stack_ns = MAX(bar->threads_longest_ns, WAITS_NOTABLE_SLEEP_NS);
	thread->hopeless_ns[span->context] = MIN(MIN(hopeless_ns, by_stack_ns), U32_MAX);
	if (span->stack == thread->sleep_stack)
		by_stack_ns = MAX(by_stack_ns, thread->sleep_ns);
	if (ns <= MIN(hopeless_ns, by_stack_ns) ||
	    (finder->wanted && !finder->wanted(finder->context, span)))
		return;
	if (span->context == CONTEXT_SLEEP) {
		thread->sleep_stack = span->stack;
		thread->sleep_ns = MIN(ns, U32_MAX);
	}
	*longest_ns = MAX(*longest_ns, MIN(ns, U32_MAX));
	vec_push(&waits->longest, (struct long_wait){ .span = *span });
	vec_last(&waits->longest)->span.flags |= UNEXPLAINED;
	if (waits->longest.len < finder->prune_at)
		return;
	waits_keep_longest(waits, finder->room);
	set_bars(finder);
}

/* @goes_on is SPAN_GOES_ON if it may, or 0. */
static struct span run_of(const struct thread *thread, u8 goes_on)
{
	const struct span *last = thread->run_last;

	return (struct span){
		.start_ns = thread->run_start_ns,
		.end_ns = last->end_ns,
		.task = last->task,
		.cpu = last->cpu,
		.flags = (thread->run_flags & SPAN_BEGAN_EARLIER) | (last->flags & goes_on),
	};
}

static NOINLINE void offer_run(struct wait_finder *finder, struct thread *thread, u8 goes_on)
{
	struct span run = run_of(thread, goes_on);

	offer(finder, thread, &run);
}

static ALWAYS_INLINE void end_run(struct wait_finder *finder, struct thread *thread)
{
	if (unlikely(thread->run_last->end_ns - thread->run_start_ns >
		     thread->hopeless_ns[CONTEXT_USER]))
		offer_run(finder, thread, 0);
	thread->run_last = NULL;
}

/* Returns false if there is no run. After a gap, records were lost or the ID has gone to another. */
static ALWAYS_INLINE bool extend_run(struct wait_finder *finder, struct thread *thread,
				     const struct span *span)
{
	if (!thread->run_last)
		return false;
	if (unlikely(span->start_ns > thread->run_last->end_ns ||
		     span->end_ns < thread->run_start_ns)) {
		end_run(finder, thread);
		return false;
	}
	thread->run_last = span;
	return true;
}

static ALWAYS_INLINE struct delay_count *find_delays(struct wait_finder *finder, u32 task, u32 bin)
{
	struct id_table *table = &finder->waits->delays;
	u32 *guess = &finder->delay_guesses[(task * 64 + bin) % DELAY_GUESSES];
	struct delay_count *all = (struct delay_count *)table->entries;

	if (*guess < table->len && all[*guess].task == task && all[*guess].bin == bin)
		return &all[*guess];
	*guess = id_table_add(table, (u32[]){ task, bin });
	return id_table_at(table, *guess);
}

static ALWAYS_INLINE void count_delay(struct wait_finder *finder, struct thread *thread,
				      const struct span *span, u64 ns)
{
	if (unlikely(ns > thread->times.longest_delay_ns))
		thread->times.longest_delay_ns = ns;
	if (!(span->flags & SPAN_GOES_ON))
		find_delays(finder, span->task, delay_bin(ns))->count++;
}

static ALWAYS_INLINE void add_span(struct wait_finder *finder, const struct span *span,
				   u64 start_ns)
{
	u64 ns = span->end_ns - span->start_ns, own_ns = ns;
	u32 context = span->context;
	struct thread *thread;

	if (context == CONTEXT_USER) {
		cpu_history_add_stay(&finder->history, span);
		if (unlikely(span->flags & SPAN_OUTSIDE))
			return;
	}
	if (unlikely(span->start_ns < start_ns)) {
		if (span->end_ns < start_ns)
			return;
		own_ns = span->end_ns - start_ns;
	}
	thread = find_thread(finder, span->task);
	if (context == CONTEXT_USER) {
		thread->times.running_ns += own_ns;
		if (extend_run(finder, thread, span))
			return;
		thread->run_start_ns = span->start_ns;
		thread->run_flags = span->flags;
		thread->run_last = span;
		return;
	}
	if (context_is_runnable(context)) {
		thread->times.runnable_ns += own_ns;
		count_delay(finder, thread, span, ns);
		extend_run(finder, thread, span);
	} else if (unlikely(context == CONTEXT_UNINTERRUPTIBLE)) {
		thread->times.blocked_ns += own_ns;
		cpu_history_add_uninterruptible(&finder->history, span);
		extend_run(finder, thread, span);
	} else {
		thread->times.blocked_ns += own_ns;
		if (thread->run_last)
			end_run(finder, thread);
	}
	if (unlikely(ns > thread->hopeless_ns[context]))
		offer(finder, thread, span);
}

/* Returns whether any goes on. */
static NOINLINE bool add_spans(struct wait_finder *finder, const struct span *span, size_t count,
			       u64 start_ns)
{
	u32 flags = 0;

	for (; count; count--, span++) {
		flags |= span->flags;
		add_span(finder, span, start_ns);
	}
	return flags & SPAN_GOES_ON;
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
	const span_vec *earlier = &finder->open_runs;
	span_vec open = {};

	vec_for_each(thread, &finder->threads) {
		size_t number = thread - finder->threads.at;

		add_times(finder->waits, &thread->times);
		if (!thread->run_last)
			continue;
		if (number >= earlier->len || thread->run_last != &earlier->at[number])
			offer_run(finder, thread, SPAN_GOES_ON);
		vec_push(&open, run_of(thread, SPAN_GOES_ON));
	}
	vec_free(&finder->open_runs);
	finder->open_runs = open;
	vec_free(&finder->threads);
	vec_free(&finder->thread_ends);
}

/* They become the first threads, in their order. */
static void resume_runs(struct wait_finder *finder)
{
	vec_for_each(run, &finder->open_runs) {
		struct thread *thread = add_thread(finder, run->task);

		thread->run_start_ns = run->start_ns;
		thread->run_flags = run->flags;
		thread->run_last = run;
	}
}

/* A thread that is blocked for good comes in every window, and no other's work keeps it waiting. */
static bool is_worth_explaining(const struct span *span, u64 start_ns)
{
	bool is_blocked = context_is_wait(span->context) && !context_is_runnable(span->context);

	return span->context != CONTEXT_DORMANT &&
	       !(is_blocked && span->flags & SPAN_GOES_ON && span->start_ns <= start_ns);
}

void wait_finder_add(struct wait_finder *finder, const struct trace *trace, u64 start_ns,
		     struct waits *waits)
{
	struct cpu_history *history = &finder->history;
	bool is_last;

	if (!finder->started)
		history->idle_from_ns = finder->knows_outsiders ? start_ns : U64_MAX;
	finder->started = true;
	finder->waits = waits;
	memset(finder->bars, 0, sizeof(finder->bars));
	resume_runs(finder);
	set_bars(finder);

	cpu_history_add_samples(history, trace);
	is_last = add_spans(finder, trace->spans.at, trace->spans.len, start_ns);
	put_threads_away(finder);
	if (is_last)
		forget_exited(finder);
	if (trace->dropped)
		vec_for_each(span, &trace->spans)
			history->idle_from_ns = MAX(history->idle_from_ns, span->end_ns);

	waits_keep_longest(waits, finder->room);
	vec_for_each(wait, &waits->longest) {
		if (wait->span.flags & UNEXPLAINED &&
		    (finder->wanted || is_worth_explaining(&wait->span, start_ns)))
			cpu_history_explain(history, wait);
		wait->span.flags &= ~UNEXPLAINED;
	}
	cpu_history_trim(history, finder->history_len);
}

void wait_finder_renumber(struct wait_finder *finder, struct dict_copier *copier)
{
	forget_exited(finder);
	vec_for_each(run, &finder->open_runs)
		run->task = dict_copy(copier, DICT_TASK, run->task);
	cpu_history_renumber(&finder->history, copier);
}
