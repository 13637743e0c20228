// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "base/text.h"
#include "base/units.h"
#include "format/incidents.h"
#include "format/run_list.h"

#define RESET_PREFIX "reset: "
/* As for a window, so that no date can wrap. */
#define LATEST_NS (1ULL << 62)
/* A clock with a battery keeps whole seconds. */
#define CLOCK_ERROR_NS NS_PER_S
/* A later window may be of a later run, whose files alone were given. */
#define LONGEST_START_NS (30 * NS_PER_S)

/* Of a stream's ordinary windows. */
struct stream_end {
	u64 stream;
	u64 start_ns; /* of its very first, or 0 */
	u64 end_ns;
	u32 origin; /* of the last */
};

void incidents_init(struct incidents *incidents, struct dict *dict)
{
	*incidents = (struct incidents){ .dict = dict };
	id_table_init(&incidents->streams, sizeof(u64), sizeof(struct stream_end));
}

void incidents_free(struct incidents *incidents)
{
	id_table_free(&incidents->streams);
	vec_free(&incidents->all);
}

void incidents_see_window(struct incidents *incidents, const struct window *window)
{
	struct stream_end *last;

	if (dict_find_property(incidents->dict, window->origin, "mark"))
		return;
	last = id_table_entry(&incidents->streams, &window->id.stream);
	if (!window->id.ranges.at->first)
		last->start_ns = window->start_ns;
	if (window->end_ns < last->end_ns)
		return;
	last->end_ns = window->end_ns;
	last->origin = window->origin;
}

/* 0 if there is none. */
static u64 find_number(const struct dict *dict, u32 origin, const char *key)
{
	u64 number = dict_find_number(dict, origin, key);

	return number < LATEST_NS ? number : 0;
}

/* By the boot's latest anchor, else @guess_ns. 0 if its clock was not set. */
static s64 find_boot_date(struct dict *dict, const struct reader *reader, u32 boot, s64 guess_ns)
{
	struct window window = { .origin = dict_add_property(dict, ID_NONE, "boot",
							     dict_string(dict, boot)) };
	s64 date_ns;

	if (!reader_date(reader, &window, &date_ns, &date_ns))
		date_ns = guess_ns;
	return clock_was_set(date_ns, 0) ? date_ns : 0;
}

static void add_slice(struct id_table *marks, const struct dict *dict, const struct window *slice)
{
	struct incident key = {
		.time_ns = find_number(dict, slice->origin, "mark_ns"),
		.boot = dict_find_property(dict, slice->origin, "boot"),
		.text = dict_find_property(dict, slice->origin, "mark"),
	};
	struct incident *mark = id_table_entry(marks, &key);

	if (window_is_snapshot(slice, dict)) {
		mark->origin = mark->origin ?: slice->origin;
		mark->has_threads = true;
		return;
	}
	mark->origin = slice->origin;
	if (!mark->end_ns || slice->start_ns < mark->start_ns)
		mark->start_ns = slice->start_ns;
	mark->end_ns = MAX(mark->end_ns, slice->end_ns);
}

static int compare_starts(const void *left, const void *right)
{
	const struct incident *a = left, *b = right;

	return COMPARE(a->start_ns, b->start_ns);
}

