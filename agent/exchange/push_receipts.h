/* SPDX-License-Identifier: GPL-2.0 */
/*
 * exchange/push_receipts.h: a file that remembers what a server has accepted.
 *
 * Each line is "STREAM FIRST LAST" for a range of whole windows, with " ROWS" after it for a block
 * that was accepted only up to that row. The stream is hexadecimal. A line that ends in " ?FILTER"
 * is only for the rows which that filter takes. A filter is any one word, and "" takes every row.
 */
#ifndef EXCHANGE_PUSH_RECEIPTS_H
#define EXCHANGE_PUSH_RECEIPTS_H

#include "base/error.h"
#include "profile/window.h"

enum receipt {
	RECEIPT_NONE,
	RECEIPT_ALL,
	RECEIPT_SOME, /* it is merged from windows that were accepted and others that were not */
};

struct receipts;

/* Makes the file and its folders if need be. Fails with -EBUSY while another has it open. */
struct receipts *receipts_open(const char *path, struct error *err);
/* Takes NULL. */
void receipts_close(struct receipts *receipts);

/* All that the file had receipts for when it was opened. */
const string_vec *receipts_filters(const struct receipts *receipts);
/* With RECEIPT_NONE, *@rows says up to which of the block's rows it was accepted. */
enum receipt receipts_find(const struct receipts *receipts, const char *filter,
			   const struct window_id *id, u32 *rows);
int receipts_add_rows(struct receipts *receipts, const char *filter, const struct window_id *id,
		      u32 rows, struct error *err);
int receipts_add(struct receipts *receipts, const char *filter, const struct window_id *id,
		 struct error *err);

#endif
