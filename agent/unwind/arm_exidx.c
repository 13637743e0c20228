// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "base/search.h"
#include "unwind/arm_exidx.h"
#include "unwind/arm_decode.h"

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
struct unwinding {
	u32 base;
	int slot[KEPT_VALUES];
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
	return address + sign_extend(word & ~COMPACT, 31);
}

static u32 nr_entries(const struct elf_segment *segment)
{
	return segment ? (u32)segment->file_bytes / ENTRY_BYTES : 0;
}

bool arm_exidx_start(struct code *code, u32 index, u32 *address)
{
	const struct elf_segment *segment = code_segment(code, PT_ARM_EXIDX);
	u32 at, word;

	if (index >= nr_entries(segment))
		return false;
	at = segment->address + index * ENTRY_BYTES;
	if (!read_word(code, at, &word))
		return false;
	*address = relative(at, word) & ~INSN_THUMB;
	return true;
}

struct exidx_search {
	struct code *code;
	bool failed;
};

static u64 read_start(void *items, size_t index)
{
	struct exidx_search *search = items;
	u32 start = 0;

	search->failed |= !arm_exidx_start(search->code, index, &start);
	return start;
}

u32 arm_exidx_count(struct code *code, u32 address)
{
	struct exidx_search search = { .code = code };
	u32 all = nr_entries(code_segment(code, PT_ARM_EXIDX));
	u32 count = search_count_up_to(&search, all, read_start, address);

	return search.failed ? 0 : count;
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
		more = bit_field(word, 16, 8);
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

static bool pop(struct unwinding *state, u32 list)
{
	if (!list || list & 1U << ARM_SP)
		return false;
	for (; list; list &= list - 1, state->vsp += 4) {
		int reg = __builtin_ctz(list);

		if (reg == ARM_R7)
			state->slot[KEPT_FP] = state->vsp;
		else if (reg == ARM_R11)
			state->slot[KEPT_FP2] = state->vsp;
		else if (reg >= ARM_LR)
			state->slot[KEPT_PC] = state->vsp;
		else
			continue;
		state->has_popped = true;
	}
	return true;
}

static bool set_base(struct unwinding *state, u32 reg)
{
	state->base = reg;
	state->vsp = 0;
	return !state->has_popped && (reg == ARM_R7 || reg == ARM_R11);
}

static bool add_large(struct unwinding *state, struct program *program)
{
	u32 byte;

	state->vsp += 0x204;
	for (int shift = 2; shift < 30 && next_byte(program, &byte); shift += 7) {
		state->vsp += (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

static bool run_with_operand(struct unwinding *state, u32 op, u32 operand)
{
	u32 doubles = (operand & 0xf) + 1;

	if (op >> 4 == 8)
		return pop(state, (op & 0xf) << 12 | operand << 4);
	switch (op) {
	case 0xb1:
		return operand < 0x10 && pop(state, operand);
	case 0xb3: /* fstmx leaves a word more than vpush */
		state->vsp += 8 * doubles + 4;
		return true;
	case 0xc6:
	case 0xc8:
	case 0xc9:
		state->vsp += 8 * doubles;
		return true;
	case 0xc7: /* iWMMXt's control registers */
		state->vsp += 4 * __builtin_popcount(operand);
		return operand && operand < 0x10;
	default:
		return false;
	}
}

static bool run(struct unwinding *state, struct program *program, u32 op)
{
	u32 count = (op & 7) + 1, operand;

	if (op < 0x40)
		state->vsp += 4 * op + 4;
	else if (op < 0x80)
		state->vsp -= 4 * (op & 0x3f) + 4;
	else if (op >> 4 == 9)
		return set_base(state, op & 0xf);
	else if (op >> 4 == 10)
		return pop(state, ((1U << count) - 1) << 4 | (op & 8 ? 1U << ARM_LR : 0));
	else if (op == 0xb2)
		return add_large(state, program);
	else if (op >= 0xb8 && op < 0xc0)
		state->vsp += 8 * count + 4;
	else if ((op >= 0xc0 && op < 0xc6) || (op >= 0xd0 && op < 0xd8))
		state->vsp += 8 * count;
	else
		return next_byte(program, &operand) && run_with_operand(state, op, operand);
	return true;
}

static bool make_frame(const struct unwinding *state, bool is_thumb, struct frame_layout *frame)
{
	frame_init_entry(frame, &insn_set_arm, is_thumb);
	frame->sp = NO_OFFSET;
	for (int kept = 0; kept < KEPT_VALUES; kept++) {
		if (state->slot[kept] == NO_OFFSET)
			continue;
		if (state->slot[kept] >= state->vsp)
			return false;
		frame->slot[kept] = state->slot[kept] - state->vsp;
		frame->holder[kept] = INSN_NONE;
	}
	if (state->base == ARM_SP) {
		frame->sp = -state->vsp;
		return state->vsp >= 0;
	}
	*(state->base == ARM_R7 ? &frame->fp : &frame->fp2) = -state->vsp;
	frame->holder[state->base == ARM_R7 ? KEPT_FP : KEPT_FP2] = INSN_NONE;
	return true;
}

bool arm_exidx_frame(struct code *code, u32 address, bool is_thumb, struct frame_layout *frame)
{
	struct unwinding state = { ARM_SP, { NO_OFFSET, NO_OFFSET, NO_OFFSET }, 0, false };
	u32 count = arm_exidx_count(code, address), op;
	struct program program = {};

	if (!count ||
	    !read_program(code,
			  code_segment(code, PT_ARM_EXIDX)->address + (count - 1) * ENTRY_BYTES,
			  &program))
		return false;
	while (next_byte(&program, &op) && op != FINISH)
		if (!run(&state, &program, op) || state.vsp > MAX_FRAME_BYTES)
			return false;
	return make_frame(&state, is_thumb, frame);
}
