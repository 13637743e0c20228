/* SPDX-License-Identifier: GPL-2.0 */
/*
 * doctor/internals_trial.h: tests whether the module's uses of perf's private fields work on the
 * running kernel. kmod/perf_private.h says what those are. Each test is a short capture with a
 * known answer.
 */
#ifndef DOCTOR_INTERNALS_TRIAL_H
#define DOCTOR_INTERNALS_TRIAL_H

#include "source/source.h"

enum internals_test {
	/* Samples carry the periods that were set, and those add up to the count. */
	INTERNALS_FAULT_PERIODS,
	INTERNALS_TIMER_PERIODS,
	/* A count that is read at context switches is up to date. */
	INTERNALS_THREAD_COUNT,
	/* The kernel's limit on the rate decides which of these two can be tried. */
	INTERNALS_IDLE,
	INTERNALS_THROTTLING,
	/* These come last, because slow PMU interrupts make the kernel lower that limit. */
	INTERNALS_PMU_PERIODS,
	INTERNALS_THREAD_CONTEXT,
	NR_INTERNALS_TESTS
};

enum internals_result {
	INTERNALS_UNTRIED, /* or tried with no clear answer */
	INTERNALS_PASSED,
	INTERNALS_FAILED,
};

struct internals_request {
	const struct source_ops *source;
	int cpu; /* to which the caller has bound this thread */
	const struct event *cycles; /* NULL unless it is known to take samples there */
	bool has_fine_timers;
	s64 max_rate; /* kernel.perf_event_max_sample_rate, or 0 if that is not known */
};

/* Takes about a fifth of a second, most of it asleep; longer if a test has to be repeated. */
void internals_try(const struct internals_request *request,
		   enum internals_result results[NR_INTERNALS_TESTS]);

#endif
