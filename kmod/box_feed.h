/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box_feed.h: turns the samples of one event into those of the black box, whether or not their ring
 * has room, and adds the stack of a panic.
 */
#ifndef FIELDPROF_BOX_FEED_H
#define FIELDPROF_BOX_FEED_H

#include "box_writer.h"
#include "ring.h"

struct walker;

/* Its owner fills in all but the number of the feed, which is 0 unless it runs. None changes later. */
struct box_feed {
	struct box_source source;
	struct ring __percpu *rings;
	struct walker *walker; /* NULL without stacks */
	bool is_collector;
};

/* Context for these three: process. box_feed_exit() must follow even if box_feed_init() fails. */
int box_feed_init(void);
void box_feed_exit(void);
/*
 * Runs @feed, or none, in place of @old, or of any if that is NULL. Does nothing if @old is not running.
 * Handlers may use the one that was until a grace period has passed.
 */
void box_feed_replace(const struct box_feed *old, struct box_feed *feed);

/* Returns enum fieldprof_box_state, and how many samples have been written. Context: process. */
u32 box_feed_state(u32 *samples);

static inline bool box_feed_is_running(const struct box_feed *feed)
{
	return READ_ONCE(feed->source.feed);
}

/*
 * Whether the box wants the sample that is being taken, which stands for @count of @period each. One
 * of the next two functions must follow if so.
 *
 * Context for all three: an overflow handler, with the feed's ring claimed.
 */
bool box_feed_wants(u32 period, u32 count);
/* For a record that is yet to be committed. */
void box_feed_add(const struct box_feed *feed, const struct fieldprof_sample *record,
		  struct pt_regs *regs);
/* For a sample that has no record. @may_wake is as in struct address_lookup. */
void box_feed_add_unrecorded(const struct box_feed *feed, enum fieldprof_context context,
			     struct pt_regs *regs, bool may_wake);

/* Adds the stack at @regs or, if that is NULL, that of panic(). No sample follows it. */
void box_feed_add_panic(struct pt_regs *regs);

#endif
