// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "resolve/cpu_budget.h"

/* Of the 100 ms in ten seconds. The rest is for a last step, and for the samples still to come. */
#define ALL_NS (70 * NS_PER_MS)
#define WORK_NS (45 * NS_PER_MS)
/* Of that, what tables that may never be needed leave to those that are. */
#define NEEDED_FIRST_NS (10 * NS_PER_MS)
/* The start is costly anyway, and a program that is to run away may do so soon after it. */
#define START_UP_NS (150 * NS_PER_MS)
#define START_UP_SECONDS 5
#define GRANT_NS (250 * NS_PER_MS)
#define GRANT_EVERY_SECONDS 60
/* The rest of a longer one is interrupts' time, or a hypervisor's, and must not use up a grant. */
#define LONGEST_STEP_NS (10 * NS_PER_MS)

/* What each kind of work gets, whatever the others take. */
static const u64 reserved_ns[NR_CPU_USES] = {
	/* Where samples alone take it all, tables would never be made, though they make samples cheaper. */
	[CPU_MAKING] = 8 * NS_PER_MS,
	/* One program that lacks its tables must not cost the others their stacks. */
	[CPU_LOADING] = 4 * NS_PER_MS,
	[CPU_PRELOADING] = 4 * NS_PER_MS,
};

void cpu_budget_init(struct cpu_budget *budget, u64 now_ns, u64 cpu_ns)
{
	*budget = (struct cpu_budget){ .second = now_ns / NS_PER_S,
				       .cpu_ns = cpu_ns,
				       .start_up_ns = START_UP_NS };
	budget->start_up_second = budget->second + START_UP_SECONDS;
}

void cpu_budget_note(struct cpu_budget *budget, u64 now_ns, u64 cpu_ns, enum cpu_use use)
{
	u64 second = now_ns / NS_PER_S, spent_ns = cpu_ns - budget->cpu_ns;
	u64 passed = MIN(second - budget->second, CPU_BUDGET_SECONDS);

	for (u64 i = 0; i < passed; i++)
		memset(budget->spent_ns[(second - i) % CPU_BUDGET_SECONDS], 0,
		       sizeof(*budget->spent_ns));
	/* After a long time without a reading, only its share counts. */
	if (second - budget->second > CPU_BUDGET_SECONDS && use == CPU_SAMPLING)
		spent_ns = spent_ns / (second - budget->second) * CPU_BUDGET_SECONDS;
	if (second >= budget->start_up_second)
		budget->start_up_ns = 0;
	if (use == CPU_PRELOADING && budget->start_up_ns)
		budget->start_up_ns -= MIN(spent_ns, budget->start_up_ns);
	else
		budget->spent_ns[second % CPU_BUDGET_SECONDS][use] += spent_ns;
	if (use != CPU_SAMPLING)
		budget->granted_ns -= MIN(MIN(spent_ns, LONGEST_STEP_NS), budget->granted_ns);
	budget->second = second;
	budget->cpu_ns = cpu_ns;
}

static u64 spent_on(const struct cpu_budget *budget, enum cpu_use use)
{
	u64 sum_ns = 0;

	for (int i = 0; i < CPU_BUDGET_SECONDS; i++)
		sum_ns += budget->spent_ns[i][use];
	return sum_ns;
}

bool cpu_budget_allows(const struct cpu_budget *budget, enum cpu_use use)
{
	u64 work_ns = spent_on(budget, CPU_MAKING) + spent_on(budget, CPU_LOADING) +
		      spent_on(budget, CPU_PRELOADING);

	if (use == CPU_PRELOADING ? budget->start_up_ns : budget->granted_ns)
		return true;
	if (use == CPU_PRELOADING)
		work_ns += NEEDED_FIRST_NS;
	return spent_on(budget, use) < reserved_ns[use] ||
	       (work_ns < WORK_NS && work_ns + spent_on(budget, CPU_SAMPLING) < ALL_NS);
}

void cpu_budget_grant(struct cpu_budget *budget)
{
	if (budget->second < budget->next_grant_second)
		return;
	budget->granted_ns = GRANT_NS;
	budget->next_grant_second = budget->second + GRANT_EVERY_SECONDS;
}

bool cpu_budget_grant_is_half_spent(const struct cpu_budget *budget)
{
	return budget->granted_ns && budget->granted_ns < GRANT_NS / 2;
}
