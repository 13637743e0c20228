/* SPDX-License-Identifier: GPL-2.0 */
/*
 * base/table.h: numbers distinct keys 0, 1, 2... in the order in which they come.
 *
 * An entry is a key followed by whatever the caller keeps with it. Keys are compared as bytes, so
 * they have no padding, and their size is a multiple of 4. Adding a key moves the entries.
 */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/types.h"

#define TABLE_ABSENT U32_MAX

struct table {
	char *entries;
	u32 *slots; /* an entry's number plus one, and in the bits that are left its hash's */
	u32 len;
	u32 nr_slots;
	u32 key_size;
	u32 entry_size;
};

void table_init(struct table *table, size_t key_size, size_t entry_size);
void table_free(struct table *table);
void table_clear(struct table *table);
/* Frees what finds a key. The entries stay, for table_at() alone. */
void table_seal(struct table *table);

/* Returns the key's number. The rest of a new entry is zero. */
u32 table_add(struct table *table, const void *key);
u32 table_find(const struct table *table, const void *key);
/* A hint that the key will soon be added or looked for. */
void table_prefetch(const struct table *table, const void *key);

static inline void *table_at(const struct table *table, u32 number)
{
	return table->entries + (size_t)number * table->entry_size;
}

/* Returns the key's entry, adding it if need be. */
static inline void *table_entry(struct table *table, const void *key)
{
	u32 number = table_add(table, key);

	return table_at(table, number);
}

#endif
