// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "base/units.h"
#include "record/thread_states.h"

/* A thread that sleeps 2^10 times as long as it runs is dormant. It is judged on its last seconds. */
#define DORMANT_SHIFT 10
#define RECENT_NS (8 * NS_PER_S)
/* So long may a new thread sleep before it has done anything. */
#define YOUTH_NS NS_PER_S
/* A stack is asked for again after 1, 4, 16, 64 and 256 seconds, by when its tables are made. */
#define MAX_SEARCHES 5

enum phase {
	PHASE_ABSENT, /* it has ended, or is not followed */
	PHASE_UNSEEN, /* only its wake-up is known */
	PHASE_RUNNING,
	PHASE_WAITING,
};

struct thread {
	u32 key;
	u32 nr_switches;
	u32 task;
	u32 stack;
	u32 waker;
	u16 cpu;
	u8 phase;
	u8 context; /* this and most others hold while it waits */
	u8 flags;
	u8 nr_searches;
	bool is_doubted;
	bool is_spared;
	u64 left_ns;
	u64 woken_ns; /* 0 until that is known */
	u64 delay_ns;
	u64 recent_run_ns;
	u64 recent_sleep_ns;
};

#define for_each_thread(thread, states)                                        \
	for (struct thread *thread = (void *)(states)->threads.entries;        \
	     (states)->threads.len &&                                          \
	     thread != id_table_at(&(states)->threads, (states)->threads.len); \
	     thread++)

void thread_states_init(struct thread_states *states)
{
	id_table_init(&states->threads, sizeof(u32), sizeof(struct thread));
}

void thread_states_free(struct thread_states *states)
{
	id_table_free(&states->threads);
	vec_free(&states->running);
}

static void drop_absent(struct thread_states *states)
{
	struct id_table kept;

	id_table_init(&kept, sizeof(u32), sizeof(struct thread));
	for_each_thread(thread, states)
		if (thread->phase != PHASE_ABSENT)
			*(struct thread *)id_table_entry(&kept, &thread->key) = *thread;
	id_table_free(&states->threads);
	states->threads = kept;
	states->nr_absent = 0;
}

static struct thread *find_thread(const struct thread_states *states, u32 key)
{
	u32 number = id_table_find(&states->threads, &key);

	return number == ID_TABLE_ABSENT ? NULL : id_table_at(&states->threads, number);
}

/* Returns NULL if there is no room. */
static inline struct thread *get_thread(struct thread_states *states, u32 key)
{
	struct id_table *threads = &states->threads;
	struct thread *thread;
	u32 number;

	if (threads->len == THREAD_STATES_MAX && states->nr_absent >= THREAD_STATES_MAX / 16)
		drop_absent(states);
	if (threads->len == THREAD_STATES_MAX) {
		thread = find_thread(states, key);
		states->untracked += !thread;
		return thread;
	}
	number = id_table_add_inline(threads, &key, sizeof(key), sizeof(*thread));
	return (struct thread *)threads->entries + number;
}

static void forget(struct thread_states *states, struct thread *thread)
{
	*thread = (struct thread){ .key = thread->key };
	states->nr_absent++;
}

/* Returns the span to be filled in; or NULL if none of it lies in this window. */
static inline struct span *add_span(struct thread_states *states, u64 start_ns, u64 end_ns)
{
	struct trace *trace = states->trace;
	struct span *span;

	if (end_ns <= start_ns || end_ns <= states->window_start_ns)
		return NULL;
	if (trace->spans.len == trace->spans.cap)
		vec_reserve(&trace->spans, 2 * trace->spans.len + 1);
	span = &trace->spans.at[trace->spans.len++];
	span->start_ns = start_ns + states->clock_offset_ns;
	span->end_ns = end_ns + states->clock_offset_ns;
	return span;
}

static inline void add_run(struct thread_states *states, u32 cpu, u32 task, u64 start_ns,
			   u64 end_ns, u8 flags)
{
	struct span *span = add_span(states, MAX(start_ns, states->began_ns), end_ns);

	if (!span)
		return;
	span->task = task;
	span->stack = span->waker = ID_NONE;
	span->cpu = cpu;
	span->context = CONTEXT_USER;
	span->flags = flags | (start_ns < states->began_ns ? SPAN_BEGAN_EARLIER : 0);
}

static bool is_dormant(const struct thread_states *states, const struct thread *thread, u64 ns)
{
	return (!thread->is_spared &&
		thread->recent_run_ns < (thread->recent_sleep_ns + ns) >> DORMANT_SHIFT) ||
	       dict_task(states->dict, thread->task).pid == states->own_pid;
}

