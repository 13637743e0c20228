/* SPDX-License-Identifier: GPL-2.0 */
/* record/window_head.h: what a recorded window has besides its rows: origin, events and totals. */
#ifndef RECORD_WINDOW_HEAD_H
#define RECORD_WINDOW_HEAD_H

#include "record/recorder.h"

/* Sets its origin and its events. @kernel may be NULL. */
void window_head_describe(struct window *window, struct dict *dict,
			  const struct recorder_config *config, const struct scope *scope,
			  const struct kernel *kernel);
/* The plan's events, and then those of waiting. */
void window_head_set_events(struct window *window, struct dict *dict, const struct plan *plan);
/* Adds to its origin what the source can tell of waits. */
void window_head_describe_waits(struct window *window, struct dict *dict,
				const struct source *source);
void window_head_add_totals(struct window *window, const event_vec *events,
			    const struct scope *scope, const total_vec *growth);

#endif
