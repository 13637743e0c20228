// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/units.h"
#include "profile/thread_snapshot.h"
#include "resolve/resolver_state.h"
#include "resolve/stacks.h"
#include "resolve/thread_stacks.h"

#define PAUSE_US 2000

void thread_stacks_free(struct thread_stacks *stacks)
{
	stacks->resolver->holds_stacks = false;
	backlog_free(&stacks->waiting);
	vec_free(&stacks->ids);
}

bool thread_stacks_are_full(const struct thread_stacks *stacks)
{
	return dict_memory_bytes(stacks->dict) > stacks->max_dict_bytes;
}

bool thread_stacks_have_room(const struct thread_stacks *stacks)
{
	return stacks->waiting.bytes < stacks->resolver->config.tables.memory_bytes;
}

/* In the resolver's dictionary. Returns ID_NONE if it has to wait. */
static u32 walk(struct resolver *resolver, const struct fieldprof_sample *record,
		struct sections *sections)
{
	struct frame_interner *interner = &resolver->interner;
	struct dict *dict = &resolver->dict;
	u32 stack;

	if (!sections->scheduling)
		return stack_of_sample(interner, record, sections, false);
	if (record->ip)
		return wait_stack(&resolver->wait_stacks, interner, record, sections, false);
	sections->kernel = NULL;
	stack = stack_of_sample(interner, record, sections, false);
	if (!stack)
		return ID_NONE;
	return dict_add_stack(dict, dict_stack(dict, stack).caller,
			      dict_add_named_frame(dict, dict_add_binary(dict, "[kernel]", ""),
						   NO_KERNEL_FRAMES_NAME));
}

/* Returns false if it has to wait for the interner's @pending. */
static bool resolve(struct thread_stacks *stacks, u32 number, const struct fieldprof_task *task,
		    const struct fieldprof_sample *record, enum wait_limit wait_limit)
{
	struct resolver *resolver = stacks->resolver;
	struct sections sections;
	struct dict_copier copier;
	u32 stack;

	if (thread_stacks_are_full(stacks) || !sections_find(&sections, record) ||
	    (sections.scheduling && !sections.kernel && !sections.stack))
		return true;
	resolver->has_work = true;
	resolver->interner.task = task;
	resolver->interner.wait_limit = wait_limit;
	stack = walk(resolver, record, &sections);
	resolver->interner.wait_limit = WAITS_FOR_ALL;
	if (!stack)
		return false;
	dict_copier_init(&copier, stacks->dict, &resolver->dict);
	*vec_reach(&stacks->ids, number) = dict_copy(&copier, DICT_STACK, stack);
	dict_copier_free(&copier);
	return true;
}

void thread_stacks_add(struct thread_stacks *stacks, u32 number, const struct fieldprof_task *task,
		       struct fieldprof_sample *record)
{
	struct resolver *resolver = stacks->resolver;
	struct waiting_sample *waiting;

	/* Where the kernel is not sampled, its symbols have not been read. */
	if (!resolver->config.kernel && record->context != FIELDPROF_CONTEXT_USER)
		record->ip = 0;
	frame_interner_begin_batch(&resolver->interner);
	if (resolve(stacks, number, task, record,
		    thread_stacks_have_room(stacks) ? WAITS_FOR_ALL : WAITS_FOR_NOTHING))
		return;
	waiting = backlog_add(&stacks->waiting, record);
	waiting->pending = resolver->interner.pending;
	waiting->task = *task;
	waiting->task_id = number;
	resolver->holds_stacks = true;
}

static bool retry(void *context, struct waiting_sample *waiting)
{
	struct thread_stacks *stacks = context;

	if (*waiting->pending)
		return false;
	if (resolve(stacks, waiting->task_id, &waiting->task, &waiting->sample, WAITS_FOR_ALL))
		return true;
	waiting->pending = stacks->resolver->interner.pending;
	return false;
}

bool thread_stacks_retry(struct thread_stacks *stacks)
{
	backlog_retry(&stacks->waiting, retry, stacks);
	stacks->resolver->holds_stacks = stacks->waiting.samples.len;
	return stacks->resolver->holds_stacks;
}

bool thread_stacks_hurry(struct thread_stacks *stacks)
{
	struct resolver *resolver = stacks->resolver;
	u64 due_ns;

	resolver->ignores_budget = true;
	resolver_work(resolver, true);
	resolver->ignores_budget = false;
	due_ns = resolver->due_ns;
	if (!thread_stacks_retry(stacks))
		return false;
	/* All that is left is to ask again for a file. */
	if (due_ns != U64_MAX && due_ns > clock_ns(CLOCK_MONOTONIC))
		usleep(PAUSE_US);
	return true;
}

void thread_stacks_settle(struct thread_stacks *stacks)
{
	vec_for_each(waiting, &stacks->waiting.samples)
		resolve(stacks, (*waiting)->task_id, &(*waiting)->task, &(*waiting)->sample,
			WAITS_FOR_NOTHING);
}

const struct fieldprof_sample *resolver_last_sample(struct resolver *resolver, int cpu,
						    const struct fieldprof_sample *record,
						    const struct fieldprof_task **task)
{
	struct cpu_tasks *of_cpu = &resolver->cpus.at[cpu];
	struct sections sections;

	*task = &of_cpu->current.task;
	if (resolver->config.stacks)
		record = stack_prefix_follow(resolver->prefixes.at[cpu], record, resolver->whole);
	if (!record || !sections_find(&sections, record) || sections.scheduling)
		return NULL;
	return sections.changes ? stack_changes_follow(&of_cpu->kept_stack, record, &sections) :
				  record;
}
