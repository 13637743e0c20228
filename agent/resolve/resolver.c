// SPDX-License-Identifier: GPL-2.0
/* The half of resolve/resolver.h that takes samples. */
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "profile/window.h"
#include "resolve/resolver_state.h"
#include "resolve/stacks.h"

/* Copying so many stacks costs about as much as making a few tables. */
#define WORTHWHILE_SAMPLES 1500

_Static_assert((int)CONTEXT_USER == FIELDPROF_CONTEXT_USER &&
		       (int)CONTEXT_KERNEL == FIELDPROF_CONTEXT_KERNEL &&
		       (int)CONTEXT_SOFTIRQ == FIELDPROF_CONTEXT_SOFTIRQ &&
		       (int)CONTEXT_HARDIRQ == FIELDPROF_CONTEXT_HARDIRQ &&
		       (int)CONTEXT_IDLE == FIELDPROF_CONTEXT_IDLE,
	       "a sample's context is stored as it comes");

static void start_dict(struct resolver *resolver)
{
	struct dict *dict = &resolver->dict;

	dict_init(dict);
	id_table_preallocate(&dict->tables[DICT_FRAME], resolver->config.usual_stacks);
	id_table_preallocate(&dict->tables[DICT_STACK], resolver->config.usual_stacks);
	resolver->context_tasks[CONTEXT_SOFTIRQ] =
		dict_add_task(dict, "[softirq]", "[softirq]", 0, 0);
	resolver->context_tasks[CONTEXT_HARDIRQ] =
		dict_add_task(dict, "[hardirq]", "[hardirq]", 0, 0);
	resolver->context_tasks[CONTEXT_IDLE] = dict_add_task(dict, "[idle]", "[idle]", 0, 0);
}

struct resolver *resolver_new(const struct resolver_config *config)
{
	struct resolver *resolver = mem_new(struct resolver);
	struct table_store_config tables = {
		.folder = config->tables.folder,
		.folder_bytes = config->tables.folder_bytes,
		.memory_bytes = config->tables.memory_bytes,
	};

	resolver->config = *config;
	resolver->files = files_new(config->stacks ? &tables : NULL);
	resolver->tables = files_tables(resolver->files);
	resolver->own_pid = config->stacks ? (u32)getpid() : U32_MAX;
	resolver->due_ns = U64_MAX;
	start_dict(resolver);
	task_interner_init(&resolver->tasks, &resolver->dict, config->omits_task_ids);
	resolver->interner.dict = &resolver->dict;
	resolver->interner.files = resolver->files;
	resolver->interner.kernel = config->kernel;
	resolver->interner.omits_offsets = config->omits_kernel_offsets;
	frame_interner_init(&resolver->interner);
	cpu_budget_init(&resolver->budget, clock_ns(CLOCK_MONOTONIC),
			clock_ns(CLOCK_PROCESS_CPUTIME_ID));
	return resolver;
}

/* Forgets what the records of each CPU build on. */
static void forget_cpus(struct resolver *resolver)
{
	vec_for_each(cpu, &resolver->cpus) {
		free(cpu->waits);
		free(cpu->kept_stack);
	}
	vec_free(&resolver->cpus);
	vec_for_each(prefix, &resolver->prefixes)
		free(*prefix);
	vec_free(&resolver->prefixes);
}

void resolver_free(struct resolver *resolver)
{
	if (!resolver)
		return;
	priority_set(&resolver->priority, false);
	backlog_free(&resolver->backlog);
	frame_interner_free(&resolver->interner);
	task_interner_free(&resolver->tasks);
	files_free(resolver->files);
	dict_free(&resolver->dict);
	forget_cpus(resolver);
	wait_stacks_forget(&resolver->wait_stacks);
	free(resolver);
}

void resolver_set_source(struct resolver *resolver, struct source *source, unsigned int nr_events)
{
	resolver->nr_events = nr_events;
	forget_cpus(resolver);
	wait_stacks_forget(&resolver->wait_stacks);
	files_set_source(resolver->files, source);
	if (resolver->config.preloads)
		files_start_preloading(resolver->files);
	resolver->has_work |= files_are_pending(resolver->files);
	frame_interner_forget(&resolver->interner);
}

