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

static bool keys_equal(const key_word *a, const key_word *b, u32 words)
{
	while (words--)
		if (*a++ != *b++)
			return false;
	return true;
}

/* The slot that holds the key, or the empty one where it belongs. */
static u32 *find_slot(const struct table *table, const key_word *key)
{
	u32 words = table->key_size / sizeof(*key);
	u32 hash = 0;

	for (u32 i = 0; i < words; i++)
		hash = ((hash << 13 | hash >> 19) ^ key[i]) * 0x9e3779b1U;
	for (hash ^= hash >> 15;; hash++) {
		u32 *slot = &table->slots[hash & (table->nr_slots - 1)];

		if (!*slot || keys_equal(table_at(table, *slot - 1), key, words))
			return slot;
	}
}

/* At most half of the slots are ever in use. */
static void grow(struct table *table)
{
	table->nr_slots = table->nr_slots ? table->nr_slots * 2 : 16;
	table->entries = mem_resize(table->entries, table->nr_slots / 2, table->entry_size);
	free(table->slots);
	table->slots = mem_zalloc(table->nr_slots, sizeof(*table->slots));
	for (u32 i = 0; i < table->len; i++)
		*find_slot(table, table_at(table, i)) = i + 1;
}

u32 table_add(struct table *table, const void *key)
{
	u32 *slot;

	if (table->len == table->nr_slots / 2)
		grow(table);
	slot = find_slot(table, key);
	if (!*slot) {
		char *entry = table_at(table, table->len);

		memcpy(entry, key, table->key_size);
		memset(entry + table->key_size, 0, table->entry_size - table->key_size);
		*slot = ++table->len;
	}
	return *slot - 1;
}

u32 table_find(const struct table *table, const void *key)
{
	return table->len ? *find_slot(table, key) - 1 : TABLE_ABSENT;
}
