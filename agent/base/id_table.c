// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/mem.h"
#include "base/id_table.h"

#define MIN_SLOTS 16
#define SLOTS_IN_PAGE 1024 /* at least */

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
static void resize(struct table *table, u32 nr_slots)
{
	u32 mask = nr_slots - 1;

	table->nr_slots = nr_slots;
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

void table_grow(struct table *table)
{
	resize(table, table->nr_slots ? table->nr_slots * 2 : MIN_SLOTS);
}

void table_reserve(struct table *table, u32 count)
{
	u32 nr_slots = MIN_SLOTS;

	while (nr_slots / 2 < count)
		nr_slots *= 2;
	if (nr_slots > table->nr_slots)
		resize(table, nr_slots);
}

void table_preallocate(struct table *table, u32 count)
{
	if (count <= table->len)
		return;
	table_reserve(table, count);
	memset(table_at(table, table->len), 0, (size_t)(count - table->len) * table->entry_size);
	for (u32 i = 0; i < table->nr_slots; i += SLOTS_IN_PAGE)
		((volatile u32 *)table->slots)[i] = table->slots[i];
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
