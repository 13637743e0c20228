/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/finding.h: what a check has found, and what mends it. */
#ifndef DOCTOR_FINDING_H
#define DOCTOR_FINDING_H

#include "base/vec.h"

enum severity {
	SEVERITY_OK,
	SEVERITY_SKIPPED,
	SEVERITY_NOTE, /* nothing is wrong, but an option could tell more */
	SEVERITY_WARNING, /* fieldprof works, with less */
	SEVERITY_FAULT, /* samples will be missing, or a command refused */
};

/* The texts may hold any bytes that a file did. */
struct finding {
	enum severity severity;
	const char *check;
	char *text;
	char *fix; /* or NULL */
};

typedef VEC(struct finding) finding_vec;

PRINTF_LIKE(4, 5)
void finding_add(finding_vec *findings, enum severity severity, const char *check,
		 const char *format, ...);
/* Appends to the fix of the last finding. */
PRINTF_LIKE(2, 3) void finding_fix(finding_vec *findings, const char *format, ...);
void findings_free(finding_vec *findings);

#endif