static int find_marks(struct incidents *incidents, struct reader *reader, struct error *err)
{
	struct dict *dict = incidents->dict;
	int ret = reader_set_marks(reader, true, MARKS_APART, SNAPSHOTS_TOO, err);
	struct id_table marks;
	struct window slice;

	if (ret)
		return ret == -ENODATA ? 0 : ret;
	id_table_init(&marks, offsetof(struct incident, kind), sizeof(struct incident));
	window_init(&slice);
	reader_rewind(reader);
	while ((ret = reader_next(reader, &slice, err)) > 0)
		add_slice(&marks, dict, &slice);
	window_free(&slice);

	for (u32 i = 0; i < marks.len; i++) {
		struct incident *mark = id_table_at(&marks, i);
		u32 by = dict_find_property(dict, mark->origin, "mark_by");

		mark->kind = strcmp(dict_string(dict, by), "reset") ? INCIDENT_MARK :
								      INCIDENT_RESET;
		mark->time_ns = mark->time_ns ?: mark->start_ns;
		if (!mark->end_ns)
			mark->start_ns = mark->end_ns = mark->time_ns;
		mark->boot_number = find_number(dict, mark->origin, "boot_number");
		mark->boot_date_ns = find_boot_date(dict, reader, mark->boot, 0);
		vec_push(&incidents->all, *mark);
	}
	id_table_free(&marks);
	vec_sort(&incidents->all, compare_starts);
	return ret;
}

static bool was_restarted(const struct run_entry *run)
{
	return run->boot && run->next_boot == run->boot;
}

static bool is_of_collector(const struct dict *dict, const struct stream_end *last, u32 boot)
{
	return dict_find_property(dict, last->origin, "boot") == boot &&
	       dict_find_property(dict, last->origin, "boot_number");
}

/* A collector begins a new stream now and then, so its windows are known by their time. */
static bool is_of_run(const struct dict *dict, const struct stream_end *last,
		      const struct run_entry *run)
{
	if (!run->boot)
		return last->stream == run->id;
	return is_of_collector(dict, last, run->boot) && last->end_ns > run->start_ns &&
	       (!was_restarted(run) || last->end_ns <= run->next_start_ns);
}

static void find_last_window(const struct incidents *incidents, struct incident *end)
{
	struct run_entry *run = &end->run;
	struct dict *dict = incidents->dict;

	run->stored_ns = MAX(run->stored_ns, run->start_ns);
	for (u32 i = 0; i < incidents->streams.len; i++) {
		const struct stream_end *last = id_table_at(&incidents->streams, i);

		if (!is_of_run(dict, last, run))
			continue;
		run->stored_ns = MAX(run->stored_ns, last->end_ns);
		end->origin = last->origin;
	}
	if (!end->origin && run->boot) {
		end->origin = dict_add_property(dict, 0, "board", dict_string(dict, run->board));
		end->origin =
			dict_add_property(dict, end->origin, "boot", dict_string(dict, run->boot));
	}
	end->boot = dict_find_property(dict, end->origin, "boot");
	end->start_ns = end->time_ns = run->stored_ns;
}

/* The next run takes a moment to start sampling. If it never did, it tells of that time itself. */
static void find_resumption(const struct incidents *incidents, const struct id_table *runs,
			    struct run_entry *run)
{
	u64 first_ns = U64_MAX;

	for (u32 i = 0; i < incidents->streams.len; i++) {
		const struct stream_end *next = id_table_at(&incidents->streams, i);

		if (is_of_collector(incidents->dict, next, run->boot) &&
		    next->start_ns >= run->next_start_ns)
			first_ns = MIN(first_ns, next->start_ns);
	}
	for (u32 i = 0; i < runs->len; i++) {
		const struct run_entry *next = id_table_at(runs, i);

		if (next->boot == run->boot && next->next_start_ns > run->next_start_ns &&
		    next->next_start_ns <= first_ns)
			return;
	}
	if (first_ns - run->next_start_ns <= LONGEST_START_NS)
		run->next_start_ns = first_ns;
}

/* Marks are synced at once, so they may hold some of the time after the last window. */
static void follow_marks(const struct incidents *incidents, size_t nr_marks, struct incident *end)
{
	const struct run_entry *run = &end->run;
	u64 limit_ns = was_restarted(run) ? run->next_start_ns : U64_MAX;

	for (size_t i = 0; run->boot && i < nr_marks; i++) {
		const struct incident *mark = &incidents->all.at[i];

		if (mark->boot != run->boot || mark->start_ns >= MIN(limit_ns, mark->end_ns))
			continue;
		end->missing_ns += MAX(mark->start_ns, end->time_ns) - end->time_ns;
		end->time_ns = MAX(end->time_ns, MIN(mark->end_ns, limit_ns));
		if (mark->kind != INCIDENT_RESET || was_restarted(run))
			continue;
		end->kind = INCIDENT_UNCLEAN_END;
		end->basis = MISSING_EXACT;
		end->origin = mark->origin;
		end->text = mark->text;
	}
}

