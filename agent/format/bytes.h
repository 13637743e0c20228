/* SPDX-License-Identifier: GPL-2.0 */
/* format/bytes.h: the integers and strings that blocks are made of. */
#ifndef FORMAT_BYTES_H
#define FORMAT_BYTES_H

#include "profile/dict.h"

typedef VEC(u8) bytes;

void put_raw(bytes *out, const void *data, size_t len);
/* Seven bits a byte, lowest first; the top bit says that more follow. */
void put_varint(bytes *out, u64 value);
/* The change from *@previous, modulo 2^64 and zigzagged, which then becomes @value. */
void put_delta(bytes *out, u64 *previous, u64 value);
/* Keeps the first DICT_MAX_STRING bytes. */
void put_string(bytes *out, const char *text);
/* Its length, and then its bytes. */
void put_part(bytes *out, const bytes *part);

/* Once a read fails, @bad stays set and every read gives 0, so one check at the end is enough. */
struct cursor {
	const u8 *at;
	const u8 *end;
	bool bad;
};

u64 get_varint(struct cursor *in);
/* Fails on a value above @max. */
u64 get_bounded(struct cursor *in, u64 max);
/* How many items follow. Fails unless the input has @min_bytes left for each. */
size_t get_count(struct cursor *in, size_t min_bytes);
u64 get_delta(struct cursor *in, u64 *previous);
/* Returns a string to free(), which is empty on failure. */
char *get_string(struct cursor *in);
/* These return a cursor at a part, or at @count varints, and move @in past that. */
struct cursor get_part(struct cursor *in);
struct cursor get_column(struct cursor *in, size_t count);

#endif
