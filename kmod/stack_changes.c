// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "fieldprof_record.h"
#include "stack_changes.h"

#define MAX_CHANGES 32

u32 stack_changes_tell(u64 *kept, void *stack, u32 bytes)
{
	const u64 *word = stack, *const end = stack + bytes;
	struct fieldprof_changes *changes = stack;
	u16 places[MAX_CHANGES] = {};
	unsigned int count = 0, i;
	u64 *old = kept;

	for (; word < end; word++, old++) {
		if (likely(*word == *old))
			continue;
		if (count == MAX_CHANGES)
			break;
		*old = *word;
		places[count++] = old - kept;
	}
	if (word < end) {
		memcpy(old, word, (end - word) * sizeof(*word));
		changes = stack + bytes;
		count = 0;
	}

	*changes = (struct fieldprof_changes){
		{ FIELDPROF_SECTION_CHANGES, fieldprof_changes_bytes(count) }, count, bytes
	};
	for (i = 0; i < count; i++)
		changes->words[i] = kept[places[i]];
	memcpy(changes->words + count, places, round_up(count * sizeof(*places), sizeof(u64)));
	return (void *)changes + changes->section.bytes - stack;
}
