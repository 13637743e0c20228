/* SPDX-License-Identifier: GPL-2.0 */
/*
 * resolve/cpu_budget.h: says when there is time for work that can wait, so that the whole process
 * stays under 1% of a CPU in any ten seconds.
 */
#ifndef RESOLVE_CPU_BUDGET_H
#define RESOLVE_CPU_BUDGET_H

#include "base/types.h"

/* Any ten seconds lie within so many whole ones. */
#define CPU_BUDGET_SECONDS 11

struct cpu_budget {
	u64 second; /* of CLOCK_MONOTONIC, at the last reading */
	u64 cpu_ns; /* the process's, then */
	struct {
		u64 all_ns;
		u64 work_ns;
	} spent[CPU_BUDGET_SECONDS]; /* by second, modulo that */
};

void cpu_budget_init(struct cpu_budget *budget, u64 now_ns, u64 cpu_ns);
/* Takes a reading. The time since the last one was such work if @was_work. */
void cpu_budget_note(struct cpu_budget *budget, u64 now_ns, u64 cpu_ns, bool was_work);
/* Whether there is time for a step of a millisecond or two. */
bool cpu_budget_allows(const struct cpu_budget *budget);

#endif
