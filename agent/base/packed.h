/* SPDX-License-Identifier: GPL-2.0 */
/* base/packed.h: texts that are built into the program as one zstd frame, by the script 'pack'. */
#ifndef BASE_PACKED_H
#define BASE_PACKED_H

#include "base/mem.h"

struct packed {
	const char *frame;
	size_t bytes;
};

/* Returns the content, to free(). */
NEVER_NULL char *packed_unpack(const struct packed *packed);

#endif
