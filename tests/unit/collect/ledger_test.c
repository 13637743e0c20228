// SPDX-License-Identifier: GPL-2.0
#include "fieldprof_record.h"
#include "collect/ledger.h"
#include "collect/slicer.h"
#include "record/attribute.h"
#include "support/describe.h"
#include "support/test.h"
#include "support/tracking.h"

#define CAP_BYTES (1 << 20)
#define CODE 0x1000
#define STEADY 2
#define FIRST_PID 100
#define NR_PIDS 700

/* The way from samples to the ledger, as the recorder and the journal make it. */
struct bench {
	struct ledger ledger;
	struct window beat;
	struct tracker *tracker;
	struct attributor *attributor;
	unsigned int renewals;
};

static void begin_beat(struct bench *bench)
{
	bench->beat.start_ns = bench->beat.end_ns;
	bench->beat.end_ns += NS_PER_S;
	table_clear(&bench->beat.rows);
	attributor_slice(bench->attributor, bench->beat.start_ns, SLICE_NS);
	attributor_reset(bench->attributor);
}

static struct bench *start(void)
{
	struct bench *bench = until_test_ends(mem_new(struct bench));

	ledger_init(&bench->ledger);
	window_init(&bench->beat);
	bench->beat.keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	vec_push(&bench->beat.events, (struct window_event){});
	bench->tracker = tracker_new();
	bench->attributor = attributor_new(bench->tracker, NULL, &bench->ledger.dict, &bench->beat);
	tracker_exec(bench->tracker, 0, STEADY, "steady");
	map_page(bench->tracker, 0, STEADY, CODE, "[loop]");
	begin_beat(bench);
	return bench;
}

static void finish(struct bench *bench)
{
	attributor_free(bench->attributor);
	tracker_free(bench->tracker);
	window_free(&bench->beat);
	ledger_free(&bench->ledger);
}

static void sample(struct bench *bench, u64 time_ns, u32 pid)
{
	struct fieldprof_sample taken = { .size = sizeof(taken),
					  .period = 1000,
					  .pid = pid,
					  .tid = pid,
					  .time_ns = time_ns,
					  .ip = CODE };

	assert_int_equal(attributor_add(bench->attributor, 0, &taken, sizeof(taken)), 1);
}

static void end_beat(struct bench *bench)
{
	struct slicer slicer;

	slicer_init(&slicer, &bench->beat);
	while (!slicer_is_done(&slicer)) {
		struct window *slice = ledger_new_slice(&bench->ledger);

		slicer_cut(&slicer, slice);
		assert_true(ledger_add(&bench->ledger, slice));
	}
	slicer_free(&slicer);
	tracker_forget(bench->tracker, bench->beat.end_ns);
	begin_beat(bench);
	if (ledger_trim(&bench->ledger, CAP_BYTES)) {
		attributor_forget_ids(bench->attributor);
		bench->renewals++;
	}
}

static u64 samples_in(const struct window *window)
{
	u64 samples = 0;

	for (u32 i = 0; i < window->rows.len; i++)
		samples += window_row(window, i)->samples;
	return samples;
}

TEST(like_samples_fall_into_the_slices_of_their_times_and_one_row_of_the_window)
{
	static const u64 times_ms[] = { 0, 99, 100, 950, 50, 1020 };
	static const u64 expected[] = { 3, 1, 0, 0, 0, 0, 0, 0, 0, 2 };
	struct bench *bench = start();
	struct ledger *ledger = &bench->ledger;

	array_for_each(ms, times_ms)
		sample(bench, *ms * NS_PER_MS, STEADY);
	end_beat(bench);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(samples_in(ledger_slice(ledger, i)), expected[i]);
	assert_text(describe_rows(&ledger->dict, &ledger->window), "steady [loop]+0x0 6\n");
	assert_int_equal(ledger->window.id.ranges.len, 1);
	assert_int_equal(ledger->window.id.ranges.at->last, 9);
	finish(bench);
}

TEST(a_hundred_thousand_processes_stay_under_the_cap_with_exact_totals)
{
	struct bench *bench = start();
	struct ledger *ledger = &bench->ledger;
	const char *rows;
	char name[16];

	for (u32 i = 0; i < 100000; i++) {
		u64 time_ns = i * NS_PER_MS;
		u32 pid = FIRST_PID + i % NR_PIDS;

		snprintf(name, sizeof(name), "job%u", i);
		tracker_fork(bench->tracker, time_ns, pid, pid, STEADY, STEADY);
		tracker_exec(bench->tracker, time_ns, pid, name);
		map_page(bench->tracker, time_ns, pid, CODE, name);
		sample(bench, time_ns, pid);
		sample(bench, time_ns, STEADY);
		tracker_exit(bench->tracker, time_ns + 1, pid);
		if (i % 1000 != 999)
			continue;
		end_beat(bench);
		assert_in_range(ledger_bytes(ledger), 0, CAP_BYTES);
		/* Two seconds' threads, each before and after its exec, and a space for each ID. */
		assert_in_range(tracker_size(bench->tracker), 0, 2 * 2000 + NR_PIDS + 10);
	}

	assert_true(bench->renewals > 1);
	assert_int_equal(samples_in(&ledger->window), 200000);
	assert_int_equal(ledger->window.totals.at->recorded, 200000);
	for (u64 number = ledger_oldest(ledger); number < ledger->nr_slices; number++)
		assert_int_equal(samples_in(ledger_slice(ledger, number)), 200);
	rows = describe_rows(&ledger->dict, &ledger->window);
	assert_contains(rows, "steady [loop]+0x0 100000\n");
	assert_contains(rows, "[other]");
	finish(bench);
}
