// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "exchange/protobuf.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

void protobuf_number(bytes *out, u32 field, u64 value)
{
	if (!value)
		return;
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, value);
}

void protobuf_bytes(bytes *out, u32 field, const void *data, size_t len)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, len);
	if (len)
		put_raw(out, data, len);
}

void protobuf_string(bytes *out, u32 field, const char *text)
{
	protobuf_bytes(out, field, text, strlen(text));
}

void protobuf_nest(bytes *out, u32 field, bytes *inner)
{
	protobuf_bytes(out, field, inner->at, inner->len);
	vec_free(inner);
}
