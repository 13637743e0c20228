/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * An unwind table: how to get from any address in one part of a file to its caller.
 *
 * The agent makes tables, and both it and the module walk stacks by them. Addresses are offsets in
 * the file, so one table serves every process. Values are in the byte order of the machine that
 * runs the file. A table is this header, followed by:
 *
 *	__u32 entries[nr_entries];
 *	struct fieldprof_rule rules[nr_rules];
 *	__u8 returns[(FIELDPROF_PART_BYTES >> return_shift) / 8], cut short at @nr_return_bytes;
 */
#ifndef FIELDPROF_TABLE_H
#define FIELDPROF_TABLE_H

#include <linux/types.h>

/* Part N of a file is the offsets from N << FIELDPROF_PART_BITS on. */
#define FIELDPROF_PART_BITS 18
#define FIELDPROF_PART_BYTES (1U << FIELDPROF_PART_BITS)
#define FIELDPROF_MAX_PARTS 2048
/*
 * PowerPC's BSS PLT is code that the loader writes behind a writable segment. This many bytes after
 * that segment count as more of the file, even past its end.
 */
#define FIELDPROF_BSS_PLT_BYTES (128U << 10)
#define FIELDPROF_BLOCK_BITS 8
#define FIELDPROF_BLOCKS (FIELDPROF_PART_BYTES >> FIELDPROF_BLOCK_BITS)

/*
 * An entry is an offset in the part, a flag and the number of a rule, which holds up to the next
 * entry's offset. The first is at 0, and the offsets ascend.
 */
#define FIELDPROF_ENTRY_SHIFT (32 - FIELDPROF_PART_BITS)
#define FIELDPROF_ENTRY_STARTS_FUNCTION (1U << (FIELDPROF_ENTRY_SHIFT - 1))
#define FIELDPROF_ENTRY_RULE (FIELDPROF_ENTRY_STARTS_FUNCTION - 1)
#define FIELDPROF_MAX_ENTRIES 65535
#define FIELDPROF_MAX_RULES 4096

enum fieldprof_register {
	FIELDPROF_SP,
	FIELDPROF_FP, /* x29; rbp; r7 on 32-bit ARM; r12 on PowerPC */
	FIELDPROF_FP2, /* r11 on 32-bit ARM; r0 on PowerPC; rbx */
	FIELDPROF_LR, /* has a value only where the code was interrupted */
	FIELDPROF_REGISTERS
};

enum fieldprof_rule_kind {
	FIELDPROF_RULE_NONE, /* the stack is truncated here */
	FIELDPROF_RULE_OUTERMOST, /* a program's or a thread's entry */
	FIELDPROF_RULE_CALLED,
	/*
	 * The trampoline that ends a signal. @cfa is the slot of the interrupted stack pointer, and
	 * all slots count from the present one.
	 */
	FIELDPROF_RULE_SIGNAL,
	/*
	 * Called, but the code has moved sp and keeps the old one elsewhere. The CFA is @lr plus the
	 * word at @base + @cfa, with @cfa_is_saved; or else plus the sample's register number @base,
	 * which holds only as long as sp is still the sample's.
	 */
	FIELDPROF_RULE_ANCHORED,
	/*
	 * There is no frame, and the return address is the sample's anchor number @base: see struct
	 * fieldprof_stack. On PowerPC, for longjmp() on its target's stack, it is that xor r0.
	 */
	FIELDPROF_RULE_MASKED,
	/* No call is here. What returns to this address is a coroutine's entry, and is outermost. */
	FIELDPROF_RULE_COROUTINE,
	/*
	 * A function that a signal's handler has made interrupted code seem to call, as Go's does. That
	 * code's stack pointer is sp + @cfa, and the slots @pc and @lr count from sp. @base is no anchor.
	 */
	FIELDPROF_RULE_INJECTED,
	/*
	 * clone(), before parent and child part. The CFA is sp + @cfa in the parent, where
	 * the sample's anchor number @base is not 0.
	 */
	FIELDPROF_RULE_CLONING,
	/*
	 * Within a conditional epilogue of 32-bit ARM. If the sample's flags meet @condition, the CFA
	 * is sp + @lr, and the slots below sp have been popped. Otherwise it is sp + @cfa.
	 */
	FIELDPROF_RULE_CONDITIONAL,
};

#define FIELDPROF_ARM_FLAGS_ANCHOR 15 /* the CPSR, in place of pc */
#define FIELDPROF_FIRST_POWERPC_ANCHOR 16

/* A slot is an even offset from the CFA, where the caller's value is saved, or one of these. */
#define FIELDPROF_SLOT_SAME 1 /* the return address is then in the link register */
#define FIELDPROF_SLOT_LOST 3
#define FIELDPROF_SLOT_IN_FP 5 /* these two only for a return address, on PowerPC */
#define FIELDPROF_SLOT_IN_FP2 7

