// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "format/bytes.h"

#define MAX_VARINT_BYTES 10

void put_raw(bytes *out, const void *data, size_t len)
{
	vec_reserve(out, out->len + len);
	if (len)
		memcpy(out->at + out->len, data, len);
	out->len += len;
}

void put_varint(bytes *out, u64 value)
{
	u8 *at;

	if (out->len + MAX_VARINT_BYTES > out->cap)
		vec_reserve(out, out->len + MAX_VARINT_BYTES);
	for (at = out->at + out->len; value > 0x7f; value >>= 7)
		*at++ = (u8)value | 0x80;
	*at++ = (u8)value;
	out->len = at - out->at;
}

void put_delta(bytes *out, u64 *previous, u64 value)
{
	u64 change = value - *previous;

	put_varint(out, change << 1 ^ -(change >> 63));
	*previous = value;
}

void put_string(bytes *out, const char *text)
{
	size_t len = strnlen(text, DICT_MAX_STRING);

	put_varint(out, len);
	put_raw(out, text, len);
}

void put_part(bytes *out, const bytes *part)
{
	put_varint(out, part->len);
	put_raw(out, part->at, part->len);
}

static u64 fail(struct cursor *in)
{
	in->bad = true;
	in->at = in->end;
	return 0;
}

u64 get_varint(struct cursor *in)
{
	u64 value = 0;

	if (in->at < in->end && *in->at < 0x80)
		return *in->at++;
	for (unsigned int shift = 0; in->at < in->end; shift += 7) {
		u8 byte = *in->at++;

		if (shift == 63 && byte > 1)
			break;
		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	return fail(in);
}

u64 get_bounded(struct cursor *in, u64 max)
{
	u64 value = get_varint(in);

	return value <= max ? value : fail(in);
}

size_t get_count(struct cursor *in, size_t min_bytes)
{
	u64 count = get_varint(in);

	return count <= (size_t)(in->end - in->at) / min_bytes ? count : fail(in);
}

u64 get_delta(struct cursor *in, u64 *previous)
{
	u64 zigzag = get_varint(in);

	return *previous += zigzag >> 1 ^ -(zigzag & 1);
}

char *get_string(struct cursor *in)
{
	size_t len = get_count(in, 1);

	if (len > DICT_MAX_STRING || memchr(in->at, '\0', len))
		len = fail(in);
	in->at += len;
	return mem_strndup((const char *)in->at - len, len);
}

struct cursor get_part(struct cursor *in)
{
	size_t len = get_count(in, 1);

	in->at += len;
	return (struct cursor){ in->at - len, in->at, in->bad };
}

struct cursor get_column(struct cursor *in, size_t count)
{
	struct cursor column = *in;

	while (count--)
		get_varint(in);
	return column;
}
