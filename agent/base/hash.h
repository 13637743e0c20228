/* SPDX-License-Identifier: GPL-2.0 */
/* base/hash.h: checksums, and numbers to tell runs apart. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/types.h"

#define HASH_FNV_START 0xcbf29ce484222325ULL
#define HASH_WORDS_START 0x243f6a8885a308d3ULL

/* Continues a 64-bit FNV-1a. Recordings store its values, so it can never change. */
u64 hash_fnv(u64 hash, const void *data, size_t len);
/*
 * Continues a checksum that reads a word at a time, and is the same on every machine. Begin with
 * HASH_WORDS_START. @data is aligned to 4 bytes. It finds accidents, not forgeries.
 */
u64 hash_words(u64 hash, const void *data, size_t len);
/* A number that no other call, on any machine, is likely to return. */
u64 hash_unique(void);

#endif
