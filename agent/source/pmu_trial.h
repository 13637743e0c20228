/* SPDX-License-Identifier: GPL-2.0 */
/* source/pmu_trial.h: keeps each CPU busy in turn, to see whether its PMU counts and interrupts. */
#ifndef SOURCE_PMU_TRIAL_H
#define SOURCE_PMU_TRIAL_H

#include "source/pmu_symptom.h"

enum trial_kind {
	TRIAL_QUICK, /* a sound CPU takes 2 ms; it gives up on the rest after a second */
	TRIAL_THOROUGH, /* long enough to compare samples with counts */
	TRIAL_COUNTING, /* takes no samples */
};

struct trial_request {
	const struct machine *machine;
	const struct source_ops *source;
	const event_vec *events; /* of one name, which a busy loop causes all the time */
	struct cpuset cpus;
	bool whole_cpus; /* such counters get their turn where a thread's would wait for ever */
	enum trial_kind kind;
};

/* Each online CPU of the request is in one of these sets. */
struct trial {
	struct cpuset cpus[NR_SYMPTOMS];
	struct cpuset untried;
	/* Over the CPUs with SYMPTOM_SHORT. */
	u64 due;
	u64 taken;
};

/* Fails only if the source does. */
int trial_run(const struct trial_request *request, struct trial *trial, struct error *err);
enum symptom trial_worst(const struct trial *trial);
/* Of the events of one name, that of @cpu; or NULL. */
const struct event *trial_event_on(const event_vec *events, int cpu);

/*
 * Counts all of @events at once on @cpu, and returns how many had a counter at a time; or a
 * negative errno.
 */
int trial_free_counters(const struct machine *machine, const struct source_ops *source,
			const event_vec *events, int cpu, struct error *err);

#endif
