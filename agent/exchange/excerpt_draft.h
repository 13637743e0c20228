/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/excerpt_draft.h: merges, thins and encodes an excerpt's windows, at one step of detail. */
#ifndef EXCHANGE_EXCERPT_DRAFT_H
#define EXCHANGE_EXCERPT_DRAFT_H

#include "exchange/excerpt_detail.h"
#include "folder/append_buffer.h"

/* A window's number, before which marked windows are never merged with later ones. */
struct excerpt_edge {
	u64 stream;
	u64 number;
};

/* What all drafts of an excerpt go by. */
struct excerpt_outline {
	struct id_table edges;
	u64 nr_unmarked; /* windows */
};

/* It must not move. */
struct excerpt_draft {
	struct append_buffer buffer; /* the caller empties its blocks */
	const struct excerpt_outline *outline;
	struct excerpt_detail detail;
	u64 nr_unmarked; /* so far */
	bool has_merged; /* these three say what it has given up */
	bool has_thinned;
	bool has_dropped_traces;

	struct dict dict; /* of the sum */
	struct window sum;
	u32 level; /* of the sum */
	u64 span; /* at that level */
	u64 top_span; /* at the top level: the windows of one have one level */
	u32 top_mark; /* the mark_ns of those */
};

/* Borrows @outline and @packer. The blocks begin with a file header. */
void excerpt_draft_init(struct excerpt_draft *draft, const struct excerpt_outline *outline,
			const struct excerpt_detail *detail, struct block_packer *packer);
void excerpt_draft_free(struct excerpt_draft *draft);
/* It may change @window, and add to @dict. */
void excerpt_draft_add(struct excerpt_draft *draft, struct dict *dict, struct window *window);
/* Encodes all that waits. */
void excerpt_draft_finish(struct excerpt_draft *draft);

#endif
