/* SPDX-License-Identifier: GPL-2.0 */
/*
 * doctor/checks.h: the checks of a board. Each appends at least one finding. They go by the
 * evidence and by the files below the machine's root, and ask the running kernel nothing.
 */
#ifndef DOCTOR_CHECKS_H
#define DOCTOR_CHECKS_H

#include "doctor/evidence.h"
#include "doctor/finding.h"

void check_options(const struct evidence *evidence, finding_vec *findings);
void check_permission(const struct evidence *evidence, finding_vec *findings);
/* If the module answers, this goes on with check_internals(). */
void check_module(const struct evidence *evidence, finding_vec *findings);
void check_internals(const struct evidence *evidence, finding_vec *findings);
/* Whether there is one, and each CPU's counts and interrupts. */
void check_pmu(const struct evidence *evidence, finding_vec *findings);
void check_counters(const struct evidence *evidence, finding_vec *findings);
/* Whether the kernel lets an event take @hz samples a second. */
void check_throttling(const struct evidence *evidence, u32 hz, finding_vec *findings);
void check_symbols(const struct evidence *evidence, finding_vec *findings);
/* What --off-cpu can tell. */
void check_waits(const struct evidence *evidence, finding_vec *findings);
void check_black_box(const struct evidence *evidence, finding_vec *findings);

#endif