struct dict *resolver_dict(struct resolver *resolver)
{
	return &resolver->dict;
}

/* A source describes a task once, so the tasks that records may still refer to have to stay. */
static void carry_tasks_over(struct resolver *resolver, const struct dict *old)
{
	struct dict_copier copier;

	dict_copier_init(&copier, &resolver->dict, old);
	vec_for_each(cpu, &resolver->cpus) {
		cpu->current.id = dict_copy(&copier, DICT_TASK, cpu->current.id);
		task_slots_copy(&cpu->slots, &copier);
	}
	vec_for_each(waiting, &resolver->backlog.samples)
		(*waiting)->task_id = dict_copy(&copier, DICT_TASK, (*waiting)->task_id);
	dict_copier_free(&copier);
	task_interner_forget(&resolver->tasks);
}

void resolver_renew_dict(struct resolver *resolver)
{
	struct dict old = resolver->dict;

	id_table_free(&old.tables[DICT_FRAME]);
	id_table_free(&old.tables[DICT_STACK]);
	start_dict(resolver);
	carry_tasks_over(resolver, &old);
	dict_free(&old);
	vec_for_each(prefix, &resolver->prefixes)
		if (*prefix)
			(*prefix)->nr_stacks = 0;
	vec_for_each(cpu, &resolver->cpus)
		wait_slots_forget_stacks(cpu->waits);
	wait_stacks_forget(&resolver->wait_stacks);
	frame_interner_forget(&resolver->interner);
}

static inline u32 task_of(const struct resolver *resolver, const struct cpu_task *task, u8 context)
{
	return resolver->context_tasks[context] ?: task->id;
}

void resolver_empty_batch(struct resolver *resolver)
{
	struct sample_sink *sink = resolver->config.sink;

	if (resolver->nr_resolved)
		sink->take(sink, resolver->resolved, resolver->nr_resolved);
	resolver->nr_resolved = 0;
}

/* Member by member: for an initializer, 32-bit ARM would clear a copy and then move that. */
static inline void fill_resolved(struct resolved_sample *out, const struct fieldprof_sample *sample,
				 int cpu, u32 task, u32 stack)
{
	out->time_ns = sample->time_ns;
	out->period = sample->period;
	out->task = task;
	out->stack = stack;
	out->cpu = cpu;
	out->event = sample->event;
	out->context = sample->context;
}

static void add_to_batch(struct resolver *resolver, const struct resolved_sample *resolved)
{
	resolver->resolved[resolver->nr_resolved++] = *resolved;
	if (resolver->nr_resolved == SINK_BATCH)
		resolver_empty_batch(resolver);
}

static void hand_over(struct resolver *resolver, struct resolved_sample *resolved,
		      const struct sections *sections)
{
	const struct fieldprof_counts *counts = sections->counts;
	const __u64 *growth;

	if (!counts) {
		for (u32 i = 0; i <= (sections->repeats ? sections->repeats->count : 0); i++)
			add_to_batch(resolver, resolved);
		return;
	}
	growth = counts->growth;
	resolved->period = 0;
	for (u32 events = counts->events; events; events &= events - 1) {
		resolved->event = __builtin_ctz(events);
		resolved->count = *growth++;
		add_to_batch(resolver, resolved);
	}
}

static bool resolve_switch(struct resolver *resolver, int cpu, struct cpu_task *task,
			   const struct fieldprof_sample *sample, const struct sections *sections)
{
	struct resolved_switch resolved = { sample->time_ns, *sections->scheduling, ID_NONE,
					    ID_NONE };

	if (sections->kernel || sections->user || sections->stack) {
		resolved.stack = wait_stack(&resolver->wait_stacks, &resolver->interner, sample,
					    sections, task->task.pid == resolver->own_pid);
		if (!resolved.stack)
			return false;
	}
	if (resolved.what.kind != FIELDPROF_SWITCH_QUEUED)
		resolved.task = task_of(resolver, task, sample->context);
	resolver->config.sink->take_switch(resolver->config.sink, cpu, &resolved);
	return true;
}

