// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "unwind/arm_text.h"

/* How far a load can lie before its literal. */
#define LITERAL_REACH (4096U + 8)
/* The same for most Thumb loads, with room to fall into step with the instructions. */
#define NARROW_REACH (1024U + 64)
#define THUMB_LDR_PC 0xf8dfU
#define THUMB_ADDW_PC 0xf20fU
#define MAX_WIDE_RUN 64

bool arm_text_open(struct arm_text *text, struct code *code, u64 address)
{
	const struct elf *elf = code_elf(code);

	text->code = code;
	text->big_endian = elf_code_is_big_endian(elf);
	text->cache_address = text->cache_bytes = 0;
	text->scan_origin = text->scan_end = 0;
	vec_for_each(segment, &elf->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
		    address < segment->address || segment->address % 4 ||
		    segment->file_bytes > U32_MAX ||
		    segment->address > U32_MAX - segment->file_bytes)
			continue;
		text->start = segment->address;
		text->end = segment->address + segment->file_bytes;
		/* A call may be the very last instruction. */
		if ((address & ~(u64)ARM_THUMB) <= text->end)
			return true;
	}
	return false;
}

static const u8 *fetch(struct arm_text *text, u32 address, u32 len)
{
	u32 offset = address - text->cache_address;

	if (offset < text->cache_bytes && len <= text->cache_bytes - offset)
		return text->cache + offset;
	if (address < text->start || address > text->end || len > text->end - address)
		return NULL;
	text->cache_address = MAX(address & ~(u32)(sizeof(text->cache) - 1), text->start);
	text->cache_bytes = MIN(text->end - text->cache_address, sizeof(text->cache));
	if (code_read(text->code, text->cache_address, text->cache, text->cache_bytes))
		return text->cache + (address - text->cache_address);
	text->cache_bytes = 0;
	return NULL;
}

static u32 half_at(const u8 *at, bool big_endian)
{
	return big_endian ? at[0] << 8 | at[1] : at[1] << 8 | at[0];
}

static u32 word_at(const u8 *at, bool big_endian)
{
	return big_endian ? half_at(at, true) << 16 | half_at(at + 2, true) :
			    half_at(at + 2, false) << 16 | half_at(at, false);
}

u32 arm_text_word(struct arm_text *text, u32 address)
{
	const u8 *at = fetch(text, address & ~3U, 4);

	return at ? word_at(at, text->big_endian) : ARM_NO_WORD;
}

u32 arm_text_half(struct arm_text *text, u32 address)
{
	const u8 *at = fetch(text, address & ~1U, 2);

	return at ? half_at(at, text->big_endian) : THUMB_NO_HALF;
}

u32 arm_text_insn(struct arm_text *text, u32 address)
{
	u32 half;

	if (!(address & ARM_THUMB))
		return arm_text_word(text, address);
	half = arm_text_half(text, address);
	return thumb_is_wide(half) ? half << 16 | arm_text_half(text, address + 2) : half;
}

/* A half that cannot begin a wide instruction ends one; from there on, they pair up. */
u32 arm_text_previous(struct arm_text *text, u32 address)
{
	u32 run = 0;

	if (!(address & ARM_THUMB))
		return address - 4;
	while (run < MAX_WIDE_RUN && thumb_is_wide(arm_text_half(text, address - 4 - 2 * run)))
		run++;
	return address - (run % 2 ? 4 : 2);
}

static u8 *literal_byte(struct arm_text *text, u32 address)
{
	return &text->literals[address % ARM_LITERAL_WINDOW / 32];
}

static void mark(struct arm_text *text, u32 address)
{
	*literal_byte(text, address) |= 1U << address / 4 % 8;
}

static bool is_marked(struct arm_text *text, u32 address)
{
	return *literal_byte(text, address) >> address / 4 % 8 & 1;
}

static void mark_far(struct arm_text *text, u32 address, u32 first)
{
	u32 second = arm_text_half(text, address + 2), pc = (address + 4) & ~3U;

	if (first == THUMB_LDR_PC)
		mark(text, pc + (second & 0xfff));
	else if (second < 0x8000)
		mark(text, pc + ((first & 0x400) << 1 | (second >> 4 & 0x700) | (second & 0xff)));
}

static bool reaches_far(u32 first)
{
	return first == THUMB_LDR_PC || (first & ~0x400U) == THUMB_ADDW_PC;
}

