// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "support/test.h"

struct item {
	u64 wide;
	u32 place;
	u16 narrow;
	u16 unused;
};

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return COMPARE(a->narrow, b->narrow)	 ?:
		       COMPARE(a->wide, b->wide) ?:
						   COMPARE(a->place, b->place);
}

TEST(the_order_is_that_of_qsort_and_equal_items_keep_their_places)
{
	static const struct sort_member keys[] = { SORT_MEMBER(struct item, narrow),
						   SORT_MEMBER(struct item, wide) };
	struct item ours[300], theirs[ARRAY_SIZE(ours)];

	for (u32 count = 0; count <= ARRAY_SIZE(ours); count++) {
		u64 varying = random_wide();

		for (u32 i = 0; i < count; i++)
			ours[i] = (struct item){ random_u64() & varying, i,
						 random_below(3) << count % 15, 0 };
		memcpy(theirs, ours, count * sizeof(*ours));
		qsort(theirs, count, sizeof(*theirs), compare_items);
		sort_by_members(ours, count, sizeof(*ours), keys, ARRAY_SIZE(keys));
		assert_int_equal(memcmp(ours, theirs, count * sizeof(*ours)), 0);
	}
}