static bool resolve_sample(struct resolver *resolver, int cpu, struct cpu_task *task,
			   const struct fieldprof_sample *sample, const struct sections *sections)
{
	u32 stack = stack_of_sample(&resolver->interner, sample, sections,
				    task->task.pid == resolver->own_pid);
	struct resolved_sample resolved = {};

	if (!stack)
		return false;
	fill_resolved(&resolved, sample, cpu, task_of(resolver, task, sample->context), stack);
	hand_over(resolver, &resolved, sections);
	return true;
}

/* Returns false if it has to wait for the interner's @pending. */
static bool resolve(struct resolver *resolver, int cpu, struct cpu_task *task,
		    const struct fieldprof_sample *sample, const struct sections *sections,
		    enum wait_limit wait_limit)
{
	struct frame_interner *interner = &resolver->interner;
	bool is_done;

	interner->task = &task->task;
	interner->wait_limit = wait_limit;
	is_done = sections->scheduling ? resolve_switch(resolver, cpu, task, sample, sections) :
					 resolve_sample(resolver, cpu, task, sample, sections);
	interner->wait_limit = WAITS_FOR_ALL;
	return is_done;
}

/* A name comes within moments, so there is always some room for samples that lack only that. */
static enum wait_limit present_wait_limit(const struct resolver *resolver)
{
	size_t bytes = resolver->backlog.bytes, limit = resolver->config.tables.memory_bytes;

	if (bytes <= limit)
		return WAITS_FOR_ALL;
	return bytes <= limit + limit / 4 ? WAITS_FOR_NAMES : WAITS_FOR_NOTHING;
}

/*
 * The module's copy may lack part of the stack, or the mappings that a step out of generated code
 * needs.
 */
static bool may_be_cut(const struct sections *sections)
{
	const struct fieldprof_mappings *mappings = sections->mappings;

	for (size_t i = 0; sections->user && i < mappings_count(mappings); i++)
		if (!(mappings->at[i].frame & FIELDPROF_FRAME_IN_FILE))
			return true;
	return sections->stack && sections->stack->whole_bytes > sections->stack->data_bytes;
}

static void add_to_backlog(struct resolver *resolver, int cpu, const struct cpu_task *task,
			   const struct fieldprof_sample *sample, const struct sections *sections)
{
	struct backlog *backlog = &resolver->backlog;
	struct waiting_sample *waiting = backlog_add(backlog, sample);

	waiting->pending = resolver->interner.pending;
	waiting->cpu = cpu;
	waiting->is_cut = may_be_cut(sections);
	waiting->task = task->task;
	waiting->task_id = task->id;
	resolver->nr_cut += waiting->is_cut;
	if (backlog->samples.len >= WORTHWHILE_SAMPLES ||
	    backlog->bytes > resolver->config.tables.memory_bytes / 4 * 3)
		resolver->is_hurrying = true;
}

static void want_all_tables(struct files *files, u64 frame)
{
	if (frame & FIELDPROF_FRAME_IN_FILE)
		files_want_all_tables(files, files_find(files, fieldprof_frame_file(frame)));
}

/*
 * Code whose stacks fit in no copy, as Go's and Rust's often do, loses some at each table it lacks.
 */
static void note_large_stack(struct resolver *resolver, const struct sections *sections)
{
	const struct fieldprof_frames *user = sections->user;
	bool was_large = resolver->last_was_large;

	if (resolver->config.tables.pace != TABLES_WHEN_WORTHWHILE || !user ||
	    user->end != FIELDPROF_WALK_GOES_ON)
		return;
	/* One now and then is not worth hurrying for. Two in a row are likely to be many. */
	resolver->last_was_large = sections->stack->whole_bytes > FIELDPROF_MAX_STACK_BYTES;
	if (!resolver->last_was_large || (!was_large && !has_many_cut_stacks(resolver)))
		return;
	want_all_tables(resolver->files, user->at[frames_count(user) - 1]);
	for (size_t i = 0; i < mappings_count(sections->mappings); i++)
		want_all_tables(resolver->files, sections->mappings->at[i].frame);
}

static bool fits_events(const struct resolver *resolver, const struct fieldprof_sample *sample,
			const struct sections *sections)
{
	if (sample->event == resolver->nr_events || sections->scheduling)
		return sample->event == resolver->nr_events && sections->scheduling &&
		       resolver->config.sink->take_switch;
	return sections->counts ? !((u64)sections->counts->events >> resolver->nr_events) :
				  sample->period;
}