/* Adds the thread's wait up to @end_ns. */
static inline void add_wait(struct thread_states *states, const struct thread *thread, u64 end_ns,
			    u8 flags)
{
	struct span *span = add_span(states, thread->left_ns, end_ns);

	if (!span)
		return;
	span->task = thread->task;
	span->stack = thread->stack;
	span->waker = thread->waker;
	span->cpu = thread->cpu;
	span->context = thread->context;
	span->flags = thread->flags | flags;
	if (thread->context == CONTEXT_SLEEP && states->tells_dormant &&
	    is_dormant(states, thread, end_ns - thread->left_ns))
		span->context = CONTEXT_DORMANT;
}

/* Ends its block. What an earlier window has counted as blocked stays so. */
static inline void wake(struct thread_states *states, struct thread *thread, u64 time_ns)
{
	time_ns = MAX(time_ns, MAX(thread->left_ns, states->window_start_ns + 1));
	add_wait(states, thread, time_ns, 0);
	thread->recent_sleep_ns += time_ns - thread->left_ns;
	while (thread->recent_sleep_ns + thread->recent_run_ns > RECENT_NS) {
		thread->recent_sleep_ns /= 2;
		thread->recent_run_ns /= 2;
	}
	thread->context = CONTEXT_WOKEN;
	thread->left_ns = time_ns;
	thread->woken_ns = 0;
	thread->waker = ID_NONE;
	thread->flags = 0;
}

/* Whether none of the thread's records has been lost since it left, as far as the source tells. */
static inline bool follows_on(const struct thread *thread, const struct fieldprof_switch *what)
{
	return !what->nr_switches || !thread->nr_switches ||
	       what->nr_switches - (what->kind == FIELDPROF_SWITCH_OUT) == thread->nr_switches;
}

/* When the thread was put on a run queue, by the kernel's own account. */
static inline u64 queued_ns(const struct thread *thread, const struct fieldprof_switch *what)
{
	u64 delay_ns = what->delay_ns - MIN(thread->delay_ns, what->delay_ns);

	return what->since_ns - MIN(delay_ns, what->since_ns);
}

static u32 stand_in_stack(const struct thread_states *states, const char *name)
{
	struct dict *dict = states->dict;

	if (!states->has_stacks)
		return ID_NONE;
	return dict_add_stack(dict, ID_NONE,
			      dict_add_named_frame(dict, dict_add_binary(dict, name, ""), name));
}

static bool is_kernel_thread(const struct dict *dict, u32 task)
{
	return text_starts_with(dict_string(dict, dict_task(dict, task).ancestry), "kthreadd");
}

/* A thread is runnable from its birth. */
static void add_first_wait(struct thread_states *states, struct thread *thread, u32 cpu,
			   const struct resolved_switch *record)
{
	const struct fieldprof_switch *what = &record->what;

	if (what->nr_switches != (what->kind == FIELDPROF_SWITCH_OUT))
		return;
	thread->left_ns = MAX(thread->woken_ns ?: queued_ns(thread, what), states->began_ns);
	thread->recent_run_ns = YOUTH_NS >> DORMANT_SHIFT;
	thread->is_spared = states->spares_newcomers &&
			    !is_kernel_thread(states->dict, record->task);
	thread->task = record->task;
	thread->cpu = cpu;
	thread->context = CONTEXT_WOKEN;
	thread->waker = ID_NONE;
	thread->stack = stand_in_stack(states, NEW_THREAD_NAME);
	add_wait(states, thread, what->since_ns, 0);
}

/* The record says since when the thread has had @cpu. */
static inline void arrive(struct thread_states *states, struct thread *thread, u32 cpu,
			  const struct resolved_switch *record)
{
	const struct fieldprof_switch *what = &record->what;

	if (thread->phase < PHASE_RUNNING) {
		add_first_wait(states, thread, cpu, record);
	} else if (thread->phase == PHASE_WAITING && follows_on(thread, what) &&
		   what->since_ns > states->window_start_ns) {
		thread->cpu = cpu;
		/* A later wake-up is of its next sleep, and came before it could leave. */
		if (thread->woken_ns > what->since_ns)
			thread->woken_ns = thread->waker = 0;
		if (!context_is_runnable(thread->context))
			wake(states, thread, thread->woken_ns ?: queued_ns(thread, what));
		add_wait(states, thread, what->since_ns, 0);
	}
	thread->phase = PHASE_RUNNING;
	thread->is_doubted = false;
}

