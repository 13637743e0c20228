// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "exchange/gzip.h"

#define GZIP_WRAPPER 16
#define MEMORY_LEVEL 8

void gzip_pack(bytes *data)
{
	z_stream stream = { .next_in = data->at, .avail_in = data->len };
	bytes packed = {};

	deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
		     MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
	mem_check(stream.state);
	stream.avail_out = deflateBound(&stream, data->len);
	vec_reserve(&packed, stream.avail_out);
	stream.next_out = packed.at;
	deflate(&stream, Z_FINISH);
	packed.len = stream.total_out;
	deflateEnd(&stream);
	vec_free(data);
	*data = packed;
}
