/* SPDX-License-Identifier: GPL-2.0 */
/*
 * walk_state.h: the per-CPU state of the walk of a user stack, its cache of unwind rules, and its
 * reads of the stack. walk_fast.h and walk_slow.h share these.
 *
 * Context: as for stack_copy.h.
 */
#ifndef FIELDPROF_WALK_STATE_H
#define FIELDPROF_WALK_STATE_H

#include "ring.h"
#include "stack_prefix.h"

#define RULE_CACHE_BITS 11

/* For a return address. No file's ID is given to other code, so an entry never goes stale. */
struct cached_rule {
	u64 frame;
	struct fieldprof_rule rule;
} __aligned(32);

typedef unsigned long unwind_word;

struct unwind_memory {
	/* NULL in the fast walk, where a word that reads as 0 counts as unreadable. */
	struct walker_cpu *cpu;
	unsigned long code_mask;
	bool is_32bit;
	bool has_fp2;
	bool has_back_chain;
};

/* Reads a word of the stack, even one that is 0 or whose page would fault. */
bool walk_read_slow(struct walker_cpu *cpu, unsigned long address, unsigned long *word,
		    bool is_32bit);

static __always_inline bool unwind_read(struct unwind_memory *memory, unsigned long address,
					unsigned long *word)
{
	if (memory->cpu)
		return walk_read_slow(memory->cpu, address, word, memory->is_32bit);
	*word = arch_read_user(address, memory->is_32bit);
	return *word;
}

#include "fieldprof_unwind.h"

/* Guarded by the claim on that CPU's ring. */
struct walker_cpu {
	struct code_map map;
	/* Of the walk that is under way. */
	const struct pt_regs *regs;
	struct unwind_cursor cursor;
	u64 *at; /* where its next frame goes */
	u64 *limit;
	u64 stop; /* the frame at which it ended */
	unsigned long doubtful_link; /* for a struct fieldprof_link, or 0 */
	u64 lacking; /* the frame whose table the last step has missed, or 0 */
	bool sp_is_low; /* as in struct fieldprof_stack */
	bool stack_faults;
	unsigned long stack_page_at; /* or 0 */
	struct stack_page stack_page;

	struct wait_memo *memo; /* NULL unless switches have stacks */
	struct stack_prefix prefix;
	struct cached_rule rules[1 << RULE_CACHE_BITS];
	struct code_program programs[]; /* the map's */
};

/* Only records of scheduling have no period. */
static __always_inline bool is_switch(const struct fieldprof_sample *sample)
{
	return !sample->period;
}

static __always_inline struct unwind_memory memory_of(struct walker_cpu *cpu, bool is_32bit)
{
	return (struct unwind_memory){ cpu, ARCH_CODE_ADDRESS_MASK & ~(unsigned long)is_32bit,
				       is_32bit, is_32bit, ARCH_HAS_BACK_CHAIN };
}

static __always_inline struct cached_rule *cached_rule_of(struct walker_cpu *cpu, u64 frame)
{
	return &cpu->rules[hash_32(frame, RULE_CACHE_BITS)];
}

/* Member by member, or the compiler would keep a local one in memory. */
static __always_inline void copy_cursor(struct unwind_cursor *to, const struct unwind_cursor *from)
{
	to->pc = from->pc;
	to->sp = from->sp;
	to->lr = from->lr;
	to->fp.value = from->fp.value;
	to->fp.saved_at = from->fp.saved_at;
	to->fp2.value = from->fp2.value;
	to->fp2.saved_at = from->fp2.saved_at;
	to->interrupted = from->interrupted;
}

/* Returns the record's new size. */
static __always_inline u32 close_frames(struct fieldprof_sample *sample,
					struct fieldprof_frames *frames, const u64 *end_of_frames,
					enum fieldprof_walk_end end)
{
	frames->section.kind = FIELDPROF_SECTION_USER_FRAMES;
	frames->section.bytes = (void *)end_of_frames - (void *)frames;
	frames->end = end;
	frames->is_prefix = false;
	frames->shared = 0;
	if (sample->context == FIELDPROF_CONTEXT_USER)
		sample->ip = frames->at[0];
	return (void *)end_of_frames - (void *)sample;
}

/* Fills in @cached for a return address. Returns false if its table is missing, or no call is there. */
bool walk_cache_rule(struct cached_rule *cached, const struct code_range *range, u64 frame);

#endif
