/* SPDX-License-Identifier: GPL-2.0 */
/* report/hottest.h: chooses the function to annotate where none is named. */
#ifndef REPORT_HOTTEST_H
#define REPORT_HOTTEST_H

#include "report/intake.h"

/*
 * The name, in @intake's dictionary, of the function with the most of the first event that has
 * samples. With a warning it passes over those that no file places, unless all are such. Returns
 * NULL if there are no samples.
 */
const char *hottest_function(const struct intake *intake, struct error *err);

#endif
