/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/where_check.h: finds what in a selection matches nothing, and which values there are
 * instead.
 */
#ifndef QUERY_WHERE_CHECK_H
#define QUERY_WHERE_CHECK_H

#include "query/selection.h"

struct where_check;

struct where_check *where_check_new(struct selection *selection, struct dict *dict,
				    struct symbolizer *symbolizer);
void where_check_free(struct where_check *check);

/* Whether it takes a check to tell which windows to read, or that all of @selection matches. */
bool where_check_is_needed(const struct selection *selection);
/* Returns true once every value has matched a sample: the other windows need not be added. */
bool where_check_add(struct where_check *check, const struct window *window,
		     const struct dates *dates);

/*
 * A user's label may have the name of a built-in key. Gives each key the other meaning, if only
 * that has the values that were asked for. Returns whether it did, which outdates the check.
 */
bool where_check_switch_keys(struct where_check *check);
void where_check_warn(const struct where_check *check, struct warnings *warnings);

#endif
