// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "box/check.h"
#include "box/little_endian.h"

#define POLYNOMIAL 0xedb88320U

u32 box_crc32(u32 seed, const void *data, size_t len)
{
	const u8 *at = data;
	u32 crc = ~seed;

	while (len--) {
		crc ^= *at++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (POLYNOMIAL & -(crc & 1));
	}
	return ~crc;
}

bool box_part_is_sound(u32 seed, const void *part, size_t len)
{
	__le32 check;

	memcpy(&check, part, sizeof(check));
	return from_le32(check) == box_crc32(seed, part + sizeof(check), len - sizeof(check));
}
