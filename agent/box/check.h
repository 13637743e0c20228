/* SPDX-License-Identifier: GPL-2.0 */
/* box/check.h: the checksum that each part of the black box begins with. */
#ifndef BOX_CHECK_H
#define BOX_CHECK_H

#include "base/types.h"

/* As zlib's crc32(), which a board's build does not link. */
u32 box_crc32(u32 seed, const void *data, size_t len);
/* Whether the first four of @len bytes are the check of the rest. */
bool box_part_is_sound(u32 seed, const void *part, size_t len);

#endif
