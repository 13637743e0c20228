/* SPDX-License-Identifier: GPL-2.0 */
/* view/hottest_function.h: chooses the function to annotate where none is named. */
#ifndef VIEW_HOTTEST_FUNCTION_H
#define VIEW_HOTTEST_FUNCTION_H

#include "query/stack_sums.h"

/*
 * The name, in the dictionary of @sums, of the function with the most of the first event that has
 * samples. With a warning it passes over those that no file places, unless all are such. Returns
 * NULL if there are no samples.
 */
const char *hottest_function(const struct stack_sums *sums, struct error *err);

#endif
