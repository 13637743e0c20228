/* SPDX-License-Identifier: GPL-2.0 */
/*
 * base/id_table.h: numbers distinct keys 0, 1, 2... in the order in which they come.
 *
 * An entry is a key followed by whatever the caller keeps with it. Keys are compared as bytes, so
 * they have no padding, and their size is a multiple of 4. Adding a key moves the entries.
 */
#ifndef BASE_ID_TABLE_H
#define BASE_ID_TABLE_H

#include <string.h>

#include "base/types.h"

#define ID_TABLE_ABSENT U32_MAX

struct id_table {
	char *entries;
	u32 *slots; /* an entry's number plus one, and in the bits that are left its hash's */
	u32 len;
	u32 nr_slots;
	u32 key_size;
	u32 entry_size;
};

void id_table_init(struct id_table *table, size_t key_size, size_t entry_size);
void id_table_free(struct id_table *table);
void id_table_clear(struct id_table *table);
/* Makes room for @count entries, so that no key has to be hashed again until then. */
void id_table_reserve(struct id_table *table, u32 count);
/* The same, and takes the page faults now, rather than in the middle of what is being measured. */
void id_table_preallocate(struct id_table *table, u32 count);
/* Frees what finds a key. The entries stay, for id_table_at() alone. */
void id_table_seal(struct id_table *table);

/* Returns the key's number. The rest of a new entry is zero. */
u32 id_table_add(struct id_table *table, const void *key);
u32 id_table_find(const struct id_table *table, const void *key);
/* A hint that the key will soon be added or looked for. */
void id_table_prefetch(const struct id_table *table, const void *key);

static inline void *id_table_at(const struct id_table *table, u32 number)
{
	return table->entries + (size_t)number * table->entry_size;
}

/* Returns the key's entry, adding it if need be. */
static inline void *id_table_entry(struct id_table *table, const void *key)
{
	u32 number = id_table_add(table, key);

	return id_table_at(table, number);
}

/* Adds the key, and returns whether it was absent. */
static inline bool id_table_add_new(struct id_table *table, const void *key)
{
	u32 known = table->len;

	return id_table_add(table, key) == known;
}

/* The rest is id_table_add() itself, for a hot path that knows the sizes. */

#define ID_TABLE_MULTIPLIER 0x9e3779b1U

/* Keys are structs of any type. */
typedef u32 __attribute__((may_alias)) table_word;

void id_table_grow(struct id_table *table);

static ALWAYS_INLINE u32 id_table_hash(const table_word *key, size_t key_size)
{
	u32 hash = 0;

#pragma GCC unroll 6
	for (size_t i = 0; i < key_size / sizeof(*key); i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): half of a u64 */
		hash = hash * ID_TABLE_MULTIPLIER + key[i];
	hash *= ID_TABLE_MULTIPLIER;
	return hash ^ hash >> 15;
}

static ALWAYS_INLINE bool id_table_keys_equal(const table_word *a, const table_word *b,
					      size_t key_size)
{
#pragma GCC unroll 6
	for (size_t i = 0; i < key_size / sizeof(*a); i++)
		if (a[i] != b[i])
			return false;
	return true;
}

/* The slot that holds the key, or the empty one where it belongs. */
static ALWAYS_INLINE u32 *id_table_slot(const struct id_table *table, const void *key, u32 hash,
					size_t key_size, size_t entry_size)
{
	u32 mask = table->nr_slots - 1;

	for (u32 at = hash;; at++) {
		u32 *slot = &table->slots[at & mask];

		if (!*slot ||
		    ((*slot ^ hash) <= mask &&
		     id_table_keys_equal(
			     (const void *)(table->entries + ((*slot & mask) - 1) * entry_size),
			     key, key_size)))
			return slot;
	}
}

static ALWAYS_INLINE u32 id_table_insert(struct id_table *table, const void *key, size_t key_size,
					 size_t entry_size)
{
	u32 hash = id_table_hash(key, key_size), number = table->len, mask, *slot;
	table_word *entry;

	if (__builtin_expect(number == table->nr_slots / 2, false))
		id_table_grow(table);
	mask = table->nr_slots - 1;
	slot = id_table_slot(table, key, hash, key_size, entry_size);
	if (*slot)
		return (*slot & mask) - 1;
	entry = (table_word *)(table->entries + number * entry_size);
	table->len = number + 1;
	*slot = (hash & ~mask) | (number + 1);
	memcpy(entry, key, key_size);
	if (entry_size > key_size)
		memset(entry + key_size / sizeof(*entry), 0, entry_size - key_size);
	return number;
}

static ALWAYS_INLINE u32 id_table_add_inline(struct id_table *table, const void *key,
					     size_t key_size, size_t entry_size)
{
	return BUILT_SMALL ? id_table_add(table, key) :
			     id_table_insert(table, key, key_size, entry_size);
}

#endif
