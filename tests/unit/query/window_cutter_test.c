// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "query/window_cutter.h"
#include "support/scheduling.h"
#include "support/test.h"

#define START_NS (5 * NS_PER_S)
#define LENGTH_NS NS_PER_S

static struct dict dict;
static struct window whole;

static void add_event(const char *name, const char *pmu, u64 count)
{
	u32 id = dict_add_string(&dict, name);

	vec_push(&whole.totals,
		 (struct window_total){ whole.events.len, WINDOW_ANY_CPU, .count = count,
					.enabled_ns = LENGTH_NS, .running_ns = LENGTH_NS / 2 });
	vec_push(&whole.events,
		 (struct window_event){ id, id, dict_add_string(&dict, pmu), ID_NONE });
}

static void add_counter(const char *name, u64 growth)
{
	vec_push(&whole.counters, (struct window_counter){ dict_add_string(&dict, name), growth });
}

static void set_up(void)
{
	dict_init(&dict);
	window_init(&whole);
	whole.keys = WINDOW_HAS_COMM | WINDOW_HAS_CONTEXT;
	whole.start_ns = START_NS;
	whole.end_ns = START_NS + LENGTH_NS;
}

static void tear_down(void)
{
	window_free(&whole);
	dict_free(&dict);
}

static void make_random_window(void)
{
	add_event("cycles", "cpu", random_wide());
	whole.totals.at->lost = random_below(5);
	whole.trace = random_trace(&whole, &dict, random_below(200));
	whole.trace->dropped = 0;
	vec_for_each(sample, &whole.trace->samples)
		sample->own_count = sample->key.period ? 0 : 1 + random_below(1000);
	add_event(BLOCKED_NAME, WAITS_PMU_NAME, 0);
	add_event(RUNNABLE_NAME, WAITS_PMU_NAME, 0);
	add_counter("packets", random_wide());
	trace_add_rows(whole.trace, &whole, &dict);
	for (u32 i = 0; i < whole.rows.len; i++)
		if (window_row(&whole, i)->key.event)
			whole.totals.at[window_row(&whole, i)->key.event].count +=
				window_row(&whole, i)->own_count;
}

/* Goes by the definition: a sample is in it or not, and a wait gives what overlaps it. */
static void check_piece(const struct window *piece)
{
	u64 samples = 0, waited_ns = 0, in_rows_ns = 0;

	vec_for_each(sample, &whole.trace->samples)
		samples += sample->time_ns >= piece->start_ns && sample->time_ns < piece->end_ns;
	vec_for_each(span, &whole.trace->spans)
		if (span->context != CONTEXT_USER && span->end_ns > piece->start_ns &&
		    span->start_ns < piece->end_ns)
			waited_ns += MIN(span->end_ns, piece->end_ns) -
				     MAX(span->start_ns, piece->start_ns);
	for (u32 i = 0; i < piece->rows.len; i++)
		in_rows_ns += window_row(piece, i)->key.event ? window_row(piece, i)->own_count : 0;
	assert_int_equal(piece->totals.at[0].recorded, samples);
	assert_int_equal(in_rows_ns, waited_ns);
	assert_int_equal(piece->totals.at[1].count + piece->totals.at[2].count, waited_ns);
	assert_int_equal(piece->totals.at[1].enabled_ns, piece->end_ns - piece->start_ns);
}

TEST(pieces_hold_just_their_own_time_and_add_up_to_the_window)
{
	for (int round = 0; round < 200; round++) {
		u64 count = 0, lost = 0, packets = 0,
		    now_ns = START_NS + (round % 2 ? random_below(LENGTH_NS) : 0);
		struct window_cutter cutter;

		set_up();
		make_random_window();
		window_cutter_init(&cutter, &whole, &dict, now_ns);
		while (now_ns < whole.end_ns) {
			const struct window *piece;

			now_ns = MIN(now_ns + 1 + random_wide() % (LENGTH_NS / 4), whole.end_ns);
			piece = window_cutter_next(&cutter, now_ns);
			check_piece(piece);
			count += piece->totals.at->count;
			lost += piece->totals.at->lost;
			packets += piece->counters.at->growth;
		}
		assert_int_equal(!lost, !whole.totals.at->lost);
		if (round % 2 == 0) {
			assert_int_equal(count, whole.totals.at->count);
			assert_int_equal(lost, whole.totals.at->lost);
			assert_int_equal(packets, whole.counters.at->growth);
		}
		window_cutter_free(&cutter);
		tear_down();
	}
}

TEST(counts_go_by_samples_so_that_ratios_and_means_hold)
{
	/* The first has come late, with the time of an earlier window. */
	static const u64 times_ns[] = { START_NS - 1, START_NS, START_NS + 5,
					START_NS + LENGTH_NS / 2 };
	struct window_cutter cutter;
	const struct window *piece;

	set_up();
	add_event("instructions", "cpu", 8000);
	add_event("cycles", "cpu", 4000);
	add_counter("board:khz_sum", 3 * 800000ULL);
	add_counter("board:khz_n", 3);
	whole.trace = mem_new(struct trace);
	array_for_each(time_ns, times_ns)
		vec_push(&whole.trace->samples,
			 (struct timed_sample){ *time_ns, .key = { .period = 900, .event = 1 } });
	trace_add_rows(whole.trace, &whole, &dict);

	window_cutter_init(&cutter, &whole, &dict, START_NS);
	piece = window_cutter_next(&cutter, START_NS + NS_PER_MS);
	assert_int_equal(piece->totals.at[0].count, 6000);
	assert_int_equal(piece->totals.at[1].count, 3000);
	assert_int_equal(piece->totals.at[1].running_ns, NS_PER_MS / 2);
	assert_int_equal(piece->counters.at[0].growth, 800000);
	assert_int_equal(piece->counters.at[1].growth, 1);
	window_cutter_free(&cutter);
	tear_down();
}
