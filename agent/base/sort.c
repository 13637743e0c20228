// SPDX-License-Identifier: GPL-2.0
/*
 * A radix sort, from the last digit of the last key, which skips the digits that all items share.
 */
#include <string.h>

#include "base/mem.h"
#include "base/sort.h"

#define DIGIT_BITS 7
#define DIGIT_MASK ((1U << DIGIT_BITS) - 1)

struct place {
	u32 index;
	u32 value;
};

struct sorting {
	const u8 *items;
	u32 count;
	size_t size;
	struct place *order;
	struct place *spare;
};

static void sort_by_digit(struct sorting *sorting, unsigned int shift)
{
	struct place *from = sorting->order, *end = from + sorting->count, *to = sorting->spare;
	u32 starts[DIGIT_MASK + 2] = {};

	for (const struct place *at = from; at < end; at++)
		starts[(at->value >> shift & DIGIT_MASK) + 1]++;
	for (u32 digit = 0; digit < DIGIT_MASK; digit++)
		starts[digit + 1] += starts[digit];
	for (const struct place *at = from; at < end; at++)
		to[starts[at->value >> shift & DIGIT_MASK]++] = *at;
	sorting->order = to;
	sorting->spare = from;
}

static u32 word_of(const u8 *member, size_t bytes, unsigned int shift)
{
	if (bytes == sizeof(u32))
		return *(const u32 *)member;
	return bytes == sizeof(u16) ? *(const u16 *)member : (u32)(*(const u64 *)member >> shift);
}

static void sort_by_word(struct sorting *sorting, struct sort_member key, unsigned int shift)
{
	const u8 *members = sorting->items + key.offset;
	u32 first = word_of(members, key.bytes, shift), varying = 0;

	for (struct place *at = sorting->order; at < sorting->order + sorting->count; at++) {
		at->value = word_of(members + at->index * sorting->size, key.bytes, shift);
		varying |= at->value ^ first;
	}
	for (unsigned int bit = 0; bit < 32; bit += DIGIT_BITS)
		if (varying >> bit & DIGIT_MASK)
			sort_by_digit(sorting, bit);
}

/* Follows each cycle of the permutation, so that it needs no second copy of the items. */
static void move_items(u8 *items, size_t size, struct place *order, u32 count)
{
	void *first = mem_resize(NULL, 1, size);

	for (u32 start = 0, at; start < count; start++) {
		if (order[start].index == start)
			continue;
		memcpy(first, items + start * size, size);
		for (at = start; order[at].index != start;) {
			u32 next = order[at].index;

			memcpy(items + at * size, items + next * size, size);
			order[at].index = at;
			at = next;
		}
		memcpy(items + at * size, first, size);
		order[at].index = at;
	}
	free(first);
}

void sort_by_members(void *items, u32 count, size_t size, const struct sort_member *keys,
		     size_t nr_keys)
{
	struct sorting sorting = { items, count, size, NULL, NULL };
	struct place *places;

	if (count < 2)
		return;
	sorting.order = places = mem_resize(NULL, count, 2 * sizeof(*places));
	sorting.spare = places + count;
	for (u32 i = 0; i < count; i++)
		places[i].index = i;
	while (nr_keys--)
		for (unsigned int shift = 0; shift < keys[nr_keys].bytes * 8U; shift += 32)
			sort_by_word(&sorting, keys[nr_keys], shift);
	move_items(items, size, sorting.order, count);
	free(places);
}
