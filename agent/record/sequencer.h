/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record/sequencer.h: puts samples and records of scheduling in order of time, and into the windows
 * that they belong to. They come a CPU at a time, and late if they had to wait for a table, so a
 * window is held until it has all. Times are CLOCK_MONOTONIC, except in the windows.
 */
#ifndef RECORD_SEQUENCER_H
#define RECORD_SEQUENCER_H

#include "profile/copy.h"
#include "resolve/resolver.h"

struct sequencer_config {
	enum switch_detail switches;
	struct cpuset cpus; /* whose threads' waits count */
	bool is_of_cpus; /* and not of some tasks */
	bool spares_newcomers; /* as for thread states */
	u64 slice_ns; /* as for a window sink */
	bool keeps_trace;
	bool drops_excess; /* of a trace; otherwise a full window has to be ended */
	u32 max_trace_entries; /* of a window. The other memory is in proportion. */
	u32 waits_room;
};

/* What a source's flush has come to. */
struct flush {
	u64 time_ns; /* all records before it have been handed over */
	u64 done_ns; /* and none of this flush's is later than this */
	u64 lost_switches; /* since the last */
	bool tells_outsiders;
	bool is_last; /* its time is from before the source stopped, but all samples count */
};

struct sequencer;

struct sequencer *sequencer_new(const struct sequencer_config *config);
/* Takes NULL. */
void sequencer_free(struct sequencer *sequencer);
struct sample_sink *sequencer_sink(struct sequencer *sequencer);
/* A source is about to start. Windows have the keys and events of @like. No window may be held. */
void sequencer_begin(struct sequencer *sequencer, struct dict *dict, const struct window *like,
		     u64 time_ns);

/* Must follow each flush. */
void sequencer_add_flush(struct sequencer *sequencer, const struct flush *flush);
/* Ends a window at the flush that was just added. @head has no rows, and is copied. */
void sequencer_end_window(struct sequencer *sequencer, const struct window *head);
/* The same at an earlier time, when the flush that was due could not be made. */
void sequencer_end_window_at(struct sequencer *sequencer, const struct window *head, u64 time_ns);
/*
 * Works through the flushes that were done before @until_ns, up to one that ends a window. If there
 * is such, it initialises @window, and returns true.
 */
bool sequencer_next(struct sequencer *sequencer, u64 until_ns, struct window *window);

bool sequencer_holds_flushes(const struct sequencer *sequencer);
bool sequencer_needs_flush(const struct sequencer *sequencer);
bool sequencer_window_is_full(const struct sequencer *sequencer);
/* Whether it holds so much that samples must stop waiting for their tables. */
bool sequencer_overflows(const struct sequencer *sequencer);

/*
 * Appends the threads that the source should be asked for now. Returns true if all the others of
 * the scope should be too: at the start, and when records have been lost.
 */
bool sequencer_wants_threads(struct sequencer *sequencer, u64 now_ns, u32_vec *tids);
/* Follows that search. */
void sequencer_end_search(struct sequencer *sequencer, u64 now_ns);

/* Moves all its IDs to another dictionary. Context: straight after a window, with no flush held. */
void sequencer_renumber(struct sequencer *sequencer, struct dict_copier *copier);

#endif
