// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "support/records.h"

struct fieldprof_sample *sample_begin(enum fieldprof_context context, u64 ip)
{
	static _Alignas(u64) u8 room[1 << 16];
	struct fieldprof_sample *sample = (void *)room;

	*sample = (struct fieldprof_sample){
		.size = sizeof(*sample), .context = context, .period = SAMPLE_PERIOD, .ip = ip
	};
	return sample;
}

void *sample_add_section(struct fieldprof_sample *sample, u16 kind, size_t bytes)
{
	struct fieldprof_section *section = memset((u8 *)sample + sample->size, 0, bytes);

	*section = (struct fieldprof_section){ kind, bytes };
	sample->size += bytes;
	return section;
}

struct fieldprof_task *sample_add_task(struct fieldprof_sample *sample, u32 pid, const char *comm)
{
	struct fieldprof_task *task =
		sample_add_section(sample, FIELDPROF_SECTION_TASK, sizeof(*task));

	task->pid = task->tid = pid;
	memcpy(task->comm, comm, strnlen(comm, sizeof(task->comm)));
	memcpy(task->process, task->comm, sizeof(task->process));
	return task;
}

void sample_add_frames(struct fieldprof_sample *sample, u16 kind, enum fieldprof_walk_end end,
		       const u64 *frames, size_t count)
{
	struct fieldprof_frames *section =
		sample_add_section(sample, kind, sizeof(*section) + count * sizeof(*frames));

	section->end = end;
	memcpy(section->at, frames, count * sizeof(*frames));
}

struct fieldprof_stack *sample_add_stack(struct fieldprof_sample *sample, u8 word_bytes, u64 pc,
					 u64 sp, u16 data_bytes)
{
	struct fieldprof_stack *stack =
		sample_add_section(sample, FIELDPROF_SECTION_STACK, sizeof(*stack) + data_bytes);

	stack->data_bytes = data_bytes;
	stack->word_bytes = word_bytes;
	stack->interrupted = true;
	stack->pc = pc;
	stack->registers[FIELDPROF_SP] = sp;
	return stack;
}

struct fieldprof_mappings *sample_add_mappings(struct fieldprof_sample *sample, bool is_complete,
					       const struct fieldprof_mapping *all, size_t count)
{
	struct fieldprof_mappings *mappings = sample_add_section(
		sample, FIELDPROF_SECTION_MAPPINGS, sizeof(*mappings) + count * sizeof(*all));

	mappings->is_complete = is_complete;
	memcpy(mappings->at, all, count * sizeof(*all));
	return mappings;
}

void stack_set_word(struct fieldprof_stack *stack, u32 index, u64 word)
{
	u32 narrow = word;

	memcpy(stack->data + (size_t)index * stack->word_bytes,
	       stack->word_bytes == sizeof(word) ? (void *)&word : &narrow, stack->word_bytes);
}
