/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box/notes.h: what a collector tells the black box of its own boot, so that the next one need not
 * guess. A later release must still read them.
 *
 * They are pairs of a key and a value, each ended by a zero. Those whose key has no '@' in front are
 * the properties of the boot's windows. The others are "@kernel", the kernel's build ID, and for each
 * event "@event TYPE CONFIG FLAGS FIELD", in hexadecimal, for the fields of a struct window_event.
 */
#ifndef BOX_NOTES_H
#define BOX_NOTES_H

#include "box/image.h"
#include "event/event.h"
#include "profile/window.h"

/* Appends what fits in a run's header. The boot's ID always does. */
void box_notes_write(bytes *out, const struct dict *dict, u32 origin, const event_vec *events,
		     const char *kernel_identity);

/* Two lists of properties. */
struct box_notes {
	u32 origin; /* ID_NONE if no collector ran */
	u32 others;
};

struct box_notes box_notes_read(struct dict *dict, const struct fieldprof_box_run *header);
/* Or "". It lasts until the dictionary grows. */
const char *box_notes_kernel(const struct box_notes *notes, const struct dict *dict);
/* The event of a block. Without a note on it, it gets a name from its numbers. */
struct window_event box_notes_event(const struct box_notes *notes, struct dict *dict,
				    const struct fieldprof_box_block *block);

#endif
