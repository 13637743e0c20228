// SPDX-License-Identifier: GPL-2.0
#include "arch/user_stack.h"
#include "wait_memo.h"

#define WAYS 4
#define SET_BITS ilog2(FIELDPROF_WAIT_SLOTS / WAYS)
/* Learning takes a second walk, which a place that never comes again would not repay. */
#define MISSES_PER_LESSON 8
/* Only programs of the kernel's word size are remembered. */
#define IS_32BIT (!IS_ENABLED(CONFIG_64BIT))

typedef unsigned long unwind_word;

struct unwind_memory {
	struct wait_slot *slot; /* notes each read */
	unsigned long code_mask;
	bool is_32bit;
	bool has_fp2;
	bool has_back_chain;
	bool has_failed;
};

static noinline unsigned long note_word(struct wait_slot *slot, unsigned long address)
{
	if (slot->words_end == slot->words + ARRAY_SIZE(slot->words))
		return 0;
	*slot->words_end = (struct stack_word){ address, arch_read_user(address, IS_32BIT) };
	return slot->words_end++->value;
}

static __always_inline bool unwind_read(struct unwind_memory *memory, unsigned long address,
					unsigned long *word)
{
	*word = note_word(memory->slot, address);
	memory->has_failed |= !*word;
	return *word;
}

#include "fieldprof_unwind.h"

static __always_inline struct wait_slot *set_of(struct wait_memo *memo, unsigned long pc,
						unsigned long sp)
{
	return memo->slots + hash_32(pc ^ sp, SET_BITS) * WAYS;
}

static __always_inline unsigned int nr_frames(const struct fieldprof_frames *frames)
{
	return (frames->section.bytes - sizeof(*frames)) / sizeof(*frames->at);
}

static __always_inline bool slot_holds(struct wait_slot *slot, struct code_map *map,
				       const struct fieldprof_frames *kernel)
{
	const struct stack_word *word;
	struct code_range *range;
	unsigned long i = slot->kernel[0];

	if (!slot->ranges_end || i != nr_frames(kernel))
		return false;
	for (word = slot->words; word < slot->words_end; word++)
		if (arch_read_user(word->address, IS_32BIT) != word->value)
			return false;
	for (; i; i--)
		if (slot->kernel[i] != (unsigned long)kernel->at[i - 1])
			return false;
	for (range = slot->ranges; range < slot->ranges_end; range++)
		if (!code_map_check_again(map, range))
			return false;
	return true;
}

static __always_inline void put_wait(struct fieldprof_wait *wait, unsigned int slot)
{
	*wait = (struct fieldprof_wait){ { FIELDPROF_SECTION_WAIT, sizeof(*wait) }, slot };
}

bool wait_memo_recall(struct wait_memo *memo, struct code_map *map, struct fieldprof_frames *kernel,
		      u32 bytes, struct pt_regs *regs)
{
	const unsigned long pc = instruction_pointer(regs), program = code_map_program();
	unsigned long values[FIELDPROF_REGISTERS];
	struct wait_slot *slot, *end;
	unsigned int access;

	if (arch_user_is_32bit(regs) != IS_32BIT || kernel->end != FIELDPROF_WALK_WHOLE ||
	    kernel->section.bytes != bytes)
		return false;
	arch_user_registers(regs, IS_32BIT, values);
	slot = set_of(memo, pc, values[FIELDPROF_SP]);
	pagefault_disable();
	access = arch_user_open();
	for (end = slot + WAYS; slot != end; slot++)
		if (slot->pc == pc && slot->sp == values[FIELDPROF_SP] &&
		    slot->lr == values[FIELDPROF_LR] && slot->program == program &&
		    (!slot->fp || slot->fp == values[FIELDPROF_FP]) &&
		    (!slot->fp2 || slot->fp2 == values[FIELDPROF_FP2]) &&
		    slot_holds(slot, map, kernel))
			break;
	arch_user_close(access);
	pagefault_enable();
	if (unlikely(slot == end))
		return false;
	put_wait((void *)kernel, slot - memo->slots);
	return true;
}

/* Returns the slot's copy of the range that holds @address, or NULL. */
static const struct code_range *note_range(struct wait_slot *slot, struct code_map *map,
					   unsigned long address)
{
	bool holds;
	const struct code_range *range = code_map_recall(map, address, &holds);
	struct code_range *copy;

	if (!holds)
		return NULL;
	for (copy = slot->ranges; copy < slot->ranges_end; copy++)
		if (copy->known_address == range->known_address)
			return copy;
	if (copy == slot->ranges + WAIT_MEMO_RANGES)
		return NULL;
	*slot->ranges_end++ = *range;
	return copy;
}

