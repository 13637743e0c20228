/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/row_filter.h: a selection's conditions on rows, as one word that can be stored and applied
 * later: "comm=a&comm=b&symbol=operator%20new". The empty word takes every row that is not dormant.
 */
#ifndef QUERY_ROW_FILTER_H
#define QUERY_ROW_FILTER_H

#include "query/selection.h"

/* To free(). It is the same in whatever order the conditions were given. */
char *row_filter_of(const struct selection *selection);
/*
 * Sets a flag for each row of @place's window. Returns false if it cannot tell: the window lacks
 * one of the keys, or no row has the names that are asked for, which may be for want of a
 * --sysroot. @loosely, it also takes the rows that would match if they had not lost a name.
 */
bool row_filter_apply(const char *filter, struct row_frame place, bool loosely, bool *matches);

#endif
