/* SPDX-License-Identifier: GPL-2.0 */
/*
 * format/series.h: the windows of one block. A series has many, and stores each as its difference
 * from the one before. The other blocks with a window read as a series of one.
 */
#ifndef FORMAT_SERIES_H
#define FORMAT_SERIES_H

#include "format/block.h"
#include "format/window_codec.h"

#define SERIES_MAX_WINDOWS 4096

/* Recordings store these values. */
enum series_kind {
	SERIES_PLAIN,
	SERIES_MARKED,
	SERIES_SNAPSHOT, /* see window_is_snapshot() */
	SERIES_KINDS
};

enum series_kind series_kind_of(const struct window *window, const struct dict *dict);
/* Whether the two belong to the same mark, or to none, and are of one kind. */
bool series_may_hold(const struct window *a, const struct window *b, const struct dict *dict);
/* The dictionary must have encoded every ID that the windows use. */
void series_encode(const struct window *windows, size_t count, struct dict_encoder *encoder,
		   bytes *out);

/* A zeroed or freed one has no windows. */
struct series {
	u64 kind; /* may be one that a later release has added */
	char *mark; /* NULL unless it is marked */
	u64 mark_ns; /* 0 in a marked window block */
	u32 count;
	u32 next;
	bool bad; /* and so is every later window */
	bool is_single;
	struct cursor parts[WINDOW_PARTS];
	struct precedent precedent;
};

static inline bool block_has_windows(const struct block *block)
{
	return block->type == BLOCK_WINDOW || block->type == BLOCK_MARKED ||
	       block->type == BLOCK_SERIES;
}

/* Replaces what @series held. It borrows the payload. */
void series_open(struct series *series, const struct block *block);
void series_free(struct series *series);
/* These move on by a window, and fail if that is malformed. Use only one of them on a series. */
bool series_next_id(struct series *series, struct window_id *id);
bool series_next(struct series *series, struct window *window, u32 wanted,
		 struct dict_decoder *decoder);

#endif
