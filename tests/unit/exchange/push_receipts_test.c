// SPDX-License-Identifier: GPL-2.0
#include "exchange/push_receipts.h"
#include "support/files.h"
#include "support/test.h"

#define WINDOWS 200

static struct receipts *open_receipts(void)
{
	struct error err;
	struct receipts *receipts = receipts_open("deep/down/state", &err);

	assert_non_null(receipts);
	return receipts;
}

#define ID(stream, first, last) \
	(&(struct window_id){ stream, { &(struct range){ first, last }, 1, 1 } })

TEST(a_merged_block_is_sent_only_if_none_of_its_windows_was)
{
	struct receipts *receipts = open_receipts();
	bool sent[WINDOWS] = {};
	struct error err;
	u32 rows;

	for (int i = 0; i < WINDOWS; i++) {
		u32 number = random_below(WINDOWS);

		sent[number] = true;
		assert_int_equal(receipts_add(receipts, "", ID(7, number, number), &err), 0);
	}
	/* The second reads what the first has tidied. */
	for (int i = 0; i < 2; i++) {
		receipts_close(receipts);
		receipts = open_receipts();
	}
	for (u32 first = 0; first < WINDOWS; first++) {
		for (u32 last = first, count = 0; last < MIN(first + 6, WINDOWS + 0U); last++) {
			count += sent[last];
			assert_int_equal(receipts_find(receipts, "", ID(7, first, last), &rows),
					 count == last - first + 1 ? RECEIPT_ALL :
					 count			   ? RECEIPT_SOME :
								     RECEIPT_NONE);
		}
		assert_int_equal(receipts_find(receipts, "", ID(8, first, first), &rows),
				 RECEIPT_NONE);
	}
	receipts_close(receipts);
}

TEST(a_block_that_was_begun_goes_on_only_as_itself)
{
	struct receipts *receipts = open_receipts();
	struct error err;
	u32 rows;

	assert_int_equal(receipts_add_rows(receipts, "", ID(1, 600, 1199), 10, &err), 0);
	assert_int_equal(receipts_add_rows(receipts, "", ID(1, 600, 1199), 25, &err), 0);
	receipts_close(receipts);
	receipts = open_receipts();
	assert_int_equal(receipts_find(receipts, "", ID(1, 600, 1199), &rows), RECEIPT_NONE);
	assert_int_equal(rows, 25);
	assert_int_equal(receipts_find(receipts, "", ID(1, 0, 35999), &rows), RECEIPT_SOME);
	receipts_close(receipts);
}

TEST(a_receipt_is_for_its_own_filter_until_one_for_all_rows_replaces_it)
{
	struct receipts *receipts;
	struct error err;
	u32 rows;

	put_text("deep/down/state", "\na 0 9\na 10 19 4\n");
	receipts = open_receipts();
	assert_int_equal(receipts_add(receipts, "comm=x", ID(10, 0, 9), &err), 0);
	assert_int_equal(receipts_add(receipts, "comm=x", ID(10, 20, 29), &err), 0);
	assert_int_equal(receipts_add_rows(receipts, "dso=y?", ID(10, 20, 29), 3, &err), 0);
	receipts_close(receipts);
	receipts = open_receipts();
	assert_string_equal((char *)get_file("deep/down/state").at,
			    "\na 0 9\na 20 29 ?comm=x\na 10 19 4\na 20 29 3 ?dso=y?\n");
	assert_int_equal(receipts_find(receipts, "", ID(10, 0, 9), &rows), RECEIPT_ALL);
	assert_int_equal(receipts_find(receipts, "comm=x", ID(10, 20, 29), &rows), RECEIPT_ALL);
	assert_int_equal(receipts_find(receipts, "", ID(10, 20, 29), &rows), RECEIPT_NONE);
	assert_int_equal(rows, 0);
	assert_int_equal(receipts_find(receipts, "dso=y?", ID(10, 20, 29), &rows), RECEIPT_NONE);
	assert_int_equal(rows, 3);
	receipts_close(receipts);
}
