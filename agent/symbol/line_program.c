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

struct machine {
	u64 address;
	u32 file;
	u32 line;
	bool has_row; /* in this sequence */
	bool is_discarded;
	struct line_range row; /* the last, whose end is the next one's start */
};

static const struct machine new_sequence = { .file = 1, .line = 1 };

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

static void add_row(struct machine *machine, line_range_vec *ranges)
{
	machine->row.end = machine->address;
	if (!machine->has_row)
		machine->is_discarded |= machine->address < DISCARDED_BELOW;
	else if (!machine->is_discarded && machine->row.start < machine->row.end)
		vec_push(ranges, machine->row);
	machine->has_row = true;
	machine->row = (struct line_range){ machine->address, 0, machine->file, machine->line };
}

static void run_extended(struct machine *machine, struct cursor operation, line_range_vec *ranges)
{
	u64 opcode = take_number(&operation, 1);

	if (opcode == DW_LNE_set_address) {
		machine->address = take_number(&operation, operation.end - operation.at);
		machine->is_discarded |= machine->address < DISCARDED_BELOW;
	} else if (opcode == DW_LNE_end_sequence) {
		add_row(machine, ranges);
		*machine = new_sequence;
	}
}

static void run_standard(struct machine *machine, const struct header *header, u8 opcode,
			 struct cursor *program, line_range_vec *ranges)
{
	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine, ranges);
		break;
	case DW_LNS_advance_pc:
		machine->address += take_leb128(program, false) * header->instruction_bytes;
		break;
	case DW_LNS_const_add_pc:
		machine->address += (u64)(LAST_OPCODE - header->first_special) /
				    header->line_range * header->instruction_bytes;
		break;
	case DW_LNS_fixed_advance_pc:
		machine->address += take_number(program, 2);
		break;
	case DW_LNS_advance_line:
		machine->line += take_leb128(program, true);
		break;
	case DW_LNS_set_file:
		machine->file = take_leb128(program, false);
		break;
	default:
		for (u8 i = 0; i < header->operand_counts[opcode - 1]; i++)
			take_leb128(program, false);
	}
}

void line_program_read(const u8 *data, size_t bytes, bool big_endian, line_range_vec *ranges)
{
	struct cursor program = { data, data + bytes, big_endian };
	struct machine machine = new_sequence;
	struct header header;

	if (!take_header(&program, &header))
		return;
	while (program.at < program.end) {
		u8 opcode = take_number(&program, 1), special = opcode - header.first_special;

		if (!opcode) {
			run_extended(&machine, take_part(&program, take_leb128(&program, false)),
				     ranges);
		} else if (opcode < header.first_special) {
			run_standard(&machine, &header, opcode, &program, ranges);
		} else {
			machine.address +=
				(u64)(special / header.line_range) * header.instruction_bytes;
			machine.line += header.line_base + special % header.line_range;
			add_row(&machine, ranges);
		}
	}
}
