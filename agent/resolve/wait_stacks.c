// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "resolve/wait_stacks.h"

#define SET_BITS 6
#define WAYS 2
#define MAX_KEY_WORDS 62

struct known_stack {
	u32 id;
	u32 key_bytes;
	u64 ip;
	u64 key[MAX_KEY_WORDS]; /* the sections of kernel and user frames */
};

struct wait_stacks {
	u64 kernel_changed_ns;
	unsigned int nr_added;
	struct known_stack sets[1 << SET_BITS][WAYS];
};

void wait_stacks_forget(struct wait_stacks **cache)
{
	free(*cache);
	*cache = NULL;
}

/* These would end every stack, and be all that a flat report shows. A name may have a suffix. */
static bool is_of_scheduler(const struct dict *dict, u32 id)
{
	static const char *const functions[] = {
		"schedule",
		"__schedule",
		"preempt_schedule_common",
		"prepare_task_switch",
		"context_switch",
		"finish_task_switch",
		"__switch_to",
		"cpu_switch_to",
		"preempt_schedule",
		"preempt_schedule_irq",
		"preempt_schedule_notrace",
		"schedule_rtlock",
	};
	struct frame frame = dict_frame(dict, id);
	const char *name = dict_string(dict, frame.name);
	size_t len = strcspn(name, ".#");

	if (frame.kind != FRAME_NAMED)
		return false;
	array_for_each(function, functions)
		if (!strncmp(name, *function, len) && !(*function)[len])
			return true;
	return false;
}

static u32 without_scheduler(const struct dict *dict, u32 id)
{
	for (;;) {
		struct stack stack = dict_stack(dict, id);

		if (!stack.caller || dict_is_mark(dict, dict_stack(dict, stack.caller).frame) ||
		    !is_of_scheduler(dict, stack.frame))
			return id;
		id = stack.caller;
	}
}

/* 0 unless the sample ends in kernel frames and whole user frames, which then say all. */
static size_t key_bytes(const struct fieldprof_sample *sample, const struct sections *sections)
{
	const struct fieldprof_frames *kernel = sections->kernel, *user = sections->user;
	size_t bytes;

	if (!kernel || !user || user->end != FIELDPROF_WALK_WHOLE || user->is_prefix ||
	    sections->link || sections->stack ||
	    (const u8 *)kernel + kernel->section.bytes != (const u8 *)user)
		return 0;
	bytes = kernel->section.bytes + user->section.bytes;
	return bytes <= MAX_KEY_WORDS * sizeof(u64) ? bytes : 0;
}

/* What lies at an address of generated code depends on the process and the time. */
static bool is_all_in_files(const struct fieldprof_frames *user)
{
	for (size_t i = 0; i < frames_count(user); i++)
		if (!(user->at[i] & FIELDPROF_FRAME_IN_FILE))
			return false;
	return true;
}

static inline u32 set_of(const __u64 *key, size_t bytes)
{
	u32 sum = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < bytes / sizeof(*key); i++)
		sum += (u32)key[i];
	return sum * ID_TABLE_MULTIPLIER >> (32 - SET_BITS);
}

u32 wait_stack_known(const struct wait_stacks *cache, const struct frame_interner *interner,
		     const struct fieldprof_sample *sample, const void *sections, size_t bytes)
{
	const struct known_stack *set;

	if (!cache || cache->kernel_changed_ns != interner->kernel_changed_ns ||
	    sample->time_ns < interner->kernel_changed_ns || bytes > sizeof(set->key))
		return ID_NONE;
	set = cache->sets[set_of(sections, bytes)];
	for (const struct known_stack *known = set; known < set + WAYS; known++)
		if (known->key_bytes == bytes && known->ip == sample->ip &&
		    !memcmp(known->key, sections, bytes))
			return known->id;
	return ID_NONE;
}

static void remember(struct wait_stacks **cache, const struct frame_interner *interner,
		     const struct fieldprof_sample *sample, const void *key, size_t bytes, u32 id)
{
	struct known_stack *known;

	if (!*cache || (*cache)->kernel_changed_ns != interner->kernel_changed_ns) {
		wait_stacks_forget(cache);
		*cache = mem_new(struct wait_stacks);
		(*cache)->kernel_changed_ns = interner->kernel_changed_ns;
	}
	known = &(*cache)->sets[set_of(key, bytes)][(*cache)->nr_added++ % WAYS];
	known->id = id;
	known->key_bytes = bytes;
	known->ip = sample->ip;
	memcpy(known->key, key, bytes);
}

u32 wait_stack(struct wait_stacks **cache, struct frame_interner *interner,
	       const struct fieldprof_sample *sample, const struct sections *sections, bool is_own)
{
	size_t bytes = key_bytes(sample, sections);
	u32 id;

	frame_interner_begin_kernel(interner, sample->time_ns);
	id = bytes ? wait_stack_known(*cache, interner, sample, sections->kernel, bytes) : ID_NONE;
	if (id)
		return id;
	id = stack_of_sample(interner, sample, sections, is_own);
	/* Its kernel frames could not be read, so the innermost stands for nothing. */
	if (!sample->ip)
		return dict_stack(interner->dict, id).caller ?: id;
	id = without_scheduler(interner->dict, id);
	if (id && bytes && sample->time_ns >= interner->kernel_changed_ns &&
	    interner->wait_limit != WAITS_FOR_NOTHING && is_all_in_files(sections->user))
		remember(cache, interner, sample, sections->kernel, bytes, id);
	return id;
}
