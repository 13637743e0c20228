/* SPDX-License-Identifier: GPL-2.0 */
/* collect/window_buffer.h: the sums in memory, under a cap: the open window, and the latest slices. */
#ifndef COLLECT_WINDOW_BUFFER_H
#define COLLECT_WINDOW_BUFFER_H

#include "profile/window.h"

#define LEDGER_SLICES 300

/* It must not move. */
struct ledger {
	struct dict dict;
	struct window window; /* has no ranges while it is empty */
	struct window slices[LEDGER_SLICES]; /* by number, modulo that */
	u64 stream;
	u64 nr_slices; /* so far */
	size_t renewed_bytes; /* of the dictionary, when it was last replaced */
};

void ledger_init(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

/* Forgets the oldest slice, and returns an empty one that has the stream's next number. */
struct window *ledger_new_slice(struct ledger *ledger);
/* Adds one or more slices to the open window. Returns false if that has to be closed first. */
bool ledger_add(struct ledger *ledger, const struct window *slices);

static inline bool ledger_is_open(const struct ledger *ledger)
{
	return ledger->window.id.ranges.len;
}

/* The number of the oldest slice that is still there. */
static inline u64 ledger_oldest(const struct ledger *ledger)
{
	return ledger->nr_slices - MIN(ledger->nr_slices, LEDGER_SLICES);
}

static inline struct window *ledger_slice(struct ledger *ledger, u64 number)
{
	return &ledger->slices[number % LEDGER_SLICES];
}

size_t ledger_bytes(const struct ledger *ledger);
/*
 * Drops names that nothing uses any more and, above @max_bytes, thins. Returns whether
 * it has replaced the dictionary's contents, which voids all IDs but the ledger's own.
 */
bool ledger_trim(struct ledger *ledger, size_t max_bytes);

#endif
