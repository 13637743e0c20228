/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/excerpt_rows.h: takes out of a window what a selection's conditions on rows refuse. */
#ifndef EXCHANGE_EXCERPT_ROWS_H
#define EXCHANGE_EXCERPT_ROWS_H

#include "query/selection.h"

/* A note that names those conditions, to free(), or NULL if there are none. */
char *excerpt_rows_note(const struct selection *selection);
/* Filters rows, waits and the trace. @place needs only its dictionary and its symbolizer. */
void excerpt_rows_filter(struct window *window, const struct selection *selection,
			 struct row_frame place);

#endif
