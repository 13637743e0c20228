/* SPDX-License-Identifier: GPL-2.0 */
/* measure/plan.h: chooses the source, the default event and the first periods. */
#ifndef MEASURE_PLAN_H
#define MEASURE_PLAN_H

#include "source/source.h"

#define PLAN_DEFAULT_HZ 997
#define PLAN_MAX_HZ 20000

struct plan {
	const struct source_ops *source; /* NULL to choose */
	event_vec events; /* empty to choose */
	event_vec counted; /* to be counted beside the sampled ones, which they then join */
	u64 period; /* for events that have none of their own; 0 to follow @hz */
	u32 hz;
	bool stacks;
	bool off_cpu; /* adds the events "blocked" and "runnable"; needs @stacks */
	bool traces; /* windows keep each sample and switch */
	bool args; /* tasks have their command lines */

	/* plan_sampling() sets these. */
	struct error
		fault; /* of the PMU, and what is done about it; the code is 0 if it has none */
	struct cpuset faulty_cpus; /* that a named event is sampled on in spite of it */
	bool may_fall_back; /* the event is the default one, and no timer yet */
};

/* In any letter case. Returns NULL if there is none. */
const struct source_ops *plan_source_named(const char *name);
/* Whether the source that will be chosen lets this user count in the kernel too. */
bool plan_may_count_kernel(const struct plan *plan);
/* Prefers the module. If that is there and cannot be used, @notes says so. */
int plan_choose_source(struct plan *plan, struct warnings *notes, struct error *err);
/* Drops events of clusters that have no CPU in @scope. */
int plan_fit_scope(struct plan *plan, const struct scope *scope, struct error *err);
/*
 * Does both of the above, and passes over the module if the events need what it cannot do. If the
 * module was asked for, groups are broken up instead, and what it would count wrongly is refused.
 * Events may be dropped or merged, so pointers to them go stale. Every fallback goes to @notes.
 */
int plan_counting(struct plan *plan, const struct machine *machine, const struct scope *scope,
		  struct warnings *notes, struct error *err);
/*
 * The same, with a default event, and a period for each event that takes samples. It tries the PMU
 * on each CPU. A fault turns the default into a timer; named events stay, or fail with -EIO if they
 * could take no sample at all.
 */
int plan_sampling(struct plan *plan, const struct machine *machine, const struct scope *scope,
		  struct warnings *notes, struct error *err);
/* Appends a timer that takes over the sampling from the default event, and adds that to @fault. */
int plan_fall_back(struct plan *plan, const struct machine *machine, struct error *fault,
		   struct error *err);

#endif
