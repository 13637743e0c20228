/* SPDX-License-Identifier: GPL-2.0 */
/* source/event_probe.h: tries events on this thread, which spins for a few milliseconds. */
#ifndef SOURCE_EVENT_PROBE_H
#define SOURCE_EVENT_PROBE_H

#include "source/source.h"

#define PROBE_PERIOD 500000

/* It must not move while it is open. */
struct probe {
	event_vec events;
	struct scope scope;
	struct source *source;
	total_vec totals; /* as of the last spin */
	int cpu; /* whose samples are counted; -1 for any */
	u64 samples[FIELDPROF_MAX_EVENTS];
};

/*
 * Starts @events, each on its own and with @period, on all that runs on @cpus or, if that is NULL,
 * on this thread. They keep their order. Close the probe even if this fails.
 */
int probe_open(struct probe *probe, const struct source_ops *ops, const event_vec *events,
	       const struct cpuset *cpus, u64 period, struct error *err);
/* Spins for @ns of this thread's time, and brings the totals and samples up to date. */
int probe_spin(struct probe *probe, u64 ns, struct error *err);
void probe_close(struct probe *probe);

/* Fails unless one of @events, which are one name's, takes samples. */
int probe_sampling(const struct source_ops *ops, const event_vec *events, struct error *err);
/* Measures how often each event happens in a busy loop, for a first period. */
int probe_rates(const struct source_ops *ops, const event_vec *events, double *per_second,
		struct error *err);
/* Moves cycles to a general counter, where the core has a code for that and its own is taken. */
void probe_spare_cycle_counter(const struct source_ops *ops, const struct machine *machine,
			       event_vec *events);

#endif
