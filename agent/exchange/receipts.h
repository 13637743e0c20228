/* SPDX-License-Identifier: GPL-2.0 */
/*
 * exchange/receipts.h: a file that remembers what a server has accepted.
 *
 * Each line is "STREAM FIRST LAST" for a range of whole windows, with " ROWS" after it for a block
 * of which only so many rows were accepted. The stream is hexadecimal.
 */
#ifndef EXCHANGE_RECEIPTS_H
#define EXCHANGE_RECEIPTS_H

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

/* With RECEIPT_NONE, *@rows says how many of the block's first rows were accepted. */
enum receipt receipts_find(const struct receipts *receipts, const struct window_id *id, u32 *rows);
int receipts_add_rows(struct receipts *receipts, const struct window_id *id, u32 rows,
		      struct error *err);
int receipts_add(struct receipts *receipts, const struct window_id *id, struct error *err);

#endif
