// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/mem.h"
#include "base/id_table.h"

#define MIN_SLOTS 16
#define SLOTS_IN_PAGE 1024 /* at least */

void id_table_init(struct id_table *table, size_t key_size, size_t entry_size)
{
	*table = (struct id_table){ .key_size = key_size, .entry_size = entry_size };
}

void id_table_free(struct id_table *table)
{
	free(table->entries);
	free(table->slots);
	id_table_init(table, table->key_size, table->entry_size);
}

void id_table_clear(struct id_table *table)
{
	table->len = 0;
	if (table->slots)
		memset(table->slots, 0, table->nr_slots * sizeof(*table->slots));
}

void id_table_seal(struct id_table *table)
{
	free(table->slots);
	table->slots = NULL;
}

/* At most half of the slots are ever in use. */
static void resize(struct id_table *table, u32 nr_slots)
{
	u32 mask = nr_slots - 1;

	table->nr_slots = nr_slots;
	free(table->slots);
	table->entries = mem_resize(table->entries, table->nr_slots / 2, table->entry_size);
	table->slots = mem_zalloc(table->nr_slots, sizeof(*table->slots));
	for (u32 i = 0; i < table->len; i++) {
		u32 hash = id_table_hash(id_table_at(table, i), table->key_size), at = hash;

		while (table->slots[at & mask])
			at++;
		table->slots[at & mask] = (hash & ~mask) | (i + 1);
	}
}

void id_table_grow(struct id_table *table)
{
	resize(table, table->nr_slots ? table->nr_slots * 2 : MIN_SLOTS);
}

void id_table_reserve(struct id_table *table, u32 count)
{
	u32 nr_slots = MIN_SLOTS;

	while (nr_slots / 2 < count)
		nr_slots *= 2;
	if (nr_slots > table->nr_slots)
		resize(table, nr_slots);
}

void id_table_preallocate(struct id_table *table, u32 count)
{
	if (count <= table->len)
		return;
	id_table_reserve(table, count);
	memset(id_table_at(table, table->len), 0, (size_t)(count - table->len) * table->entry_size);
	for (u32 i = 0; i < table->nr_slots; i += SLOTS_IN_PAGE)
		((volatile u32 *)table->slots)[i] = table->slots[i];
}

u32 id_table_add(struct id_table *table, const void *key)
{
	return id_table_insert(table, key, table->key_size, table->entry_size);
}

u32 id_table_find(const struct id_table *table, const void *key)
{
	const u32 *slot;

	if (!table->len)
		return ID_TABLE_ABSENT;
	slot = id_table_slot(table, key, id_table_hash(key, table->key_size), table->key_size,
			     table->entry_size);
	return (*slot & (table->nr_slots - 1)) - 1;
}

void id_table_prefetch(const struct id_table *table, const void *key)
{
	if (table->slots)
		__builtin_prefetch(
			&table->slots[id_table_hash(key, table->key_size) & (table->nr_slots - 1)]);
}
