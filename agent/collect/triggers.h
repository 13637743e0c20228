/* SPDX-License-Identifier: GPL-2.0 */
/* collect/triggers.h: decides when the collector marks by itself. See docs/reference/triggers.md. */
#ifndef COLLECT_TRIGGERS_H
#define COLLECT_TRIGGERS_H

#include "collect/user_trigger.h"

struct triggers;

/* Takes up what an earlier run has left in the collector's @folder. @root holds proc/ and sys/. */
struct triggers *triggers_new(const char *folder, const char *root);
/* Leaves what is worth it in the folder. Takes NULL. */
void triggers_free(struct triggers *triggers);

/* Judges the next interval. Returns how many marks have been held back since the last one. */
u32 triggers_judge(struct triggers *triggers, struct trigger_plan *plan, const struct dict *dict,
		   const struct window *interval, struct warnings *notes);
/* The second half of that, for a reading that is at hand. */
u32 triggers_judge_reading(struct triggers *triggers, struct trigger_plan *plan,
			   const struct board_reading *reading, struct warnings *notes);
/*
 * The text of the next mark that is due, good until the next call. When none is left, it saves what
 * has to be saved, and returns NULL.
 */
const char *triggers_next_mark(struct triggers *triggers);

#endif
