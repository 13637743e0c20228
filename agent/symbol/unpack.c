// SPDX-License-Identifier: GPL-2.0
#include <zstd.h>

#include "base/file.h"
#include "symbol/unpack.h"

bool unpack_write(struct unpack_output *output, const void *data, size_t len)
{
	if (len > output->room)
		return false;
	output->room -= len;
	return file_write(output->fd, data, len);
}

bool unpack_zstd(const void *data, size_t len, struct unpack_output *output)
{
	ZSTD_DCtx *context = mem_check(ZSTD_createDCtx());
	ZSTD_inBuffer in = { data, len, 0 };
	u8 chunk[UNPACK_CHUNK_BYTES];
	bool is_sound;
	size_t more;

	do {
		ZSTD_outBuffer out = { chunk, sizeof(chunk), 0 };

		more = ZSTD_decompressStream(context, &out, &in);
		is_sound = !ZSTD_isError(more) && unpack_write(output, chunk, out.pos) &&
			   (!more || out.pos || in.pos < len);
	} while (is_sound && (more || in.pos < len));
	ZSTD_freeDCtx(context);
	return is_sound;
}
