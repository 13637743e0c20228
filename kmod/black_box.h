/* SPDX-License-Identifier: GPL-2.0 */
/*
 * black_box.h: keeps the latest samples in reserved RAM, as fieldprof_blackbox.h lays down. This sets
 * it up, notes how a run ends, and does its commands. box_feed.h takes the samples.
 *
 * Context: process.
 */
#ifndef FIELDPROF_BLACK_BOX_H
#define FIELDPROF_BLACK_BOX_H

#include <net/genetlink.h>

#include "box_memory.h"
#include "fieldprof_blackbox.h"

/* Cannot fail: the module is of use without a box. */
void black_box_init(void);
/* Nothing may be feeding it. */
void black_box_exit(void);

/* Whether there is reserved RAM to feed. */
static inline bool black_box_exists(void)
{
	return box_memory.bytes;
}

/* Does any FIELDPROF_CMD_BOX_*. Returns 0 or an error; or 1, if black_box_put_reply() has a reply. */
int black_box_command(struct genl_info *info);
/* Adds one attribute of up to FIELDPROF_BOX_PIECE_BYTES for @context, a struct genl_info. */
int black_box_put_reply(void *context, struct sk_buff *skb);

#endif