static NOINLINE bool add_any(struct resolver *resolver, int cpu, struct cpu_task *task,
			     const struct fieldprof_sample *sample)
{
	struct sections sections;
	struct cpu_task found;

	if (resolver->config.stacks)
		sample = stack_prefix_follow(resolver->prefixes.at[cpu], sample, resolver->whole);
	if (!sample || !sections_find(&sections, sample) ||
	    !fits_events(resolver, sample, &sections))
		return false;
	if (sections.wait)
		sample = wait_slots_follow(&resolver->cpus.at[cpu].waits, sample, &sections);
	else if (sections.changes)
		sample =
			stack_changes_follow(&resolver->cpus.at[cpu].kept_stack, sample, &sections);
	if (!sample)
		return false;
	if (sections.scheduling && sections.scheduling->kind == FIELDPROF_SWITCH_FOUND) {
		if (!sections.task)
			return false;
		task = &found;
	}
	if (sections.task) {
		task->task = *sections.task;
		task->id = task_interner_add(&resolver->tasks, &resolver->cpus.at[cpu].slots,
					     &sections);
	}
	if (!resolve(resolver, cpu, task, sample, &sections, present_wait_limit(resolver))) {
		add_to_backlog(resolver, cpu, task, sample, &sections);
		resolver->has_work = true;
	}
	if (sections.stack) {
		note_large_stack(resolver, &sections);
		resolver->has_work = true;
	}
	return true;
}

static inline bool has_whole_stack(const struct fieldprof_sample *sample, size_t room)
{
	const struct fieldprof_frames *frames = (const void *)(sample + 1);
	size_t frames_bytes = sample->size - sizeof(*sample) - sizeof(*frames);

	return sample->size <= room && frames_bytes <= FIELDPROF_MAX_USER_FRAMES * sizeof(u64) &&
	       !(frames_bytes % sizeof(u64)) &&
	       frames->section.kind == FIELDPROF_SECTION_USER_FRAMES &&
	       frames->section.bytes == sizeof(*frames) + frames_bytes &&
	       frames->end == FIELDPROF_WALK_WHOLE && !frames->is_prefix;
}

/*
 * Nearly every sample is of the same task's user code as the last, with no section or with a whole
 * stack. Takes those from @at on while the batch has room, and returns where it has stopped.
 */
static ALWAYS_INLINE const u8 *add_usual(struct resolver *resolver, int cpu, u32 task, const u8 *at,
					 const u8 *end, bool stacks)
{
	struct resolved_sample *out = resolver->resolved + resolver->nr_resolved;
	const unsigned int nr_events = resolver->nr_events;
	struct stack_prefix *prefix = stacks ? resolver->prefixes.at[cpu] : NULL;
	struct frame_interner *interner = &resolver->interner;

	for (end -= sizeof(struct fieldprof_sample);
	     at <= end && out < resolver->resolved + SINK_BATCH; out++) {
		const struct fieldprof_sample *sample = (const void *)at;
		const struct fieldprof_frames *frames = (const void *)(sample + 1);
		u32 stack;

		if (sample->context != FIELDPROF_CONTEXT_USER || !sample->period ||
		    sample->event >= nr_events ||
		    (stacks ? !has_whole_stack(sample, end - at + sizeof(*sample)) :
			      sample->size != sizeof(*sample)))
			break;
		if (stacks && frames->shared > prefix->nr_stacks &&
		    !stack_prefix_resolve(prefix, interner, frames->shared))
			break;
		stack = stacks ? stack_of_frames(interner, prefix->stacks[frames->shared],
						 frames->at, frames_count(frames)) :
				 frame_interner_user_call(interner, ID_NONE, sample->ip);
		if (!stack)
			break;
		fill_resolved(out, sample, cpu, task, stack);
		at += stacks ? sample->size : sizeof(*sample);
	}
	resolver->nr_resolved = out - resolver->resolved;
	return at;
}

