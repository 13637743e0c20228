// SPDX-License-Identifier: GPL-2.0
#include "board/statistics.h"
#include "record/starvation.h"

void starvation_init(struct starvation *starvation, const char *root, u64 now_ns)
{
	u64 none;

	*starvation = (struct starvation){ .files.root = root,
					   .due_ns = now_ns,
					   .patience_ns = STARVED_STORING_AFTER_NS };
	starvation_take(starvation, &none);
}

void starvation_free(struct starvation *starvation)
{
	polled_files_close(&starvation->files);
}

void starvation_note(struct starvation *starvation, u64 now_ns, u64 until_ns, u64 patience_ns)
{
	u64 late_ns = now_ns - MIN(starvation->due_ns, now_ns);

	/* That clock takes a system call, so it is not read at the start of each stretch. */
	if (late_ns >= starvation->patience_ns)
		late_ns -= MIN(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - starvation->cpu_ns, late_ns);
	if (late_ns >= starvation->patience_ns)
		starvation->starved_ns += late_ns;
	starvation->due_ns = MAX(now_ns, until_ns);
	starvation->patience_ns = patience_ns;
}

bool starvation_take(struct starvation *starvation, u64 *starved_ns)
{
	u64 before = starvation->suspends;

	board_suspends(&starvation->files, &starvation->suspends);
	*starved_ns = starvation->suspends == before ? starvation->starved_ns : 0;
	starvation->starved_ns = 0;
	starvation->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	return starvation->suspends == before;
}
