// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "symbol/dwarf_cursor.h"
#include "symbol/line_program.h"

#define LAST_OPCODE 255

struct header {
	u8 instruction_bytes;
	signed char line_base;
	u8 line_range;
	u8 first_special;
	const u8 *operand_counts; /* of the opcodes from 1 to before that */
};

struct line_state {
	u64 address;
	u32 file;
	u32 line;
	bool has_row; /* in this sequence */
	bool is_discarded;
	struct line_range row; /* the last, whose end is the next one's start */
};

static const struct line_state new_sequence = { .file = 1, .line = 1 };

/* Leaves @program with the opcodes alone. */
static bool take_header(struct cursor *program, struct header *header)
{
	u64 bytes = take_number(program, 4), version;
	size_t offset_bytes = bytes == U32_MAX ? 8 : 4;
	struct cursor fields;

	*program = take_part(program, offset_bytes == 8 ? take_number(program, 8) : bytes);
	version = take_number(program, 2);
	take_part(program, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	fields = take_part(program, take_number(program, offset_bytes));
	header->instruction_bytes = take_number(&fields, 1);
	take_part(&fields, version >= 4 ? 2 : 1); /* operations in an instruction, and is_stmt */
	header->line_base = (signed char)take_number(&fields, 1);
	header->line_range = take_number(&fields, 1);
	header->first_special = take_number(&fields, 1);
	header->operand_counts = fields.at;
	return version >= 2 && version <= 5 && header->line_range && header->first_special &&
	       fields.end - fields.at >= header->first_special - 1;
}

static void add_row(struct line_state *state, line_range_vec *ranges)
{
	state->row.end = state->address;
	if (!state->has_row)
		state->is_discarded |= state->address < DISCARDED_BELOW;
	else if (!state->is_discarded && state->row.start < state->row.end)
		vec_push(ranges, state->row);
	state->has_row = true;
	state->row = (struct line_range){ state->address, 0, state->file, state->line };
}

static void run_extended(struct line_state *state, struct cursor operation, line_range_vec *ranges)
{
	u64 opcode = take_number(&operation, 1);

	if (opcode == DW_LNE_set_address) {
		state->address = take_number(&operation, operation.end - operation.at);
		state->is_discarded |= state->address < DISCARDED_BELOW;
	} else if (opcode == DW_LNE_end_sequence) {
		add_row(state, ranges);
		*state = new_sequence;
	}
}

static void run_standard(struct line_state *state, const struct header *header, u8 opcode,
			 struct cursor *program, line_range_vec *ranges)
{
	switch (opcode) {
	case DW_LNS_copy:
		add_row(state, ranges);
		break;
	case DW_LNS_advance_pc:
		state->address += take_leb128(program, false) * header->instruction_bytes;
		break;
	case DW_LNS_const_add_pc:
		state->address += (u64)(LAST_OPCODE - header->first_special) / header->line_range *
				  header->instruction_bytes;
		break;
	case DW_LNS_fixed_advance_pc:
		state->address += take_number(program, 2);
		break;
	case DW_LNS_advance_line:
		state->line += take_leb128(program, true);
		break;
	case DW_LNS_set_file:
		state->file = take_leb128(program, false);
		break;
	default:
		for (u8 i = 0; i < header->operand_counts[opcode - 1]; i++)
			take_leb128(program, false);
	}
}

void line_program_read(const u8 *data, size_t bytes, bool big_endian, line_range_vec *ranges)
{
	struct cursor program = { data, data + bytes, big_endian };
	struct line_state state = new_sequence;
	struct header header;

	if (!take_header(&program, &header))
		return;
	while (program.at < program.end) {
		u8 opcode = take_number(&program, 1), special = opcode - header.first_special;

		if (!opcode) {
			run_extended(&state, take_part(&program, take_leb128(&program, false)),
				     ranges);
		} else if (opcode < header.first_special) {
			run_standard(&state, &header, opcode, &program, ranges);
		} else {
			state.address +=
				(u64)(special / header.line_range) * header.instruction_bytes;
			state.line += header.line_base + special % header.line_range;
			add_row(&state, ranges);
		}
	}
}
