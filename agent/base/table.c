// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/mem.h"
#include "base/table.h"

/* Keys are structs of any type. */
typedef u32 __attribute__((may_alias)) key_word;

void table_init(struct table *table, size_t key_size, size_t entry_size)
{
	*table = (struct table){ .key_size = key_size, .entry_size = entry_size };
}

void table_free(struct table *table)
{
	free(table->entries);
	free(table->slots);
	table_init(table, table->key_size, table->entry_size);
}

void table_clear(struct table *table)
{
	table->len = 0;
	if (table->slots)
		memset(table->slots, 0, table->nr_slots * sizeof(*table->slots));
}

void table_seal(struct table *table)
{
	free(table->slots);
	table->slots = NULL;
}

static bool keys_equal(const key_word *a, const key_word *b, u32 words)
{
	while (words--)
		if (*a++ != *b++)
			return false;
	return true;
}

static u32 hash_key(const struct table *table, const key_word *key)
{
	u32 hash = 0;

	for (u32 words = table->key_size / sizeof(*key); words; words--)
		hash = ((hash << 13 | hash >> 19) ^ *key++) * 0x9e3779b1U;
	return hash ^ hash >> 15;
}

static u32 number_in(const struct table *table, u32 slot)
{
	return (slot & (table->nr_slots - 1)) - 1;
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline u32 *find_slot(const struct table *table, const key_word *key, u32 hash)
{
	u32 mask = table->nr_slots - 1;

	for (u32 at = hash;; at++) {
		u32 *slot = &table->slots[at & mask];

		if (!*slot ||
		    ((*slot ^ hash) <= mask && keys_equal(table_at(table, number_in(table, *slot)),
							  key, table->key_size / sizeof(*key))))
			return slot;
	}
}

static u32 make_slot(const struct table *table, u32 hash, u32 number)
{
	return (hash & ~(table->nr_slots - 1)) | (number + 1);
}

/* At most half of the slots are ever in use. */
static void grow(struct table *table)
{
	table->nr_slots = table->nr_slots ? table->nr_slots * 2 : 16;
	free(table->slots);
	table->entries = mem_resize(table->entries, table->nr_slots / 2, table->entry_size);
	table->slots = mem_zalloc(table->nr_slots, sizeof(*table->slots));
	for (u32 i = 0; i < table->len; i++) {
		u32 hash = hash_key(table, table_at(table, i)), at = hash;

		while (table->slots[at & (table->nr_slots - 1)])
			at++;
		table->slots[at & (table->nr_slots - 1)] = make_slot(table, hash, i);
	}
}

u32 table_add(struct table *table, const void *key)
{
	u32 hash = hash_key(table, key), *slot;

	if (table->len == table->nr_slots / 2)
		grow(table);
	slot = find_slot(table, key, hash);
	if (!*slot) {
		char *entry = table_at(table, table->len);

		memcpy(entry, key, table->key_size);
		if (table->entry_size > table->key_size)
			memset(entry + table->key_size, 0, table->entry_size - table->key_size);
		*slot = make_slot(table, hash, table->len++);
	}
	return number_in(table, *slot);
}

u32 table_find(const struct table *table, const void *key)
{
	return table->len ? number_in(table, *find_slot(table, key, hash_key(table, key))) :
			    TABLE_ABSENT;
}

void table_prefetch(const struct table *table, const void *key)
{
	if (table->slots)
		__builtin_prefetch(&table->slots[hash_key(table, key) & (table->nr_slots - 1)]);
}
