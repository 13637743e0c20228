/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/push_unsent.h: which of a window's selected rows no earlier run has sent, by any filter. */
#ifndef EXCHANGE_PUSH_UNSENT_H
#define EXCHANGE_PUSH_UNSENT_H

#include "exchange/push_receipts.h"

struct row_matcher {
	/*
	 * Sets a flag for each row that @filter takes or, @loosely, might have taken before the row
	 * lost a name. Returns false if it cannot tell.
	 */
	bool (*match)(void *context, const char *filter, const struct window *window, bool loosely,
		      bool *matches);
	void *context;
};

struct unsent {
	u32_vec rows; /* ascending */
	bool any_sent; /* of the selected rows */
	bool any_doubtful; /* they may have been sent, and are not among @rows */
	/* Some rows match only loosely. They were not sent, which only a receipt for this very block tells. */
	bool any_nameless;
};

/* The caller frees the rows. */
struct unsent unsent_find(const struct receipts *receipts, const struct row_matcher *matcher,
			  const char *filter, const struct window *window);

#endif
