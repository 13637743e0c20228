// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/mem.h"
#include "base/table.h"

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

/* At most half of the slots are ever in use. */
void table_grow(struct table *table)
{
	u32 mask;

	table->nr_slots = table->nr_slots ? table->nr_slots * 2 : 16;
	mask = table->nr_slots - 1;
	free(table->slots);
	table->entries = mem_resize(table->entries, table->nr_slots / 2, table->entry_size);
	table->slots = mem_zalloc(table->nr_slots, sizeof(*table->slots));
	for (u32 i = 0; i < table->len; i++) {
		u32 hash = table_hash(table_at(table, i), table->key_size), at = hash;

		while (table->slots[at & mask])
			at++;
		table->slots[at & mask] = (hash & ~mask) | (i + 1);
	}
}

u32 table_add(struct table *table, const void *key)
{
	return table_add_inline(table, key, table->key_size, table->entry_size);
}

u32 table_find(const struct table *table, const void *key)
{
	const u32 *slot;

	if (!table->len)
		return TABLE_ABSENT;
	slot = table_slot(table, key, table_hash(key, table->key_size), table->key_size,
			  table->entry_size);
	return (*slot & (table->nr_slots - 1)) - 1;
}

void table_prefetch(const struct table *table, const void *key)
{
	if (table->slots)
		__builtin_prefetch(
			&table->slots[table_hash(key, table->key_size) & (table->nr_slots - 1)]);
}
