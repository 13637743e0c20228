/* SPDX-License-Identifier: GPL-2.0 */
/* event/generic.h: perf's names for the events that the kernel itself finds a code for. */
#ifndef EVENT_GENERIC_H
#define EVENT_GENERIC_H

#include "base/vec.h"

struct generic_event {
	char name[32]; /* the usual spelling */
	const char *alias; /* another, or NULL */
	u32 type;
	u64 config;
};

/* Takes any of perf's spellings, in any letter case. */
bool generic_find(const char *name, struct generic_event *event);
/* What 'list' says of one that generic_find() has found, to free(). */
char *generic_describe(const struct generic_event *event);
/* Appends the usual spelling of each. */
void generic_list(string_vec *names);

#endif
