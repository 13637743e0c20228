/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/wait_history.h: the waits and traces of the latest intervals, until a mark wants them.
 *
 * Each is kept encoded, with the names that it uses, which takes a tenth of the memory. It is cut
 * into slices only for a mark, since a sleeping thread is in every one of those.
 */
#ifndef COLLECT_WAIT_HISTORY_H
#define COLLECT_WAIT_HISTORY_H

#include "folder/encoded_window.h"

/* So many threads that slept through an interval stay in its trace. The others are only summed. */
#define HISTORY_MAX_SLEEPERS 256

struct saved_interval {
	struct range slices;
	u64 start_ns;
	u64 end_ns;
	u64 nr_entries; /* of its trace, the dropped ones too */
	bool has_rows_in_trace; /* apart from those in @encoded */
	size_t stored_bytes; /* that it will take in a mark, roughly */
	struct encoded_window encoded; /* empty once it has had to make room */
};

/* A zeroed one with its limits set is ready. */
struct wait_history {
	size_t max_bytes;
	u64 max_stored_bytes;
	VEC(struct saved_interval) intervals; /* oldest first */
};

void wait_history_free(struct wait_history *history);

/*
 * Saves an @interval that has a trace and has become @slices, and forgets those that begin before
 * slice number @oldest. It may add to @dict.
 */
void wait_history_add(struct wait_history *history, const struct window *interval,
		      struct dict *dict, struct range slices, u64 oldest);

#endif
