// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/mem.h"
#include "fieldprof_netlink.h"
#include "resolve/stack_changes.h"

#define HEAD_WORDS (FIELDPROF_MAX_MESSAGE_BYTES / 4 / sizeof(u64))
#define STACK_WORDS (FIELDPROF_KEPT_STACK_BYTES / sizeof(u64))

/* The rest of a sample is put just before the stack, which so needs no copying. */
struct kept_stack {
	u64 words[HEAD_WORDS + STACK_WORDS];
};

const struct fieldprof_sample *stack_changes_follow(struct kept_stack **kept,
						    const struct fieldprof_sample *sample,
						    struct sections *sections)
{
	const struct fieldprof_changes *changes = sections->changes;
	const u16 *places = (const u16 *)(changes->words + changes->count);
	size_t head_bytes = (const u8 *)changes - (const u8 *)sample;
	struct fieldprof_sample *whole;
	u64 *stack;

	*kept = *kept ?: mem_new(struct kept_stack);
	stack = (*kept)->words + HEAD_WORDS;
	if (sections->stack) {
		if (head_bytes < changes->stack_bytes)
			return NULL;
		memcpy(stack, (const u8 *)changes - changes->stack_bytes, changes->stack_bytes);
		return sample;
	}
	if (head_bytes > HEAD_WORDS * sizeof(u64))
		return NULL;
	for (u32 i = 0; i < changes->count; i++)
		stack[places[i] % STACK_WORDS] = changes->words[i];
	whole = memcpy((u8 *)stack - head_bytes, sample, head_bytes);
	whole->size = head_bytes + changes->stack_bytes;
	return sections_find(sections, whole) ? whole : NULL;
}