static inline void leave(struct thread_states *states, struct thread *thread, u32 cpu,
			 const struct resolved_switch *record)
{
	static const u8 contexts[FIELDPROF_THREAD_STATES] = {
		[FIELDPROF_THREAD_RUNNABLE] = CONTEXT_PREEMPTED,
		[FIELDPROF_THREAD_SLEEPING] = CONTEXT_SLEEP,
		[FIELDPROF_THREAD_LOCKED_OUT] = CONTEXT_LOCK,
		[FIELDPROF_THREAD_UNINTERRUPTIBLE] = CONTEXT_UNINTERRUPTIBLE,
		[FIELDPROF_THREAD_IDLE] = CONTEXT_DORMANT,
	};
	const struct fieldprof_switch *what = &record->what;

	if (what->state == FIELDPROF_THREAD_DEAD || what->flags & FIELDPROF_SWITCH_OUTSIDE) {
		forget(states, thread);
		return;
	}
	thread->nr_switches = what->nr_switches;
	thread->task = record->task;
	thread->stack = record->stack ?: stand_in_stack(states, NO_STACK_NAME);
	thread->waker = ID_NONE;
	thread->cpu = cpu;
	thread->phase = PHASE_WAITING;
	thread->context = contexts[what->state];
	if (thread->context == CONTEXT_DORMANT && !states->tells_dormant)
		thread->context = CONTEXT_SLEEP;
	thread->flags = thread->nr_searches = 0;
	thread->left_ns = MAX(record->time_ns, states->began_ns);
	thread->woken_ns = 0;
	thread->delay_ns = what->delay_ns;
}

static inline u8 run_flags(const struct fieldprof_switch *what)
{
	return what->flags & FIELDPROF_SWITCH_OUTSIDE ? SPAN_OUTSIDE : 0;
}

/* Of a record that says who has had a CPU. Returns NULL for a thread that is not followed. */
static inline struct thread *take_arrival(struct thread_states *states, u32 cpu,
					  const struct resolved_switch *record)
{
	bool is_outside = record->what.flags & FIELDPROF_SWITCH_OUTSIDE;
	struct thread *thread = is_outside ? find_thread(states, record->what.thread) :
					     get_thread(states, record->what.thread);

	if (!thread || (is_outside && thread->phase == PHASE_ABSENT))
		return NULL;
	if (!is_outside || thread->phase == PHASE_WAITING)
		arrive(states, thread, cpu, record);
	return thread;
}

/* By its last switch, a thread may have lost its process, its ancestors and its IDs. */
static u32 task_at_exit(const struct dict *dict, u32 earlier, u32 last)
{
	struct task task = dict_task(dict, last);
	bool is_bare = task.process == task.comm || !task.tid;

	return earlier && is_bare && dict_task(dict, earlier).comm == task.comm &&
			       dict_task(dict, earlier).process != task.process ?
		       earlier :
		       last;
}

/* Takes the start of a thread's turn on @cpu, and its end if @is_over. */
static NOINLINE void take_turn(struct thread_states *states, u32 cpu,
			       const struct resolved_switch *record, bool is_over)
{
	const struct fieldprof_switch *what = &record->what;
	struct thread *thread = take_arrival(states, cpu, record);
	u32 task = record->task;

	if (!is_over)
		return;
	if (what->state == FIELDPROF_THREAD_DEAD && thread)
		task = task_at_exit(states->dict, thread->task, task);
	add_run(states, cpu, task, what->since_ns, record->time_ns, run_flags(what));
	if (!thread)
		return;
	thread->recent_run_ns += MIN(record->time_ns - what->since_ns, RECENT_NS);
	leave(states, thread, cpu, record);
}

static NOINLINE void take_wake(struct thread_states *states, const struct resolved_switch *record)
{
	struct thread *thread = get_thread(states, record->what.thread);

	if (!thread || thread->phase == PHASE_RUNNING || thread->woken_ns ||
	    (thread->phase == PHASE_WAITING && context_is_runnable(thread->context)))
		return;
	thread->phase = MAX(thread->phase, PHASE_UNSEEN);
	thread->woken_ns = record->time_ns;
	thread->waker = record->task;
}

/* Whether it was cut short for want of something that may have come since. */
static bool may_improve(const struct dict *dict, u32 stack)
{
	for (; stack; stack = dict_stack(dict, stack).caller) {
		struct frame frame = dict_frame(dict, dict_stack(dict, stack).frame);
		const char *reason = dict_string(dict, frame.name);

		if (frame.kind == FRAME_TRUNCATED &&
		    (!strcmp(reason, "table") || !strcmp(reason, "copy") ||
		     !strcmp(reason, "time") || !strcmp(reason, "mapping")))
			return true;
	}
	return false;
}

