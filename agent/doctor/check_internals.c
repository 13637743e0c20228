// SPDX-License-Identifier: GPL-2.0
/* Whether this kernel's perf core behaves as the module assumes. */
#include "base/text.h"
#include "doctor/checks.h"

#define CHECK "internals"

/* Arrays, because pointers would each take a relocation. */
static const struct {
	char name[16];
	char failure[52];
} tests[NR_INTERNALS_TESTS] = {
	[INTERNALS_FAULT_PERIODS] = { "page-faults", "samples of page-faults carry wrong periods" },
	[INTERNALS_TIMER_PERIODS] = { "cpu-clock", "samples of cpu-clock carry wrong periods" },
	[INTERNALS_THREAD_COUNT] = { "task counts", "a command's counts are wrong" },
	[INTERNALS_IDLE] = { "idle", "an idle CPU is throttled below the kernel's limit" },
	[INTERNALS_THROTTLING] = { "throttling", "throttling goes unreported, or never ends" },
	[INTERNALS_PMU_PERIODS] = { "cycles", "samples of cycles carry wrong periods" },
	[INTERNALS_THREAD_CONTEXT] = { "restart", "a thread's second capture counts no cycles" },
};

void check_internals(const struct evidence *evidence, finding_vec *findings)
{
	bool has_failed = false;
	char *passed = NULL;

	for (int test = 0; test < NR_INTERNALS_TESTS; test++) {
		if (evidence->internals[test] == INTERNALS_PASSED)
			text_append(&passed, "%s%s", passed ? ", " : "", tests[test].name);
		if (evidence->internals[test] != INTERNALS_FAILED)
			continue;
		finding_add(findings, SEVERITY_FAULT, CHECK, "with the module, %s",
			    tests[test].failure);
		has_failed = true;
	}
	if (has_failed)
		finding_fix(
			findings,
			"Use --source perf until kmod/perf_private.h is adapted to this kernel.");
	else if (passed)
		finding_add(findings, SEVERITY_OK, CHECK, "the module passes its tests: %s",
			    passed);
	else
		finding_add(findings, SEVERITY_SKIPPED, CHECK,
			    "no test of the module could be run");
	free(passed);
}
