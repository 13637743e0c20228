// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>

#include "base/search.h"

struct search {
	void *items;
	search_reader *read;
	u64 value;
	size_t *count;
};

/* Nothing is ever equal, so bsearch() goes on until it has seen the items on both sides. */
static int compare_to_item(const void *key, const void *number)
{
	const struct search *search = key;

	if (search->read(search->items, (uintptr_t)number - 1) > search->value)
		return -1;
	*search->count = (uintptr_t)number;
	return 1;
}

size_t search_count_up_to(void *items, size_t count, search_reader *read, u64 value)
{
	size_t found = 0;
	struct search search = { items, read, value, &found };

	/* bsearch() reads no item itself, so it is given their numbers, from 1, for addresses. */
	return bsearch(&search, (void *)1, count, 1, compare_to_item) ? 0 : found;
}

struct array {
	const u8 *items;
	size_t size;
	size_t offset;
};

static u64 read_member(void *items, size_t index)
{
	const struct array *array = items;

	return *(const u64 *)(array->items + index * array->size + array->offset);
}

size_t search_array(const void *items, size_t count, size_t size, size_t offset, u64 value)
{
	return search_count_up_to(&(struct array){ items, size, offset }, count, read_member,
				  value);
}
