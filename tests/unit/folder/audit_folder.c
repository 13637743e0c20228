// SPDX-License-Identifier: GPL-2.0
/*
 * Prints a line for each run of a collector that a folder holds:
 *
 *	BOOT START_MS END_MS MISSING DOUBLED UNSOUND SAMPLES DROPPED
 *
 * MISSING and DOUBLED count window numbers. UNSOUND counts windows with damaged names, or whose
 * rows and totals disagree. DROPPED is the number of windows that the store owned up to.
 */
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "format/reader.h"

struct run {
	u64 stream;
	u32 boot;
	u64 start_ns, end_ns, unsound, samples, dropped;
	VEC(struct range) ranges;
};

static void add_window(struct run *run, const struct dict *dict, const struct window *window)
{
	u64 in_rows = 0, in_totals = 0;
	bool damaged = false;

	run->boot = dict_find_property(dict, window->origin, "boot");
	run->start_ns = run->ranges.len ? MIN(run->start_ns, window->start_ns) : window->start_ns;
	run->end_ns = MAX(run->end_ns, window->end_ns);
	vec_for_each(range, &window->id.ranges)
		vec_push(&run->ranges, *range);
	for (u32 i = 0; i < window->rows.len; i++) {
		in_rows += window_row(window, i)->samples;
		damaged |= window_row(window, i)->key.stack == ID_DAMAGED;
	}
	vec_for_each(total, &window->totals)
		in_totals += total->recorded;
	vec_for_each(counter, &window->counters)
		if (!strcmp(dict_string(dict, counter->name), "dropped_windows"))
			run->dropped += counter->growth;
	run->unsound += damaged || in_rows != in_totals;
	run->samples += in_rows;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return COMPARE(a->first, b->first);
}

static void print_run(struct run *run, const struct dict *dict)
{
	u64 missing = 0, doubled = 0, next = 0;

	vec_sort(&run->ranges, compare_ranges);
	vec_for_each(range, &run->ranges) {
		if (range->first >= next)
			missing += range->first - next;
		else
			doubled += MIN(next, range->last + 1) - range->first;
		next = MAX(next, range->last + 1);
	}
	printf("%s %llu %llu %llu %llu %llu %llu %llu\n", dict_string(dict, run->boot),
	       run->start_ns / NS_PER_MS, run->end_ns / NS_PER_MS, missing, doubled, run->unsound,
	       run->samples, run->dropped);
	vec_free(&run->ranges);
}

int main(int argc, const char **argv)
{
	name_vec paths = { .at = argv + 1, .len = argc - 1 };
	struct reader *reader;
	struct window window;
	struct id_table runs;
	struct error err;
	struct dict dict;
	int ret = -1;

	dict_init(&dict);
	window_init(&window);
	id_table_init(&runs, sizeof(u64), sizeof(struct run));
	reader = reader_open(&paths, &(struct reader_options){}, &dict, NULL, &err);
	if (reader) {
		while ((ret = reader_next(reader, &window, &err)) > 0)
			add_window(id_table_entry(&runs, &window.id.stream), &dict, &window);
		reader_close(reader);
	}
	for (u32 i = 0; i < runs.len; i++)
		print_run(id_table_at(&runs, i), &dict);
	if (ret)
		fprintf(stderr, "audit_folder: %s\n", err.cause);
	id_table_free(&runs);
	window_free(&window);
	dict_free(&dict);
	return !!ret;
}
