/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/dwarf_cursor.h: reads DWARF's numbers from memory. Past its end it reads zeroes. */
#ifndef SYMBOL_DWARF_CURSOR_H
#define SYMBOL_DWARF_CURSOR_H

#include "elf/elf.h"

struct cursor {
	const u8 *at;
	const u8 *end;
	bool big_endian;
};

static inline size_t cursor_bytes(struct cursor cursor)
{
	return cursor.end - cursor.at;
}

static inline struct cursor take_part(struct cursor *cursor, u64 bytes)
{
	struct cursor part = *cursor;

	if (bytes && cursor->at)
		cursor->at += MIN(bytes, (u64)cursor_bytes(*cursor));
	part.end = cursor->at;
	return part;
}

static inline struct cursor cursor_after(struct cursor cursor, u64 bytes)
{
	take_part(&cursor, bytes);
	return cursor;
}

static inline u64 take_number(struct cursor *cursor, size_t bytes)
{
	struct cursor part = take_part(cursor, bytes);

	return elf_number(part.big_endian, part.at, MIN(cursor_bytes(part), sizeof(u64)));
}

/* The number at @index of an array. */
static inline u64 cursor_element(struct cursor array, u64 index, size_t bytes)
{
	array = cursor_after(array, index < U64_MAX / sizeof(u64) ? index * bytes : U64_MAX);
	return take_number(&array, bytes);
}

static inline u64 take_leb128(struct cursor *cursor, bool is_signed)
{
	unsigned int shift = 0;
	u64 value = 0, byte;

	do {
		byte = take_number(cursor, 1);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
		shift = MIN(shift + 7, 64U);
	} while (byte & 0x80);
	return is_signed && byte & 0x40 && shift < 64 ? value | U64_MAX << shift : value;
}

#endif