/* The scans return how many bytes they took, which may be two more than @len. */
static u32 scan_thumb_far(struct arm_text *text, u32 address, const u8 *bytes, u32 len)
{
	static const u8 low_bytes[] = { THUMB_LDR_PC & 0xff, THUMB_ADDW_PC & 0xff };

	array_for_each(low, low_bytes) {
		for (const u8 *hit = bytes; (hit = memchr(hit, *low, bytes + len - hit)); hit++) {
			u32 at = (hit - bytes) & ~1U, first = half_at(bytes + at, text->big_endian);

			if (reaches_far(first))
				mark_far(text, address + at, first);
		}
	}
	return len;
}
static u32 scan_thumb(struct arm_text *text, u32 address, const u8 *bytes, u32 len)
{
	bool big_endian = text->big_endian;
	u32 at;

	for (at = 0; at < len; at += 2) {
		u32 top = bytes[at + !big_endian];
		u32 first, pc;

		if (!thumb_is_wide(top << 8) && top >> 3 != 0x09 && top >> 3 != 0x14)
			continue;
		if (is_marked(text, address + at))
			continue;
		first = half_at(bytes + at, big_endian);
		pc = (address + at + 4) & ~3U;
		if (!thumb_is_wide(first)) { /* ldr, adr */
			mark(text, pc + (first & 0xff) * 4);
			continue;
		}
		at += 2;
		if (reaches_far(first))
			mark_far(text, address + at - 2, first);
		else if (first == 0xe9df || (first & ~0x40U) == 0xed9f) /* ldrd, vldr */
			mark(text, pc + (arm_text_half(text, address + at) & 0xff) * 4);
	}
	return at;
}

static u32 scan_arm(struct arm_text *text, u32 address, const u8 *bytes, u32 len)
{
	u32 rn_byte = text->big_endian ? 1 : 2;

	for (u32 at = 0; at + 4 <= len; at += 4) {
		u32 word, pc = address + at + 8;

		if ((bytes[at + rn_byte] & 0x8f) != 0x8f || is_marked(text, address + at))
			continue;
		word = word_at(bytes + at, text->big_endian) & 0x0fffffff;
		if (word >> 16 == 0x59f) /* ldr */
			mark(text, pc + (word & 0xfff));
		else if ((word >> 16 & ~0x40U) == 0xd9f || (word & 0xfff0f00) == 0x28f0f00)
			mark(text, pc + (word & 0xff) * 4); /* vldr, a far adr */
		else if ((word & 0xfff0f00) == 0x28f0000) /* adr */
			mark(text, pc + (word & 0xff));
		else if ((word & 0xfff00f0) == 0x1cf00d0) /* ldrd */
			mark(text, pc + (word >> 4 & 0xf0) + (word & 0xf));
	}
	return len;
}

static void scan(struct arm_text *text, u32 end,
		 u32 (*scan_part)(struct arm_text *text, u32 address, const u8 *bytes, u32 len))
{
	u8 bytes[1024];

	while (text->scan_end < end) {
		u32 len = MIN(end - text->scan_end, sizeof(bytes));

		if (!code_read(text->code, text->scan_end, bytes, len))
			return;
		text->scan_end += scan_part(text, text->scan_end, bytes, len);
	}
}

static u32 reach_back(const struct arm_text *text, u32 address, u32 bytes)
{
	return address - MIN(address - text->start, bytes);
}

bool arm_text_is_literal(struct arm_text *text, u32 address)
{
	u32 thumb = address & ARM_THUMB, word = address & ~3U;
	u32 distance = (word | thumb) - text->scan_origin;

	if (word < text->start || word >= text->end)
		return false;
	if (!text->scan_end || distance % 2 || distance > ARM_LITERAL_WINDOW - 2 * LITERAL_REACH ||
	    reach_back(text, word, LITERAL_REACH) > text->scan_end) {
		memset(text->literals, 0, sizeof(text->literals));
		text->scan_origin = word | thumb;
		text->scan_end = reach_back(text, word, LITERAL_REACH);
		if (thumb)
			scan(text, reach_back(text, word, NARROW_REACH), scan_thumb_far);
	}
	scan(text, word, thumb ? scan_thumb : scan_arm);
	return is_marked(text, word);
}

static bool is_padding(u32 insn)
{
	return !insn || insn == 0xbf00 || insn == 0x46c0 || insn == 0xf3af8000 ||
	       insn == 0xe320f000 || insn == 0xe1a00000;
}

bool arm_text_is_pool(struct arm_text *text, u32 address)
{
	/* A pool is aligned to eight bytes at most. */
	for (u32 at = address; at - address < 8;) {
		u32 insn = arm_text_insn(text, at);

		if (!(at & 2) && arm_text_is_literal(text, at))
			return true;
		if (!is_padding(insn))
			break;
		at += at & ARM_THUMB && insn <= 0xffff ? 2 : 4;
	}
	return false;
}