static void find_rest(struct incident *end, s64 next_boot_date_ns)
{
	const struct run_entry *run = &end->run;
	s64 length_ns = next_boot_date_ns - end->boot_date_ns + (s64)CLOCK_ERROR_NS;

	if (end->basis == MISSING_EXACT) {
		end->end_ns = end->time_ns;
	} else if (was_restarted(run)) {
		end->basis = MISSING_EXACT;
		end->end_ns = MAX(run->next_start_ns, end->time_ns);
	} else if (end->boot_date_ns && length_ns > (s64)(end->time_ns + CLOCK_ERROR_NS)) {
		end->basis = MISSING_BY_DATES;
		end->end_ns = length_ns;
	} else {
		end->end_ns = end->time_ns + run->unsynced_ns;
	}
	end->end_ns = MIN(end->end_ns, LATEST_NS);
	end->missing_ns += end->end_ns - end->time_ns;
}

static const char *find_cause(const struct dict *dict, const struct incident *end)
{
	const char *reset = dict_string(dict, end->text);
	const struct run_entry *run = &end->run;

	if (text_starts_with(reset, RESET_PREFIX))
		return reset + strlen(RESET_PREFIX);
	if (run->cause || *reset)
		return run->cause ? dict_string(dict, run->cause) : reset;
	if (!run->boot)
		return "killed or cut short";
	return was_restarted(run) ? "killed or crashed" : "reset, power cut or killed";
}

static void add_end(struct incidents *incidents, size_t nr_marks, const struct reader *reader,
		    const struct listed_run *listed)
{
	const struct run_entry *run = &listed->entry;
	bool is_open = run->state == RUN_OPEN;
	struct dict *dict = incidents->dict;
	struct incident end = {
		.kind = is_open && listed->life == RUN_UNKNOWN ? INCIDENT_OPEN_END :
								 INCIDENT_UNCLEAN_END,
		.boot_number = run->boot_number,
		.basis = MISSING_BY_FLUSH,
		.run = *run,
	};

	if (run->state == RUN_ENDED || (is_open && listed->life == RUN_ALIVE))
		return;
	end.run.state = RUN_CUT_OFF;
	find_last_window(incidents, &end);
	if (was_restarted(run))
		find_resumption(incidents, reader_runs(reader), &end.run);
	end.boot_date_ns = find_boot_date(dict, reader, end.boot, run->boot_date_ns);
	follow_marks(incidents, nr_marks, &end);
	find_rest(&end, find_boot_date(dict, reader, run->next_boot, run->next_boot_date_ns));
	end.text = dict_add_string(dict, find_cause(dict, &end));
	vec_push(&incidents->all, end);
}

static int compare_times(const void *left, const void *right)
{
	const struct incident *a = left, *b = right;
	int order = COMPARE(a->boot_number, b->boot_number);

	/* Without an anchor, each run has its own reading of its boot's date. */
	if (!order && a->boot != b->boot)
		order = COMPARE(a->boot_date_ns, b->boot_date_ns);
	return order ?: COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->kind, b->kind);
}

int incidents_find(struct incidents *incidents, struct reader *reader, struct error *err)
{
	int ret = find_marks(incidents, reader, err);
	const struct id_table *runs = reader_runs(reader);
	size_t nr_marks = incidents->all.len;

	for (u32 i = 0; i < runs->len; i++)
		add_end(incidents, nr_marks, reader, id_table_at(runs, i));
	vec_sort(&incidents->all, compare_times);
	return ret;
}
