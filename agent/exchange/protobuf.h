/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/protobuf.h: writes the fields of a Protocol Buffers message. */
#ifndef EXCHANGE_PROTOBUF_H
#define EXCHANGE_PROTOBUF_H

#include "format/bytes.h"

/* Leaves out a 0, as proto3 does. */
void protobuf_number(bytes *out, u32 field, u64 value);
void protobuf_bytes(bytes *out, u32 field, const void *data, size_t len);
void protobuf_string(bytes *out, u32 field, const char *text);
/* A nested message, or packed numbers. Frees @inner. */
void protobuf_nest(bytes *out, u32 field, bytes *inner);

#endif
