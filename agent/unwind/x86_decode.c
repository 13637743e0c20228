// SPDX-License-Identifier: GPL-2.0
#include "unwind/x86_decode.h"

#define RSP 4
#define RBP 5
#define MAX_INSN_BYTES 15

#define REX_B 1
#define REX_R 4
#define REX_W 8

enum opcode_map {
	ONE_BYTE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A
};

/*
 * The general register that an opcode may write: E is named by ModRM's rm, G by its reg, X by both,
 * and R by the opcode; a small letter is for a byte. M has a ModRM and writes none, '.' has neither,
 * and '!' is no instruction.
 */
static const char one_byte_writes[] = "eEgG..!!eEgG..!!eEgG..!!eEgG..!!"
				      "eEgG..!!eEgG..!!eEgG..!!MMMM..!!"
				      "!!!!!!!!!!!!!!!!........RRRRRRRR"
				      "!!!G!!!!.G.G...................."
				      "eE!EMMXXeEgGEGMERRRRRRRR..!....."
				      "................rrrrrrrrRRRRRRRR"
				      "eE..!!eE!.!!..!!eEeE!!!.MMMMMMMM"
				      "..........!.....!.!!..eE......eE";
static const char map_0f_writes[] = "EMGG!.....!.!M.!MMMMMMMMMMMMMMMM"
				    "EEMM!!!!MMMMGGMM......!.!!!!!!!!"
				    "GGGGGGGGGGGGGGGGGMMMMMMMMMMMMMMM"
				    "MMMMMMMMMMMMMMMMMMMMMMM.XXMMMMEM"
				    "................eeeeeeeeeeeeeeee"
				    "!!.MEE!!!!.EEEEGeEGEGGGGGMEEGGGG"
				    "XXMMMGMERRRRRRRRMMMMMMMGMMMMMMMM"
				    "MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMM";

/* The bytes of an immediate: z is 2 or 4 by the operand's size, v may also be 8, and a is an address. */
static const char one_byte_immediates[] = "....1z......1z......1z......1z.."
					  "....1z......1z......1z......1z.."
					  "................................"
					  "........zz11....1111111111111111"
					  "1z.1............................"
					  "aaaa....1z......11111111vvvvvvvv"
					  "112...1z.....1.................."
					  "1111111144.1....................";

_Static_assert(sizeof(one_byte_writes) == 257 && sizeof(map_0f_writes) == 257 &&
		       sizeof(one_byte_immediates) == 257,
	       "one for each opcode");

struct fields {
	const struct code_window *window;
	u32 at; /* of the next byte */
	enum opcode_map map;
	u8 opcode;
	u8 rex;
	bool has_size_prefix, has_address_prefix, has_repeat_prefix, is_vex;
	u8 vex_register;
	u8 mod, reg, rm; /* the last two with their bits of REX */
	int base; /* of an address without an index; or -1 */
	bool is_relative;
	int displacement;
	int immediate;
};

static u8 next_byte(struct fields *f)
{
	return window_data(f->window, f->at++, 1);
}

/* Of eight bytes, only the lower half. */
static int next_number(struct fields *f, u32 bytes)
{
	u32 number = bytes ? window_number(f->window, f->at, MIN(bytes, 4U), false) : 0;

	f->at += bytes;
	return bytes == 1 ? (signed char)number : bytes == 2 ? (short)number : (int)number;
}

/* VEX and EVEX hold the bits of REX inverted. */
static void read_vex(struct fields *f, u8 lead)
{
	u8 first = next_byte(f), second = lead == 0xc5 ? first : next_byte(f);

	f->is_vex = true;
	f->rex = (u8)~first >> 5 & (lead == 0xc5 ? REX_R : 7);
	f->map = lead == 0xc5 ? MAP_0F : first & 7;
	f->vex_register = (u8)~second >> 3 & 15;
	f->has_repeat_prefix = (second & 3) == 2;
	f->at += lead == 0x62;
	f->opcode = next_byte(f);
}

static void read_opcode(struct fields *f)
{
	u8 byte = next_byte(f);

	for (int i = 1; i < MAX_INSN_BYTES; i++, byte = next_byte(f)) {
		if (byte >> 4 != 4 && (byte & 0xe7) != 0x26 && (byte & 0xfc) != 0x64 &&
		    byte != 0xf0 && (byte & 0xfe) != 0xf2)
			break;
		f->rex = byte >> 4 == 4 ? byte : 0;
		f->has_size_prefix |= byte == 0x66;
		f->has_address_prefix |= byte == 0x67;
		f->has_repeat_prefix |= byte == 0xf3;
	}
	f->opcode = byte;
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
		read_vex(f, byte);
	} else if (byte == 0x0f) {
		byte = next_byte(f);
		f->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
		f->opcode = f->map == MAP_0F ? byte : next_byte(f);
	}
}