static NOINLINE void take_found(struct thread_states *states, u32 cpu,
				const struct resolved_switch *record)
{
	struct thread *thread = get_thread(states, record->what.thread);
	bool is_first_window = states->window_start_ns == states->began_ns;
	bool is_new;

	if (!thread)
		return;
	thread->is_doubted = false;
	if (thread->phase == PHASE_WAITING && follows_on(thread, &record->what)) {
		if (may_improve(states->dict, thread->stack) && record->stack &&
		    !may_improve(states->dict, record->stack))
			thread->stack = record->stack;
		return;
	}
	is_new = thread->phase < PHASE_RUNNING;
	leave(states, thread, cpu, record);
	thread->flags = SPAN_BEGAN_EARLIER;
	if (is_new && is_first_window)
		thread->left_ns = states->began_ns;
}

void thread_states_take(struct thread_states *states, u32 cpu, const struct resolved_switch *record)
{
	if (!record->what.thread)
		return;
	if (record->what.kind == FIELDPROF_SWITCH_OUT)
		take_turn(states, cpu, record, true);
	else if (record->what.kind == FIELDPROF_SWITCH_WAKE)
		take_wake(states, record);
	else if (record->what.kind == FIELDPROF_SWITCH_FOUND)
		take_found(states, cpu, record);
}

void thread_states_look_ahead(struct thread_states *states, u32 cpu,
			      const struct resolved_switch *record, u64 time_ns)
{
	const struct fieldprof_switch *what = &record->what;
	bool is_turn = what->kind == FIELDPROF_SWITCH_OUT || what->kind == FIELDPROF_SWITCH_RUNNING;
	struct thread *thread;

	if (!what->thread)
		return;
	if (is_turn && what->since_ns < time_ns) {
		take_turn(states, cpu, record, false);
		*vec_reach(&states->running, cpu) = (struct span){ what->since_ns, time_ns,
								   record->task,
								   .flags = run_flags(what) };
	} else if (what->kind == FIELDPROF_SWITCH_QUEUED || (is_turn && what->delay_ns)) {
		thread = find_thread(states, what->thread);
		if (thread && thread->phase == PHASE_WAITING && follows_on(thread, what) &&
		    !context_is_runnable(thread->context) && !thread->woken_ns &&
		    queued_ns(thread, what) < time_ns)
			thread->woken_ns = MAX(queued_ns(thread, what), 1);
	}
}

void thread_states_cut(struct thread_states *states, u64 time_ns, bool ends_window)
{
	for (u32 cpu = 0; ends_window && cpu < states->running.len; cpu++) {
		const struct span *run = &states->running.at[cpu];

		add_run(states, cpu, run->task, run->start_ns, run->end_ns,
			run->flags | SPAN_GOES_ON);
	}
	states->running.len = 0;
	if (!ends_window)
		return;
	for_each_thread(thread, states) {
		if (thread->phase != PHASE_WAITING)
			continue;
		if (thread->woken_ns)
			wake(states, thread, thread->woken_ns);
		add_wait(states, thread, time_ns, SPAN_GOES_ON);
	}
	if (states->nr_absent > states->threads.len / 2)
		drop_absent(states);
}

static void list_thread(const struct thread_states *states, const struct thread *thread,
			u32_vec *tids)
{
	u32 tid = dict_task(states->dict, thread->task).tid;

	if (tid)
		vec_push(tids, tid);
}

void thread_states_list_truncated(struct thread_states *states, u64 now_ns, u32_vec *tids)
{
	for_each_thread(thread, states) {
		if (thread->phase != PHASE_WAITING || thread->nr_searches == MAX_SEARCHES ||
		    now_ns < thread->left_ns + (NS_PER_S << 2 * thread->nr_searches))
			continue;
		if (!may_improve(states->dict, thread->stack)) {
			thread->nr_searches = MAX_SEARCHES;
			continue;
		}
		thread->nr_searches++;
		list_thread(states, thread, tids);
	}
}

void thread_states_doubt(struct thread_states *states, u32_vec *tids)
{
	for_each_thread(thread, states) {
		thread->is_doubted = thread->phase != PHASE_ABSENT;
		if (thread->phase >= PHASE_RUNNING)
			list_thread(states, thread, tids);
	}
}

void thread_states_forget_doubted(struct thread_states *states)
{
	for_each_thread(thread, states)
		if (thread->is_doubted)
			forget(states, thread);
}

void thread_states_renumber(struct thread_states *states, struct dict_copier *copier)
{
	for_each_thread(thread, states) {
		thread->task = dict_copy(copier, DICT_TASK, thread->task);
		thread->stack = dict_copy(copier, DICT_STACK, thread->stack);
		thread->waker = dict_copy(copier, DICT_TASK, thread->waker);
	}
}
