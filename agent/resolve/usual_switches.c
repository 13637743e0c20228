// SPDX-License-Identifier: GPL-2.0
/* The resolver's short way for a record of scheduling whose task and stack it has met before. */
#include "resolve/resolver_state.h"

struct switch_head {
	struct fieldprof_sample sample;
	struct fieldprof_switch what;
};

static inline bool is_usual(const struct resolver *resolver, const struct switch_head *head,
			    size_t room)
{
	const struct fieldprof_switch *what = &head->what;

	return head->sample.event == resolver->nr_events && head->sample.size >= sizeof(*head) &&
	       head->sample.size <= room && !(head->sample.size % sizeof(u64)) &&
	       head->sample.context <= CONTEXT_IDLE &&
	       what->section.kind == FIELDPROF_SECTION_SWITCH &&
	       what->section.bytes == sizeof(*what) && what->state < FIELDPROF_THREAD_STATES &&
	       (what->kind == FIELDPROF_SWITCH_OUT || what->kind == FIELDPROF_SWITCH_WAKE);
}

static inline bool is_known_task(const struct fieldprof_task *task, size_t room)
{
	return room >= sizeof(*task) && task->section.kind == FIELDPROF_SECTION_TASK &&
	       task->section.bytes == sizeof(*task) && task->form == FIELDPROF_TASK_KNOWN &&
	       task->slot < FIELDPROF_TASK_SLOTS;
}

static NOINLINE u32 find_slots_stack(const struct resolver *resolver, struct wait_slot *slot,
				     const struct fieldprof_sample *sample)
{
	slot->ip = sample->ip;
	slot->kernel_changed_ns = resolver->interner.kernel_changed_ns;
	slot->stack = wait_stack_known(resolver->wait_stacks, &resolver->interner, sample,
				       slot->sections, slot->bytes);
	return slot->stack;
}

/* Returns ID_NONE unless the stack in the @bytes at @sections has been met before. */
static inline u32 known_stack(const struct resolver *resolver, struct wait_slots *slots,
			      const struct fieldprof_sample *sample, const void *sections,
			      size_t bytes)
{
	const struct frame_interner *interner = &resolver->interner;
	const struct fieldprof_wait *wait = sections;
	struct wait_slot *slot;

	if (bytes != sizeof(*wait) || wait->section.kind != FIELDPROF_SECTION_WAIT)
		return wait_stack_known(resolver->wait_stacks, interner, sample, sections, bytes);
	if (!slots || wait->section.bytes != bytes || wait->slot >= FIELDPROF_WAIT_SLOTS ||
	    sample->time_ns < interner->kernel_changed_ns)
		return ID_NONE;
	slot = &slots->at[wait->slot];
	if (!slot->stack || slot->ip != sample->ip ||
	    slot->kernel_changed_ns != interner->kernel_changed_ns)
		return find_slots_stack(resolver, slot, sample);
	return slot->stack;
}

const u8 *resolver_add_usual_switches(struct resolver *resolver, int cpu, const u8 *at,
				      const u8 *end)
{
	struct cpu_tasks *tasks = &resolver->cpus.at[cpu];
	struct sample_sink *sink = resolver->config.sink;
	const struct fieldprof_task *last_named = NULL;
	u32 task = tasks->current.id;

	/* For news of the kernel's modules, which would void the stacks. */
	frame_interner_begin_kernel(&resolver->interner, resolver->interner.time_ns);
	while ((size_t)(end - at) >= sizeof(struct switch_head) &&
	       is_usual(resolver, (const void *)at, end - at)) {
		const struct switch_head *head = (const void *)at;
		const struct fieldprof_task *named = (const void *)(head + 1);
		size_t bytes = head->sample.size - sizeof(*head);
		bool is_named = is_known_task(named, bytes);
		struct resolved_switch resolved;

		bytes -= is_named * sizeof(*named);
		resolved.stack = bytes ? known_stack(resolver, tasks->waits, &head->sample,
						     named + is_named, bytes) :
					 ID_NONE;
		if (bytes && !resolved.stack)
			break;
		if (is_named) {
			last_named = named;
			task = tasks->slots.tasks[named->slot];
		}
		resolved.time_ns = head->sample.time_ns;
		resolved.what = head->what;
		resolved.task = resolver->context_tasks[head->sample.context] ?: task;
		sink->take_switch(sink, cpu, &resolved);
		at += head->sample.size;
	}
	if (last_named)
		tasks->current = (struct cpu_task){ *last_named, task };
	return at;
}
