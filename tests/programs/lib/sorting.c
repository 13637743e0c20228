// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "sorting.h"

int sort_through(struct item *items, size_t count, int (*compare)(const void *, const void *))
{
	qsort(items, count, sizeof(*items), compare);
	return items[0].key != items[count - 1].key;
}
