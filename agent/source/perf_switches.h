/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_switches.h: the perf source's records of scheduling. */
#ifndef SOURCE_PERF_SWITCHES_H
#define SOURCE_PERF_SWITCHES_H

#include "source/perf_naming.h"

struct perf_switches;

/* Borrows @config and @naming, and sets what @source tells. */
struct perf_switches *perf_switches_open(const struct source_config *config,
					 struct perf_naming *naming, struct source *source,
					 struct error *err);
/* Takes NULL. */
void perf_switches_close(struct perf_switches *switches);

/* Hands over the switches up to @until_ns. */
void perf_switches_drain(struct perf_switches *switches, u64 until_ns);
/* Takes the origin of a sample from @cpu, which shows who runs there until it first switches. */
void perf_switches_note_sample(struct perf_switches *switches, int cpu,
			       const struct perf_origin *origin);
/* Drains, tells who is running at @time_ns, and appends the losses to @totals. */
void perf_switches_flush(struct perf_switches *switches, u64 time_ns, total_vec *totals);

/* As the source's operations. */
void perf_switches_find_threads(struct perf_switches *switches, const u32_vec *tids);
void perf_switches_renew_cpu(struct perf_switches *switches, int cpu);
void perf_switches_stop(struct perf_switches *switches);

#endif