/* Fills in the user's part of @slot. Returns the end of the frames; or NULL unless all are calls. */
static u64 *walk_and_note(struct wait_slot *slot, struct code_map *map, const unsigned long *values,
			  u64 *at)
{
	struct unwind_memory memory = { slot, ARCH_CODE_ADDRESS_MASK & ~(unsigned long)IS_32BIT,
					IS_32BIT, IS_32BIT, ARCH_HAS_BACK_CHAIN };
	struct unwind_cursor cursor = {
		.pc = slot->pc & memory.code_mask,
		.sp = slot->sp,
		.lr = slot->lr,
		.fp.value = values[FIELDPROF_FP],
		.fp2.value = values[FIELDPROF_FP2],
		.interrupted = true,
	};
	const u64 *limit = at + FIELDPROF_MAX_WAIT_FRAMES;

	slot->fp = slot->fp2 = 0;
	slot->words_end = slot->words;
	slot->ranges_end = slot->ranges;
	while (at < limit) {
		const unsigned long address = cursor.pc - !cursor.interrupted;
		const struct code_range *range = note_range(slot, map, address);
		const struct fieldprof_table *table;
		const struct fieldprof_rule *rule;
		u64 frame;

		if (!range)
			break;
		frame = range->bias + address;
		table = unwind_tables_find(&range->file->tables, frame);
		if (!table || table == TABLE_WITHHELD ||
		    (!cursor.interrupted && !fieldprof_table_ends_call(table, frame)))
			break;
		rule = fieldprof_table_rule(table, frame);
		if (rule->kind == FIELDPROF_RULE_OUTERMOST) {
			*at = frame;
			return at + 1;
		}
		/* The other special slots take the return address from a frame pointer. */
		if (rule->kind != FIELDPROF_RULE_CALLED ||
		    (rule->pc & FIELDPROF_SLOT_SAME && rule->pc != FIELDPROF_SLOT_SAME))
			break;
		if (rule->base != FIELDPROF_SP) {
			const bool is_fp = rule->base == FIELDPROF_FP;
			const struct unwind_register base = is_fp ? cursor.fp : cursor.fp2;

			if (!base.saved_at && !base.value)
				break;
			if (!base.saved_at)
				*(is_fp ? &slot->fp : &slot->fp2) = base.value;
		}
		if (unwind_call(&memory, &cursor, rule) != FIELDPROF_WALK_GOES_ON ||
		    memory.has_failed)
			break;
		*at++ = frame;
	}
	return NULL;
}

/* A free one, or else any: taking them in turn would evict each before its wait comes round again. */
static struct wait_slot *choose_slot(struct wait_memo *memo, struct wait_slot *set)
{
	struct wait_slot *slot;

	for (slot = set; slot < set + WAYS; slot++)
		if (!slot->ranges_end)
			return slot;
	memo->seed = memo->seed * 1664525 + 1013904223;
	return set + (memo->seed >> 16) % WAYS;
}

u32 wait_memo_learn(struct wait_memo *memo, struct code_map *map, struct fieldprof_frames *kernel,
		    u32 bytes, struct pt_regs *regs)
{
	struct fieldprof_frames *user = (void *)kernel + kernel->section.bytes;
	unsigned long values[FIELDPROF_REGISTERS];
	struct wait_slot *slot;
	unsigned int access;
	int i, count;
	u64 *end;

	if (++memo->misses % MISSES_PER_LESSON || arch_user_is_32bit(regs) != IS_32BIT ||
	    kernel->end != FIELDPROF_WALK_WHOLE || nr_frames(kernel) > FIELDPROF_MAX_WAIT_FRAMES ||
	    kernel->section.bytes == bytes || user->section.kind != FIELDPROF_SECTION_USER_FRAMES ||
	    kernel->section.bytes + user->section.bytes != bytes ||
	    user->end != FIELDPROF_WALK_WHOLE)
		return bytes;
	count = nr_frames(user) + user->shared;
	if (count > FIELDPROF_MAX_WAIT_FRAMES || map->budget < count * COST_NOTED_FRAME)
		return bytes;

	arch_user_registers(regs, IS_32BIT, values);
	slot = choose_slot(memo, set_of(memo, instruction_pointer(regs), values[FIELDPROF_SP]));
	slot->pc = instruction_pointer(regs);
	slot->sp = values[FIELDPROF_SP];
	slot->lr = values[FIELDPROF_LR];
	slot->program = map->program;
	slot->kernel[0] = nr_frames(kernel);
	for (i = 0; i < slot->kernel[0]; i++)
		slot->kernel[1 + i] = kernel->at[i];

	pagefault_disable();
	access = arch_user_open();
	/* It writes the frames again, so that they are all there, and are those of the noted words. */
	end = walk_and_note(slot, map, values, user->at);
	arch_user_close(access);
	pagefault_enable();
	if (!end) {
		slot->ranges_end = NULL;
		return bytes;
	}
	user->section.bytes = (void *)end - (void *)user;
	user->shared = 0;
	put_wait((void *)end, slot - memo->slots);
	return (void *)end + sizeof(struct fieldprof_wait) - (void *)kernel;
}
