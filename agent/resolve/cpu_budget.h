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

enum cpu_use {
	CPU_SAMPLING, /* all that cannot wait */
	CPU_MAKING, /* tables, from code */
	CPU_LOADING, /* tables that exist, from the cache and into the module */
	CPU_PRELOADING, /* the same, before any sample needs them */
	NR_CPU_USES
};

struct cpu_budget {
	u64 second; /* of CLOCK_MONOTONIC, at the last reading */
	u64 cpu_ns; /* the process's, then */
	u64 spent_ns[CPU_BUDGET_SECONDS][NR_CPU_USES]; /* by second, modulo that */
	u64 start_up_ns; /* what is left for preloading as part of the start, until... */
	u64 start_up_second; /* ...this second */
	u64 granted_ns; /* what is left of a grant */
	u64 next_grant_second;
};

void cpu_budget_init(struct cpu_budget *budget, u64 now_ns, u64 cpu_ns);
/* Takes a reading. The time since the last one went to @use. */
void cpu_budget_note(struct cpu_budget *budget, u64 now_ns, u64 cpu_ns, enum cpu_use use);
/* Whether there is time for a step of a millisecond or two of making or loading. */
bool cpu_budget_allows(const struct cpu_budget *budget, enum cpu_use use);
/*
 * For a process that has been starved, and has only now to get its samples' tables: allows a fraction
 * of a second more, at most once a minute. That lapses at cpu_budget_end_grant().
 */
void cpu_budget_grant(struct cpu_budget *budget);
/* Whether some of a grant is left, but less than half. */
bool cpu_budget_grant_is_half_spent(const struct cpu_budget *budget);

static inline void cpu_budget_end_grant(struct cpu_budget *budget)
{
	budget->granted_ns = 0;
}

#endif
