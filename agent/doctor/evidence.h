/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/evidence.h: what only the running kernel can tell, by what it does when it is asked. */
#ifndef DOCTOR_EVIDENCE_H
#define DOCTOR_EVIDENCE_H

#include "doctor/internals_trial.h"
#include "fieldprof_blackbox.h"
#include "source/pmu_trial.h"

enum kernel_option {
	KERNEL_PERF_EVENTS,
	KERNEL_EPOLL,
	KERNEL_SIGNALFD,
	KERNEL_UNIX,
	KERNEL_NET,
	KERNEL_HIGH_RES_TIMERS,
	KERNEL_FILE_LOCKING,
	NR_KERNEL_OPTIONS
};

/* How much perf_event_open lets this user measure. Each includes those before it. */
enum reach {
	REACH_NOTHING,
	REACH_USER,
	REACH_KERNEL,
	REACH_CPUS,
};

/* The counters of one CPU. */
struct crowd {
	int cpu;
	int counters; /* that the core has; 0 if that is not known */
	int free;
};

/* What the source said when it was asked for this thread's context switches. */
struct waits_evidence {
	struct error refusal; /* the code is 0 if there was none */
	bool tells_delays;
	bool tells_wakers;
};

struct evidence {
	const struct machine *machine;
	bool lacks[NR_KERNEL_OPTIONS];
	enum reach reach;
	struct error module; /* why it cannot be used; the code is 0 if it can */
	u64 captures; /* of the module's other users */
	struct error box_refusal; /* why the module has no black box; the code is 0 if it has */
	struct fieldprof_box_info box;

	/* These are zero with REACH_NOTHING. */
	struct error refusal; /* to sample cycles; the code is 0 if there was none */
	bool counts_anyway; /* in spite of the refusal */
	struct trial cycles;
	struct trial instructions;
	struct crowd crowd; /* where most counters are taken */
	enum internals_result internals[NR_INTERNALS_TESTS]; /* untried without the module */
	struct waits_evidence waits;
};

/* Uses the source that 'record' would. It keeps each CPU busy for about a tenth of a second. */
void evidence_gather(struct evidence *evidence, const struct machine *machine);

#endif
