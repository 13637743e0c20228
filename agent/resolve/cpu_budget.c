// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "resolve/cpu_budget.h"

/* Of the 100 ms in ten seconds. The rest is for a last step, and for the samples still to come. */
#define ALL_NS (75 * NS_PER_MS)
#define WORK_NS (45 * NS_PER_MS)
/* Where samples alone take it all, tables would never be made, though they make samples cheaper. */
#define LEAST_WORK_NS (8 * NS_PER_MS)

void cpu_budget_init(struct cpu_budget *budget, u64 now_ns, u64 cpu_ns)
{
	*budget = (struct cpu_budget){ .second = now_ns / NS_PER_S, .cpu_ns = cpu_ns };
}

void cpu_budget_note(struct cpu_budget *budget, u64 now_ns, u64 cpu_ns, bool was_work)
{
	u64 second = now_ns / NS_PER_S, spent_ns = cpu_ns - budget->cpu_ns;
	u64 passed = MIN(second - budget->second, CPU_BUDGET_SECONDS);

	for (u64 i = 0; i < passed; i++)
		memset(&budget->spent[(second - i) % CPU_BUDGET_SECONDS], 0,
		       sizeof(*budget->spent));
	/* After a long time without a reading, only its share counts. */
	if (second - budget->second > CPU_BUDGET_SECONDS && !was_work)
		spent_ns = spent_ns / (second - budget->second) * CPU_BUDGET_SECONDS;
	budget->spent[second % CPU_BUDGET_SECONDS].all_ns += spent_ns;
	if (was_work)
		budget->spent[second % CPU_BUDGET_SECONDS].work_ns += spent_ns;
	budget->second = second;
	budget->cpu_ns = cpu_ns;
}

bool cpu_budget_allows(const struct cpu_budget *budget)
{
	u64 all_ns = 0, work_ns = 0;

	array_for_each(spent, budget->spent) {
		all_ns += spent->all_ns;
		work_ns += spent->work_ns;
	}
	return work_ns < LEAST_WORK_NS || (work_ns < WORK_NS && all_ns < ALL_NS);
}
