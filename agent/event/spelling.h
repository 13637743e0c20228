/* SPDX-License-Identifier: GPL-2.0 */
/* event/spelling.h: takes a list of events apart, as perf and OProfile write it. */
#ifndef EVENT_SPELLING_H
#define EVENT_SPELLING_H

#include "base/error.h"

/* "BASE/TERMS/u:45000" */
struct spelling {
	char *name; /* as written, less any period, with its group's modifiers */
	char *base; /* an event; with terms, also a PMU */
	string_vec terms; /* "KEY=VALUE" or "KEY" */
	bool has_terms;
	bool user;
	bool kernel;
	u64 period;
	u32 group; /* counts the list's groups from 1; 0 for none */
	bool one_sample; /* the group has :S */
};

typedef VEC(struct spelling) spelling_vec;

/* @spellings is to be freed either way. */
int spellings_parse(spelling_vec *spellings, const char *list, struct error *err);
void spellings_free(spelling_vec *spellings);

#endif