static void read_operands(struct fields *f)
{
	u8 modrm = next_byte(f), base = modrm & 7;
	bool has_index = false, has_base;

	f->mod = modrm >> 6;
	f->reg = (modrm >> 3 & 7) | (f->rex & REX_R) << 1;
	f->rm = base | (f->rex & REX_B) << 3;
	if (f->mod == 3)
		return;
	if (base == RSP) {
		u8 sib = next_byte(f);

		has_index = (sib >> 3 & 7) != RSP || f->rex & 2;
		base = sib & 7;
	}
	has_base = f->mod || base != RBP;
	f->is_relative = !has_base && (modrm & 7) == RBP;
	if (has_base && !has_index)
		f->base = base | (f->rex & REX_B) << 3;
	f->displacement = next_number(f, f->mod == 2 || !has_base ? 4 : f->mod);
}

static char writes_of(const struct fields *f)
{
	switch (f->map) {
	case ONE_BYTE:
		return one_byte_writes[f->opcode];
	case MAP_0F:
		if (f->is_vex && f->opcode >> 4 == 9)
			return f->opcode == 0x93 ? 'G' : 'M';
		if ((f->is_vex && f->opcode >> 4 == 4) ||
		    (f->opcode == 0x7e && f->has_repeat_prefix))
			return 'M';
		return map_0f_writes[f->opcode];
	case MAP_0F38:
		return f->opcode >= 0xf0 ? 'G' : 'M';
	case MAP_0F3A:
		return (f->opcode & 0xfc) == 0x14 ? 'E' : f->opcode == 0xf0 ? 'G' : 'M';
	default:
		return '!';
	}
}

static u32 immediate_bytes(const struct fields *f)
{
	u32 word = f->has_size_prefix && !(f->rex & REX_W) ? 2 : 4;
	u8 op = f->opcode;

	if (f->map == MAP_0F && op >> 4 == 8)
		return 4;
	if (f->map == MAP_0F)
		return (op & 0xfc) == 0x70 || op == 0xa4 || op == 0xac || op == 0xba ||
		       op == 0xc2 || (op >= 0xc4 && op <= 0xc6);
	if (f->map != ONE_BYTE)
		return f->map == MAP_0F3A;
	if ((op & 0xfe) == 0xf6 && (f->reg & 7) < 2) /* test */
		return op & 1 ? word : 1;
	switch (one_byte_immediates[op]) {
	case '.':
		return 0;
	case 'z':
		return word;
	case 'v':
		return f->rex & REX_W ? 8 : word;
	case 'a':
		return f->has_address_prefix ? 4 : 8;
	default:
		return one_byte_immediates[op] - '0';
	}
}

static u32 opcode_register(const struct fields *f)
{
	return (f->opcode & 7) | (f->rex & REX_B) << 3;
}

/* The opcodes whose reg field picks an operation, of which some only read. */
static bool only_reads(const struct fields *f)
{
	u8 operation = f->reg & 7;

	if (f->map != ONE_BYTE)
		return f->map == MAP_0F && f->opcode == 0xba && operation == 4;
	if ((f->opcode & 0xfc) == 0x80)
		return operation == 7;
	if ((f->opcode & 0xfe) == 0xf6)
		return operation != 2 && operation != 3;
	return f->opcode == 0xff && operation > 1;
}

/* A bit for each. */
static u32 written_registers(const struct fields *f, char writes)
{
	u32 written = 0;

	/* Without REX, the numbers of rsp and rbp name ah and ch. */
	if (only_reads(f) || (writes >= 'a' && !f->rex))
		return 0;
	if (strchr("EeX", writes) && f->mod == 3)
		written |= 1U << f->rm;
	if (strchr("GgX", writes))
		written |= 1U << f->reg;
	if (strchr("Rr", writes))
		written |= 1U << opcode_register(f);
	if (f->is_vex && f->map == MAP_0F38 && (f->opcode == 0xf3 || f->opcode == 0xf6))
		written |= 1U << f->vex_register;
	return written;
}

static void act(struct x86_insn *insn, enum x86_action action, int number)
{
	insn->action = action;
	insn->number = number;
}

static void lead(const struct fields *f, struct x86_insn *insn, enum x86_action action)
{
	insn->action = action;
	insn->target = f->at + f->immediate;
}

