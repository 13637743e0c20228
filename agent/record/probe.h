/* SPDX-License-Identifier: GPL-2.0 */
/* record/probe.h: tries events on this thread, which spins for a few milliseconds. */
#ifndef RECORD_PROBE_H
#define RECORD_PROBE_H

#include "source/source.h"

/* Fails unless one of @events, which are one name's, takes samples. */
int probe_sampling(const struct source_ops *ops, const event_vec *events, struct error *err);
/* Whether @event has to wait for a counter while this thread runs. */
bool probe_is_crowded(const struct source_ops *ops, const struct event *event);

/* Measures how often each event happens in a busy loop, for a first period. */
int probe_rates(const struct source_ops *ops, const event_vec *events, double *per_second,
		struct error *err);

#endif
