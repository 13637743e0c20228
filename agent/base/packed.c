// SPDX-License-Identifier: GPL-2.0
#include <zstd.h>

#include "base/packed.h"

char *packed_unpack(const struct packed *packed)
{
	size_t len = ZSTD_getFrameContentSize(packed->frame, packed->bytes);
	char *text = mem_zalloc(len, 1);

	ZSTD_decompress(text, len, packed->frame, packed->bytes);
	return text;
}
