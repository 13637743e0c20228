/* SPDX-License-Identifier: GPL-2.0 */
/* record/origin.h: what a recording says of where it was made. */
#ifndef RECORD_ORIGIN_H
#define RECORD_ORIGIN_H

#include "event/machine.h"
#include "profile/window.h"

/* Returns a list of properties. Each of @labels is "KEY=VALUE". @board may be NULL. */
u32 origin_describe(struct dict *dict, const struct machine *machine, const char *source,
		    const char *board, const name_vec *labels);
/* The date as the board's clock has it now. */
struct anchor origin_anchor(const struct dict *dict, u32 origin);
/* Whether the clock was set between two anchors. */
bool anchors_disagree(const struct anchor *a, const struct anchor *b);

#endif
