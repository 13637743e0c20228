// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "profile/dict.h"
#include "resolve/wait_slots.h"

static bool fill_slot(struct wait_slot *slot, const struct sections *sections)
{
	const struct fieldprof_frames *kernel = sections->kernel, *user = sections->user;
	size_t bytes = kernel->section.bytes + user->section.bytes;

	if (bytes > sizeof(slot->sections) ||
	    (const u8 *)kernel + kernel->section.bytes != (const u8 *)user)
		return false;
	slot->stack = ID_NONE;
	slot->bytes = bytes;
	memcpy(slot->sections, kernel, bytes);
	return true;
}

const struct fieldprof_sample *wait_slots_follow(struct wait_slots **slots,
						 const struct fieldprof_sample *sample,
						 struct sections *sections)
{
	size_t head_bytes = (const u8 *)sections->wait - (const u8 *)sample;
	struct fieldprof_sample *whole;
	struct wait_slot *slot;

	if (!sections->scheduling || !sections->kernel != !sections->user)
		return NULL;
	*slots = *slots ?: mem_new(struct wait_slots);
	slot = &(*slots)->at[sections->wait->slot];
	if (sections->kernel)
		return fill_slot(slot, sections) ? sample : NULL;
	if (!slot->bytes || head_bytes + slot->bytes > sizeof((*slots)->whole))
		return NULL;
	whole = memcpy((*slots)->whole, sample, head_bytes);
	memcpy((u8 *)whole + head_bytes, slot->sections, slot->bytes);
	whole->size = head_bytes + slot->bytes;
	return sections_find(sections, whole) ? whole : NULL;
}

void wait_slots_forget_stacks(struct wait_slots *slots)
{
	for (size_t i = 0; slots && i < FIELDPROF_WAIT_SLOTS; i++)
		slots->at[i].stack = ID_NONE;
}
