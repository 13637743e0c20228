/* SPDX-License-Identifier: GPL-2.0 */
/* query/where_check.h: finds what in a selection matches nothing, and which values there are instead. */
#ifndef QUERY_WHERE_CHECK_H
#define QUERY_WHERE_CHECK_H

#include "query/selection.h"

struct census;

struct census *census_new(struct selection *selection, struct dict *dict, struct namer *namer);
void census_free(struct census *census);

/* Whether it takes a census to tell which windows to read, or that all of @selection matches. */
bool census_is_needed(const struct selection *selection);
/* Returns true once every value has matched a sample: the other windows need not be added. */
bool census_add(struct census *census, const struct window *window, const struct dates *dates);

/*
 * A user's label may have the name of a built-in key. Gives each key the other meaning, if only
 * that has the values that were asked for. Returns whether it did, which outdates the census.
 */
bool census_switch_keys(struct census *census);
void census_warn(const struct census *census, struct warnings *warnings);

#endif
