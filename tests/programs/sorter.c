// SPDX-License-Identifier: GPL-2.0
/*
 * sorter ROUNDS: main() calls sort_round(), which calls shuffle() and a library's sort_through(), which
 * calls qsort(), which calls compare(), which calls weigh().
 */
#include <stdlib.h>

#include "burn.h"
#include "lib/sorting.h"

#define ITEMS 3000

static struct item items[ITEMS];

static NOINLINE int weigh(const struct item *item)
{
	return (int)(item->key % 100003);
}

static NOINLINE int compare(const void *left, const void *right)
{
	return weigh(left) - weigh(right);
}

static NOINLINE void shuffle(uint32_t *seed)
{
	for (int i = 0; i < ITEMS; i++)
		items[i].key = uneven(seed, 1000000);
}

static NOINLINE int sort_round(uint32_t *seed)
{
	shuffle(seed);
	return sort_through(items, ITEMS, compare) + 1;
}

int main(int argc, char **argv)
{
	uint32_t seed = 1;
	int sum = 0;

	for (long rounds = strtol(argv[argc - 1], NULL, 10); rounds--;)
		sum += sort_round(&seed);
	return !sum;
}