/* The CFA is the caller's stack pointer. */
struct fieldprof_rule {
	__u8 kind;
	__u8 base; /* the CFA is this register, which is not the link register, plus @cfa... */
	__u8 cfa_is_saved; /* ...or the word at that address, as with PowerPC's back chain */
	__u8 condition; /* an ARM condition code */
	__s32 cfa;
	__s32 pc;
	__s32 fp;
	__s16 fp2;
	__s16 lr; /* a slot for a signal alone */
};

struct fieldprof_table {
	/* The executable segment that this part has most of, as offsets in the file. */
	__u32 code_start;
	__u32 code_end;
	__u32 nr_entries;
	__u32 nr_rules;
	__u32 nr_return_bytes;
	__u32 return_shift; /* instructions begin at multiples of 1 << this: 0, 1 or 2 */
	/* The entry that holds at the start of each block; then the last entry, twice. */
	__u16 blocks[FIELDPROF_BLOCKS + 2];
	__u32 entries[];
};

#define FIELDPROF_MAX_TABLE_BYTES                                                 \
	(sizeof(struct fieldprof_table) + FIELDPROF_MAX_ENTRIES * sizeof(__u32) + \
	 FIELDPROF_MAX_RULES * sizeof(struct fieldprof_rule) + FIELDPROF_PART_BYTES / 8)

/* How many parts of a file can have code. */
static inline __u32 fieldprof_count_parts(__u64 file_bytes)
{
	__u64 last = (file_bytes + FIELDPROF_BSS_PLT_BYTES) >> FIELDPROF_PART_BITS;

	return last < FIELDPROF_MAX_PARTS ? last + 1 : FIELDPROF_MAX_PARTS;
}

static inline const struct fieldprof_rule *fieldprof_table_rules(
	const struct fieldprof_table *table)
{
	return (const struct fieldprof_rule *)(table->entries + table->nr_entries);
}

static inline const __u8 *fieldprof_table_returns(const struct fieldprof_table *table)
{
	return (const __u8 *)(fieldprof_table_rules(table) + table->nr_rules);
}

static inline __u32 fieldprof_table_bytes(const struct fieldprof_table *table)
{
	return fieldprof_table_returns(table) + table->nr_return_bytes - (const __u8 *)table;
}

/*
 * Whether the @size bytes at @table are safe to search: nothing is then read outside them, and a search
 * takes nine steps at most.
 */
static inline int fieldprof_table_is_sound(const struct fieldprof_table *table, __u32 size)
{
	__u32 i, before = 0;

	if (size < sizeof(*table) || table->nr_entries - 1 >= FIELDPROF_MAX_ENTRIES ||
	    table->nr_rules - 1 >= FIELDPROF_MAX_RULES || table->return_shift > 2 ||
	    table->nr_return_bytes > FIELDPROF_PART_BYTES / 8 ||
	    table->code_start > table->code_end || fieldprof_table_bytes(table) != size)
		return 0;
	for (i = 0; i <= FIELDPROF_BLOCKS; before = table->blocks[i++])
		if (table->blocks[i] - before > 1U << FIELDPROF_BLOCK_BITS)
			return 0;
	return before < table->nr_entries;
}

/*
 * The entry for code that was interrupted before the instruction at @offset in the file. For a
 * return address, ask for the last byte of its call. Where instructions are aligned that offset is
 * odd, so it can have an entry of its own, as the byte before a signal's trampoline has.
 *
 * The overflow handler runs this, so it is no bsearch(). That would compare each entry and the next
 * through a call, which makes a sample of sqlite3 with its stack about 5% slower on arm64. Even
 * inlined, a step takes up to 13 instructions there in place of 10.
 */
static inline const __u32 *fieldprof_table_entry(const struct fieldprof_table *table, __u32 offset)
{
	const __u32 block = offset % FIELDPROF_PART_BYTES >> FIELDPROF_BLOCK_BITS;
	__u32 low = table->blocks[block], high = table->blocks[block + 1];
	__u32 key = offset << FIELDPROF_ENTRY_SHIFT | ((1U << FIELDPROF_ENTRY_SHIFT) - 1);

	while (low < high) {
		__u32 middle = (low + high + 1) / 2;

		if (table->entries[middle] <= key)
			low = middle;
		else
			high = middle - 1;
	}
	return table->entries + low;
}

/* The first rule is FIELDPROF_RULE_NONE. */
static inline const struct fieldprof_rule *fieldprof_table_rule(const struct fieldprof_table *table,
								__u32 offset)
{
	__u32 rule = *fieldprof_table_entry(table, offset) & FIELDPROF_ENTRY_RULE;

	return fieldprof_table_rules(table) + (rule < table->nr_rules ? rule : 0);
}

/* Whether the byte at @offset is the last of a call, or the last before a signal's trampoline. */
static inline int fieldprof_table_ends_call(const struct fieldprof_table *table, __u32 offset)
{
	__u32 bit = offset % FIELDPROF_PART_BYTES >> table->return_shift;

	return bit / 8 < table->nr_return_bytes &&
	       fieldprof_table_returns(table)[bit / 8] >> bit % 8 & 1;
}

#endif