static bool is_sound(const struct resolver *resolver, const u8 *at, const u8 *end)
{
	const struct fieldprof_sample *sample = (const void *)at;

	return (size_t)(end - at) >= sizeof(*sample) && sample->size >= sizeof(*sample) &&
	       sample->size <= end - at && !(sample->size % sizeof(u64)) &&
	       sample->event <= resolver->nr_events && sample->context <= CONTEXT_IDLE;
}

size_t resolver_add(struct resolver *resolver, int cpu, const void *records, size_t len)
{
	const u8 *at = records, *end = at + len;
	struct cpu_task *task;
	size_t count = 0;

	if (cpu < 0 || cpu >= CPUSET_MAX)
		return 0;
	task = &vec_reach(&resolver->cpus, cpu)->current;
	if (resolver->config.stacks && !*vec_reach(&resolver->prefixes, cpu))
		resolver->prefixes.at[cpu] = mem_new(struct stack_prefix);
	resolver->interner.task = &task->task;
	frame_interner_begin_batch(&resolver->interner);
	while (is_sound(resolver, at, end) && add_any(resolver, cpu, task, (const void *)at)) {
		size_t before = resolver->nr_resolved;

		count += ((const struct fieldprof_sample *)at)->event < resolver->nr_events;
		at += ((const struct fieldprof_sample *)at)->size;
		if (resolver->config.sink->take_switch)
			at = resolver_add_usual_switches(resolver, cpu, at, end);
		if (task->id && (size_t)(end - at) >= sizeof(struct fieldprof_sample))
			at = resolver->config.stacks ?
				     add_usual(resolver, cpu, task->id, at, end, true) :
				     add_usual(resolver, cpu, task->id, at, end, false);
		count += resolver->nr_resolved - before;
		if (resolver->nr_resolved == SINK_BATCH)
			resolver_empty_batch(resolver);
	}
	resolver_empty_batch(resolver);
	return count;
}

static bool resolve_waiting(struct resolver *resolver, struct waiting_sample *waiting,
			    enum wait_limit wait_limit)
{
	struct cpu_task task = { waiting->task, waiting->task_id };
	struct sections sections;

	sections_find(&sections, &waiting->sample);
	return resolve(resolver, waiting->cpu, &task, &waiting->sample, &sections, wait_limit);
}

static bool retry(void *context, struct waiting_sample *waiting)
{
	struct resolver *resolver = context;

	if (!*waiting->pending) {
		if (resolve_waiting(resolver, waiting,
				    MIN(present_wait_limit(resolver), WAITS_FOR_NAMES)))
			return true;
		waiting->pending = resolver->interner.pending;
	}
	resolver->nr_cut += waiting->is_cut;
	return false;
}

void resolver_retry_backlog(struct resolver *resolver)
{
	resolver->nr_cut = 0;
	backlog_retry(&resolver->backlog, retry, resolver);
}

static bool give_up_table(void *context, struct waiting_sample *waiting)
{
	struct resolver *resolver = context;

	if (resolve_waiting(resolver, waiting, WAITS_FOR_NAMES))
		return true;
	waiting->pending = resolver->interner.pending;
	return false;
}

void resolver_give_up_tables(struct resolver *resolver)
{
	backlog_retry(&resolver->backlog, give_up_table, resolver);
	resolver->nr_cut = 0;
	resolver_empty_batch(resolver);
}

static bool give_up(void *context, struct waiting_sample *waiting)
{
	return resolve_waiting(context, waiting, WAITS_FOR_NOTHING);
}

void resolver_give_up(struct resolver *resolver)
{
	cpu_budget_end_grant(&resolver->budget);
	resolver->has_work |= resolver->backlog.samples.len > 0;
	backlog_retry(&resolver->backlog, give_up, resolver);
	resolver->nr_cut = 0;
	resolver_empty_batch(resolver);
}

u64 resolver_earliest_waiting_ns(const struct resolver *resolver)
{
	u64 time_ns = U64_MAX;

	vec_for_each(waiting, &resolver->backlog.samples)
		time_ns = MIN(time_ns, (*waiting)->sample.time_ns);
	return time_ns;
}

void resolver_check_modules(struct resolver *resolver)
{
	frame_interner_glance_at_modules(&resolver->interner);
}
