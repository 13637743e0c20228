/* SPDX-License-Identifier: GPL-2.0 */
/* query/wait_groups.h: puts like waits together, and what most needs explaining first. */
#ifndef QUERY_WAIT_GROUPS_H
#define QUERY_WAIT_GROUPS_H

#include "query/culprits.h"

enum wait_section {
	SECTION_FORCED, /* waits that the thread did not choose */
	SECTION_RUNS,
	SECTION_SLEEPS,
	WAIT_SECTIONS
};

/* One thread's waits of one context and call path, or its runs with one busiest function. */
struct wait_group {
	u32 thread; /* these three are the key */
	u32 context;
	u32 path;
	enum context kind; /* context_by_stack() */
	bool is_timed; /* the thread said how long it would sleep */
	struct function_name function; /* own_function() or busiest_function() */
	VEC(const struct listed_wait *) waits; /* the longest first */
	/* Of all its waits, listed or not; 0 for runs, and if the windows have no rows of waits. */
	double all_waits;
	double all_ns;
};

struct wait_groups {
	const struct wait_list *list;
	struct locations locations;
	VEC(struct wait_group) all; /* by section, and by rank within it */
};

/* With @inlined, functions that were inlined count as frames. */
void wait_groups_init(struct wait_groups *groups, const struct wait_list *list, bool inlined);
void wait_groups_free(struct wait_groups *groups);

enum wait_section wait_group_section(const struct wait_group *group);
/* Whether it is of sleeps that came often, and the longest of which was far above their mean. */
bool wait_group_overslept(const struct wait_group *group);
/* The mean of all its waits but the longest. */
double wait_group_usual_ns(const struct wait_group *group);

static inline u64 wait_group_longest_ns(const struct wait_group *group)
{
	return listed_wait_ns(*group->waits.at);
}

#endif
