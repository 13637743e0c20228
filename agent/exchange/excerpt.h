/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/excerpt.h: writes a selection of recordings as one recording, thinned to fit a size. */
#ifndef EXCHANGE_EXCERPT_H
#define EXCHANGE_EXCERPT_H

#include "format/output_file.h"
#include "query/selection.h"

struct excerpt_request {
	const name_vec *paths;
	struct selection *selection;
	u64 max_bytes; /* 0 to keep everything */
	struct dict *dict;
	struct symbolizer *symbolizer; /* of @dict; needed only to select by a key of the frame */
	struct warnings *warnings; /* is also told what was given up */
	struct output *output;
};

/*
 * Reads the recordings about a dozen times if they have to be thinned. Fails, having written
 * nothing, with -ENODATA if nothing is selected and with -EFBIG if the least detail is too large.
 */
int excerpt_write(const struct excerpt_request *request, struct error *err);

#endif
