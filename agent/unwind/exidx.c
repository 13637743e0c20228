// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/arm_insn.h"
#include "unwind/exidx.h"

#define ENTRY_BYTES 8
#define CANNOT_UNWIND 1
#define COMPACT 0x80000000U
#define FINISH 0xb0
#define MAX_FRAME_BYTES (1 << 28)

struct program {
	u8 bytes[3 + 7 * 4];
	u32 len;
	u32 next;
};

/* Until the end, slots count from the base register, as the virtual sp does. */
struct frame {
	struct unwind_rule rule;
	s64 vsp;
	bool has_popped;
};

static bool read_word(struct code *code, u32 address, u32 *word)
{
	u64 value;

	if (!code_number(code, address, 4, &value))
		return false;
	*word = value;
	return true;
}

static u32 relative(u32 address, u32 word)
{
	return address + arm_signed(word & ~COMPACT, 31);
}

static bool find_entry(struct code *code, u32 address, u32 *entry)
{
	const struct elf_segment *index = code_segment(code, PT_ARM_EXIDX);
	u32 low = 0, high = index ? (u32)index->file_bytes / ENTRY_BYTES : 0;

	while (low < high) {
		u32 middle = low + (high - low) / 2, word;
		u32 at = index->address + middle * ENTRY_BYTES;

		if (!read_word(code, at, &word))
			return false;
		if ((relative(at, word) & ~ARM_THUMB) <= address) {
			*entry = at;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low;
}

static void append(struct program *program, u32 word, int count)
{
	while (count--)
		program->bytes[program->len++] = word >> 8 * count;
}

static bool read_program(struct code *code, u32 entry, struct program *program)
{
	u32 at = entry + 4, word, more;

	if (!read_word(code, at, &word) || word == CANNOT_UNWIND)
		return false;
	if (!(word & COMPACT)) {
		at = relative(at, word);
		if (!read_word(code, at, &word))
			return false;
	}
	if (!(word & COMPACT)) { /* a personality routine; those of GCC and LLVM share a layout */
		at += 4;
		if (!read_word(code, at, &word))
			return false;
		more = word >> 24;
		append(program, word, 3);
	} else if (word >> 24 == 0x80) {
		more = 0;
		append(program, word, 3);
	} else if (word >> 24 <= 0x82) {
		more = arm_field(word, 16, 8);
		append(program, word, 2);
	} else {
		return false;
	}
	for (; more; more--) {
		at += 4;
		if (program->len + 4 > sizeof(program->bytes) || !read_word(code, at, &word))
			return false;
		append(program, word, 4);
	}
	return true;
}

static bool next_byte(struct program *program, u32 *byte)
{
	if (program->next == program->len)
		return false;
	*byte = program->bytes[program->next++];
	return true;
}

static bool pop(struct frame *frame, u32 list)
{
	if (!list || list & 1U << ARM_SP)
		return false;
	for (; list; list &= list - 1, frame->vsp += 4) {
		struct rule_slot slot = { SLOT_SAVED, (int)frame->vsp };
		int reg = __builtin_ctz(list);

		if (reg == ARM_R7)
			frame->rule.fp = slot;
		else if (reg == ARM_R11)
			frame->rule.fp2 = slot;
		else if (reg >= ARM_LR)
			frame->rule.pc = slot;
		else
			continue;
		frame->has_popped = true;
	}
	return true;
}

static bool set_base(struct frame *frame, u32 reg)
{
	frame->rule.base = reg == ARM_R7 ? UNWIND_FP : UNWIND_FP2;
	frame->vsp = 0;
	return !frame->has_popped && (reg == ARM_R7 || reg == ARM_R11);
}

static bool add_large(struct frame *frame, struct program *program)
{
	u32 byte;

	frame->vsp += 0x204;
	for (int shift = 2; shift < 30 && next_byte(program, &byte); shift += 7) {
		frame->vsp += (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

static bool run_with_operand(struct frame *frame, u32 op, u32 operand)
{
	u32 doubles = (operand & 0xf) + 1;

	if (op >> 4 == 8)
		return pop(frame, (op & 0xf) << 12 | operand << 4);
	switch (op) {
	case 0xb1:
		return operand < 0x10 && pop(frame, operand);
	case 0xb3: /* fstmx leaves a word more than vpush */
		frame->vsp += 8 * doubles + 4;
		return true;
	case 0xc6:
	case 0xc8:
	case 0xc9:
		frame->vsp += 8 * doubles;
		return true;
	case 0xc7: /* iWMMXt's control registers */
		frame->vsp += 4 * __builtin_popcount(operand);
		return operand && operand < 0x10;
	default:
		return false;
	}
}

static bool run(struct frame *frame, struct program *program, u32 op)
{
	u32 count = (op & 7) + 1, operand;

	if (op < 0x40)
		frame->vsp += 4 * op + 4;
	else if (op < 0x80)
		frame->vsp -= 4 * (op & 0x3f) + 4;
	else if (op >> 4 == 9)
		return set_base(frame, op & 0xf);
	else if (op >> 4 == 10)
		return pop(frame, ((1U << count) - 1) << 4 | (op & 8 ? 1U << ARM_LR : 0));
	else if (op == 0xb2)
		return add_large(frame, program);
	else if (op >= 0xb8 && op < 0xc0)
		frame->vsp += 8 * count + 4;
	else if ((op >= 0xc0 && op < 0xc6) || (op >= 0xd0 && op < 0xd8))
		frame->vsp += 8 * count;
	else
		return next_byte(program, &operand) && run_with_operand(frame, op, operand);
	return true;
}

static bool anchor(struct rule_slot *slot, int cfa_offset)
{
	if (slot->place != SLOT_SAVED)
		return true;
	slot->offset -= cfa_offset;
	return slot->offset < 0;
}

struct unwind_rule exidx_find_rule(struct code *code, u32 address)
{
	static const struct unwind_rule no_rule;
	struct frame frame = { .rule = { .kind = RULE_CALLED,
					 .base = UNWIND_SP,
					 .pc.place = SLOT_SAME,
					 .fp.place = SLOT_SAME,
					 .fp2.place = SLOT_SAME } };
	struct unwind_rule *rule = &frame.rule;
	struct program program = {};
	u32 entry = 0, op;

	if (!find_entry(code, address & ~ARM_THUMB, &entry) || !read_program(code, entry, &program))
		return no_rule;
	while (next_byte(&program, &op) && op != FINISH)
		if (!run(&frame, &program, op) || frame.vsp > MAX_FRAME_BYTES)
			return no_rule;
	rule->cfa_offset = (int)frame.vsp;
	if ((rule->base == UNWIND_SP && frame.vsp < 0) || !anchor(&rule->pc, rule->cfa_offset) ||
	    !anchor(&rule->fp, rule->cfa_offset) || !anchor(&rule->fp2, rule->cfa_offset))
		return no_rule;
	return *rule;
}
