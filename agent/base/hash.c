// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/hash.h"
#include "base/units.h"

#define AT_RANDOM_BYTES 16

ONE_COPY u64 hash_fnv(u64 hash, const void *data, size_t len)
{
	for (const u8 *byte = data; len--; byte++)
		hash = (hash ^ *byte) * 0x100000001b3ULL;
	return hash;
}

/* Multiply with carry: one instruction on 32-bit ARM, and no two states lead to the same. */
static ALWAYS_INLINE u64 add_word(u64 hash, u32 word)
{
	return (u64)((u32)hash ^ word) * 0xd1b54a33U + (hash >> 32);
}

u64 hash_words(u64 hash, const void *data, size_t len)
{
	typedef u32 __attribute__((may_alias)) any_word;
	const any_word *word = data, *end = word + len / 4;
	u32 rest = 0;

	for (size_t rounds = len / 16; rounds; rounds--, word += 4) {
		hash = add_word(add_word(hash, le32toh(word[0])), le32toh(word[1]));
		hash = add_word(add_word(hash, le32toh(word[2])), le32toh(word[3]));
	}
	while (word < end)
		hash = add_word(hash, le32toh(*word++));
	memcpy(&rest, end, len % 4);
	return add_word(add_word(hash, le32toh(rest)), len);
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