/* The 64-bit moves and sums that make and undo frames. Returns whether it is one. */
static bool decode_frame_arithmetic(const struct fields *f, struct x86_insn *insn)
{
	bool is_move = (f->opcode == 0x89 || f->opcode == 0x8b) && f->mod == 3;
	u8 to = f->opcode == 0x89 ? f->rm : f->reg, from = f->opcode == 0x89 ? f->reg : f->rm;
	bool is_lea = f->opcode == 0x8d && f->reg == RSP;
	u8 operation = f->reg & 7;

	if (!(f->rex & REX_W) || f->has_address_prefix)
		return false;
	if (is_move && to == RBP && from == RSP)
		act(insn, X86_FP_FROM_SP, 0);
	else if (is_move && to == RSP && from == RBP)
		act(insn, X86_SP_FROM_FP, 0);
	else if (is_lea && (f->base == RSP || f->base == RBP))
		act(insn, f->base == RSP ? X86_MOVE_SP : X86_SP_FROM_FP, f->displacement);
	else if ((f->opcode == 0x81 || f->opcode == 0x83) && f->mod == 3 && f->rm == RSP &&
		 (operation == 0 || operation == 5))
		act(insn, X86_MOVE_SP, operation ? (int)-(u32)f->immediate : f->immediate);
	return insn->action != X86_PLAIN;
}

static void decode_push_or_pop(const struct fields *f, struct x86_insn *insn, bool is_push,
			       bool is_fp)
{
	if (is_fp) {
		insn->action = is_push ? X86_PUSH_FP : X86_POP_FP;
		insn->clobbers_fp = false;
	} else {
		act(insn, X86_MOVE_SP, is_push ? -8 : 8);
	}
	insn->clobbers_sp |= f->has_size_prefix;
}

static void decode_indirect(const struct fields *f, struct x86_insn *insn)
{
	u8 operation = f->reg & 7;

	if (operation == 2)
		insn->action = X86_CALL;
	else if (operation == 4)
		insn->action = f->is_relative ? X86_JUMP_GLOBAL : X86_JUMP_REGISTER;
	else if (operation == 6)
		decode_push_or_pop(f, insn, true, false);
	else if (operation > 1)
		insn->action = X86_INVALID;
}

static void decode_one_byte(const struct fields *f, struct x86_insn *insn)
{
	switch (f->opcode) {
	case 0x50 ... 0x5f:
		decode_push_or_pop(f, insn, f->opcode < 0x58, opcode_register(f) == RBP);
		break;
	case 0x68:
	case 0x6a:
	case 0x8f:
	case 0x9c:
	case 0x9d:
		decode_push_or_pop(f, insn, !(f->opcode & 1), false);
		break;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		lead(f, insn, X86_BRANCH);
		break;
	case 0x8d:
		if (f->is_relative)
			insn->target = f->at + f->displacement;
		break;
	case 0x90:
		insn->action = f->rex & REX_B || f->has_repeat_prefix ? X86_PLAIN : X86_PADDING;
		break;
	case 0xc2:
	case 0xcc:
	case 0xf4:
		insn->action = X86_TRAP;
		break;
	case 0xc3:
		insn->action = X86_RETURN;
		break;
	case 0xc9:
		insn->action = X86_LEAVE;
		break;
	case 0xe8:
		lead(f, insn, X86_CALL);
		break;
	case 0xe9:
	case 0xeb:
		lead(f, insn, X86_JUMP);
		break;
	case 0xff:
		decode_indirect(f, insn);
		break;
	default:
		break;
	}
}

static void decode_0f(const struct fields *f, struct x86_insn *insn)
{
	if (f->opcode >> 4 == 8)
		lead(f, insn, X86_BRANCH);
	else if (f->opcode == 0x05)
		insn->action = X86_SYSTEM_CALL;
	else if (f->opcode == 0x0b)
		insn->action = X86_TRAP;
	else if (f->opcode == 0x1f)
		insn->action = X86_PADDING;
}

struct x86_insn x86_decode(const struct code_window *window, u32 at)
{
	struct fields f = { .window = window, .at = at, .base = -1 };
	struct x86_insn insn = { .target = X86_NOWHERE };
	u32 written;
	char writes;

	read_opcode(&f);
	writes = writes_of(&f);
	if (strchr("EeGgXM", writes))
		read_operands(&f);
	f.immediate = next_number(&f, immediate_bytes(&f));
	insn.bytes = f.at - at;
	/* Zeros between sections would read as additions. */
	if (writes == '!' || insn.bytes > MAX_INSN_BYTES || f.at > window->len ||
	    !window_half(window, at) || (at >= 3 && !window_word(window, at - 3)))
		return (struct x86_insn){ X86_INVALID, 1, .target = X86_NOWHERE };
	if (f.map == ONE_BYTE && decode_frame_arithmetic(&f, &insn))
		return insn;
	written = written_registers(&f, writes);
	insn.clobbers_sp = written >> RSP & 1;
	insn.clobbers_fp = written >> RBP & 1;
	if (f.map == ONE_BYTE)
		decode_one_byte(&f, &insn);
	else if (f.map == MAP_0F && !f.is_vex)
		decode_0f(&f, &insn);
	return insn;
}
