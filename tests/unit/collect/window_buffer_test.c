// SPDX-License-Identifier: GPL-2.0
#include "collect/window_buffer.h"
#include "collect/slicer.h"
#include "profile/copy.h"
#include "record/window_sink.h"
#include "support/describe.h"
#include "support/fake_source.h"
#include "support/records.h"
#include "support/test.h"

#define CAP_BYTES (1 << 20)
#define STEADY 2
#define FIRST_PID 100
#define NR_PIDS 700

/* The way from samples to the window buffer, as the recorder and the window writer make it. */
struct bench {
	struct window_buffer buffer;
	struct window interval;
	struct window_sink sink;
	struct fake_source fake;
	struct resolver *resolver;
	u32 loop; /* the steady process's file */
	unsigned int renewals;
};

static void begin_interval(struct bench *bench)
{
	bench->sink.start_ns = bench->interval.start_ns = bench->interval.end_ns;
	bench->interval.end_ns += NS_PER_S;
	id_table_clear(&bench->interval.rows);
	resolver_renew_dict(bench->resolver);
}

static struct bench *start(void)
{
	struct bench *bench = until_test_ends(mem_new(struct bench));

	window_buffer_init(&bench->buffer);
	window_init(&bench->interval);
	bench->interval.keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	vec_push(&bench->interval.events, (struct window_event){});
	window_sink_init(&bench->sink, &bench->interval, SLICE_NS);
	fake_source_init(&bench->fake, false);
	bench->loop = fake_source_add(&bench->fake, "[loop]");
	bench->resolver =
		resolver_new(&(struct resolver_config){ .sink = &bench->sink.sink,
							.omits_task_ids = true,
							.tables.memory_bytes = CAP_BYTES });
	resolver_set_source(bench->resolver, &bench->fake.source, 1);
	begin_interval(bench);
	return bench;
}

static void finish(struct bench *bench)
{
	resolver_free(bench->resolver);
	fake_source_free(&bench->fake);
	window_free(&bench->interval);
	window_buffer_free(&bench->buffer);
}

static void sample(struct bench *bench, u64 time_ns, u32 pid, const char *comm, u32 file)
{
	struct fieldprof_sample *taken =
		sample_begin(FIELDPROF_CONTEXT_USER, fieldprof_frame(file, 0));

	taken->time_ns = time_ns;
	sample_add_task(taken, pid, comm);
	assert_int_equal(resolver_add(bench->resolver, 0, taken, taken->size), 1);
}

static void end_interval(struct bench *bench)
{
	struct dict_copier copier;
	struct slicer slicer;
	struct window copy;

	resolver_work(bench->resolver, false);
	dict_copier_init(&copier, &bench->buffer.dict, resolver_dict(bench->resolver));
	window_copy(&copy, &bench->interval, &copier);
	dict_copier_free(&copier);
	slicer_init(&slicer, &copy);
	while (!slicer_is_done(&slicer)) {
		struct window *slice = window_buffer_new_slice(&bench->buffer);

		slicer_cut(&slicer, slice);
		assert_true(window_buffer_add(&bench->buffer, slice));
	}
	slicer_free(&slicer);
	window_free(&copy);
	begin_interval(bench);
	bench->renewals += window_buffer_trim(&bench->buffer, CAP_BYTES);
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
	struct window_buffer *buffer = &bench->buffer;

	array_for_each(ms, times_ms)
		sample(bench, *ms * NS_PER_MS, STEADY, "steady", bench->loop);
	end_interval(bench);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(samples_in(window_buffer_slice(buffer, i)), expected[i]);
	assert_text(describe_rows(&buffer->dict, &buffer->window), "steady [loop]+0x0 6\n");
	assert_int_equal(buffer->window.id.ranges.len, 1);
	assert_int_equal(buffer->window.id.ranges.at->last, 9);
	finish(bench);
}

TEST(a_hundred_thousand_processes_stay_under_the_cap_with_exact_totals)
{
	struct bench *bench = start();
	struct window_buffer *buffer = &bench->buffer;
	const char *rows;

	for (u32 i = 0; i < 100000; i++) {
		u64 time_ns = i * NS_PER_MS;
		const char *name = test_printf("job%u", i);

		sample(bench, time_ns, FIRST_PID + i % NR_PIDS, name,
		       fake_source_add(&bench->fake, name));
		sample(bench, time_ns, STEADY, "steady", bench->loop);
		if (i % 1000 != 999)
			continue;
		end_interval(bench);
		assert_in_range(window_buffer_bytes(buffer), 0, CAP_BYTES);
	}

	assert_true(bench->renewals > 1);
	assert_int_equal(samples_in(&buffer->window), 200000);
	assert_int_equal(buffer->window.totals.at->recorded, 200000);
	for (u64 number = window_buffer_oldest(buffer); number < buffer->nr_slices; number++)
		assert_int_equal(samples_in(window_buffer_slice(buffer, number)), 200);
	rows = describe_rows(&buffer->dict, &buffer->window);
	assert_contains(rows, "steady [loop]+0x0 100000\n");
	assert_null(strstr(rows, "[other]"));
	finish(bench);
}
