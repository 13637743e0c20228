// SPDX-License-Identifier: GPL-2.0
#include <sys/auxv.h>

#include "base/hash.h"
#include "base/units.h"

#define AT_RANDOM_BYTES 16

u64 hash_fnv(u64 hash, const void *data, size_t len)
{
	for (const u8 *byte = data; len--; byte++)
		hash = (hash ^ *byte) * 0x100000001b3ULL;
	return hash;
}

u64 hash_unique(void)
{
	static u64 calls;
	/* Unlike getrandom(), these bytes never keep a board that has just booted waiting. */
	const void *random = (const void *)getauxval(AT_RANDOM);
	u64 salt[3] = {};

	salt[0] = clock_ns(CLOCK_REALTIME);
	salt[1] = clock_ns(CLOCK_BOOTTIME);
	salt[2] = calls++;

	return hash_fnv(hash_fnv(HASH_FNV_START, salt, sizeof(salt)), random, AT_RANDOM_BYTES);
}
