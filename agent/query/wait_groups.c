// SPDX-License-Identifier: GPL-2.0
#include "query/wait_groups.h"

#define MIN_USUAL_WAITS 10
#define OVERSLEPT_FACTOR 2

enum wait_section wait_group_section(const struct wait_group *group)
{
	if (!context_is_wait(group->kind))
		return SECTION_RUNS;
	return group->kind == CONTEXT_SLEEP || group->kind == CONTEXT_DORMANT ? SECTION_SLEEPS :
										SECTION_FORCED;
}

double wait_group_usual_ns(const struct wait_group *group)
{
	return MAX(group->all_ns - (double)wait_group_longest_ns(group), 0) /
	       MAX(group->all_waits - 1, 1);
}

bool wait_group_overslept(const struct wait_group *group)
{
	return wait_group_section(group) == SECTION_SLEEPS && group->all_waits >= MIN_USUAL_WAITS &&
	       !((*group->waits.at)->span.flags & (SPAN_GOES_ON | SPAN_BEGAN_EARLIER)) &&
	       (double)wait_group_longest_ns(group) > OVERSLEPT_FACTOR * wait_group_usual_ns(group);
}

/* Where there is a program, its functions alone count: a thread is preempted at any instruction. */
static u32 number_path(struct locations *locations, struct id_table *paths, u32 stack, u32 context)
{
	bool only_own = context_is_runnable(context) && own_function(locations, stack).outer;
	u32_vec path = {};
	u32 number = 0;

	locations_of_stack_id(locations, stack, &path);
	vec_for_each(location, &path)
		if (!only_own || !location_is_system(locations, *location))
			number = id_table_add(paths, (u32[]){ number, *location }) + 1;
	vec_free(&path);
	return number;
}

static void add_wait(struct wait_groups *groups, struct id_table *table, struct id_table *paths,
		     const struct listed_wait *wait)
{
	struct locations *locations = &groups->locations;
	const struct span *span = &wait->span;
	bool is_run = !context_is_wait(span->context);
	struct function_name function = is_run ? busiest_function(locations, wait) :
						 own_function(locations, span->stack);
	u32 path = is_run ? id_table_add(paths, &function) :
			    number_path(locations, paths, span->stack, span->context);
	struct wait_group *group =
		id_table_entry(table, (u32[]){ wait->thread, span->context, path });

	group->kind = context_by_stack(locations, span->stack, span->context);
	group->is_timed = stack_waits_for_timer(locations, span->stack);
	group->function = function;
	vec_push(&group->waits, wait);
}

static void add_totals(struct wait_groups *groups, struct id_table *table, struct id_table *paths)
{
	const struct id_table *totals = &groups->list->totals;

	for (u32 i = 0; i < totals->len; i++) {
		const struct wait_total *total = id_table_at(totals, i);
		u32 path = number_path(&groups->locations, paths, total->stack, total->context);
		u32 number = id_table_find(table, (u32[]){ total->thread, total->context, path });
		struct wait_group *group;

		if (number == ID_TABLE_ABSENT)
			continue;
		group = id_table_at(table, number);
		group->all_waits += total->waits;
		group->all_ns += total->ns;
	}
}

/*
 * A sleep's length says little, as most are meant. One that is far from usual says more, above all
 * if it was for a timer and not for input.
 */
static double oddness(const struct wait_group *group)
{
	return wait_group_overslept(group) ?
		       (double)wait_group_longest_ns(group) / MAX(wait_group_usual_ns(group), 1) :
		       0;
}

static int compare_groups(const void *left, const void *right)
{
	const struct wait_group *a = left, *b = right;
	int order = COMPARE(wait_group_section(a), wait_group_section(b));

	order = order ?:
			COMPARE(b->is_timed && wait_group_overslept(b),
				a->is_timed && wait_group_overslept(a));
	return order ?: COMPARE(oddness(b), oddness(a)) ?: COMPARE(*a->waits.at, *b->waits.at);
}

void wait_groups_init(struct wait_groups *groups, const struct wait_list *list, bool inlined)
{
	struct id_table table, paths;

	*groups = (struct wait_groups){ .list = list };
	locations_init(
		&groups->locations, &list->query->dict, list->query->symbolizer,
		(struct location_detail){ .symbol = true, .inlined = inlined, .hosts = true });
	id_table_init(&table, offsetof(struct wait_group, kind), sizeof(struct wait_group));
	id_table_init(&paths, 2 * sizeof(u32), 2 * sizeof(u32));
	vec_for_each(wait, &list->waits)
		add_wait(groups, &table, &paths, wait);
	add_totals(groups, &table, &paths);
	for (u32 i = 0; i < table.len; i++)
		vec_push(&groups->all, *(struct wait_group *)id_table_at(&table, i));
	vec_sort(&groups->all, compare_groups);
	id_table_free(&table);
	id_table_free(&paths);
}

void wait_groups_free(struct wait_groups *groups)
{
	vec_for_each(group, &groups->all)
		vec_free(&group->waits);
	vec_free(&groups->all);
	locations_free(&groups->locations);
}
