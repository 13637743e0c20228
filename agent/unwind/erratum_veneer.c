// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_decode.h"
#include "unwind/erratum_veneer.h"

#define PAGE_BYTES 4096
#define LAST_HALF (PAGE_BYTES - 2)
#define NO_TARGET U64_MAX

static u32 half_at(struct code *code, u64 address)
{
	u8 bytes[2] = {};

	code_read(code, address, bytes, sizeof(bytes));
	return elf_number(elf_code_is_big_endian(code_elf(code)), bytes, sizeof(bytes));
}

/* Of the b.w at @address. */
static u64 thumb_target(struct code *code, u64 address)
{
	u32 word = half_at(code, address) << 16;

	if (word >> 27 != 0x1e)
		return NO_TARGET;
	word |= half_at(code, address + 2);
	return (word & 0xd000) == 0x9000 ? (u32)(address + 4 + thumb_branch_offset(word)) :
					   NO_TARGET;
}

/*
 * A veneer is "b.w target", or "b<condition> 1f; b.w back; 1: b.w target". The target is in the page
 * that the branch at @source begins in.
 */
static u64 veneer_target(struct code *code, u64 veneer, u64 source, u32 *condition)
{
	u32 first = half_at(code, veneer);
	u64 target;

	*condition = ARM_ALWAYS;
	if ((first & 0xf0ff) == 0xd001 && thumb_target(code, veneer + 2) == source + 4) {
		*condition = bit_field(first, 8, 4);
		veneer += 6;
	}
	target = thumb_target(code, veneer);
	return target / PAGE_BYTES == source / PAGE_BYTES ? target : NO_TARGET;
}

static void put_half(struct code_window *window, u32 at, u32 half)
{
	window->bytes[at + window->code_is_big_endian] = half;
	window->bytes[at + !window->code_is_big_endian] = half >> 8;
}

void thumb_inline_veneers(struct code *code, struct code_window *window)
{
	for (u32 at = (LAST_HALF - window->address) % PAGE_BYTES; at + 4 <= window->len;
	     at += PAGE_BYTES) {
		u64 source = window->address + at, veneer, target;
		u32 condition, halves;

		if (window_half(window, at) >> 11 != 0x1e)
			continue;
		veneer = thumb_target(code, source);
		if (veneer == NO_TARGET || veneer - window->address < window->len)
			continue;
		target = veneer_target(code, veneer, source, &condition);
		if (target == NO_TARGET)
			continue;
		/* The offset is small and negative, so its upper bits are all set. */
		halves = (u32)(target - source - 4) / 2;
		put_half(window, at,
			 condition < ARM_ALWAYS ?
				 0xf400 | condition << 6 | bit_field(halves, 11, 6) :
				 0xf400 | bit_field(halves, 11, 10));
		put_half(window, at + 2,
			 (condition < ARM_ALWAYS ? 0xa800 : 0xb800) | (halves & 0x7ff));
	}
}

bool thumb_is_veneer(struct code *code, u64 address)
{
	bool is_conditional = half_at(code, address) >> 12 == 0xd;
	u64 target = thumb_target(code, address + (is_conditional ? 6 : 0));

	return target != NO_TARGET &&
	       thumb_target(code, target - target % PAGE_BYTES + LAST_HALF) == address;
}

static u64 arm64_target(struct code *code, u64 address)
{
	u8 bytes[4] = {};
	u32 word;

	code_read(code, address, bytes, sizeof(bytes));
	word = elf_number(false, bytes, sizeof(bytes));
	return word >> 26 == 5 ? address + (int)(4 * sign_extend(word & 0x3ffffff, 26)) : NO_TARGET;
}

bool arm64_is_veneer(struct code *code, u64 address)
{
	u64 back = arm64_target(code, address + 4);

	return back != NO_TARGET && arm64_target(code, back - 4) == address;
}
