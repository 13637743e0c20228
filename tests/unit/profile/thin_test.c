// SPDX-License-Identifier: GPL-2.0
/* Windows of random stacks, thinned with many seeds and compared with what they held. */
#include <math.h>

#include "profile/copy.h"
#include "profile/merge.h"
#include "profile/thin.h"
#include "format/reader.h"
#include "format/writer.h"
#include "support/describe.h"
#include "support/test.h"

#define FUNCTIONS 24
#define PROCESSES 3
#define SEEDS 200

struct sums {
	double with_callees[FUNCTIONS];
	double variances[FUNCTIONS];
	u64 own[PROCESSES][FUNCTIONS];
	u64 by_process[PROCESSES];
	u64 samples;
	u64 flat_samples;
};

static struct dict dict;
static struct window window;

static void start(void)
{
	dict_init(&dict);
	window_init(&window);
	window_start_stream(&window);
	window.keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	vec_push(&window.events, (struct window_event){ .name = dict_add_string(&dict, "cycles") });
}

static void finish(void)
{
	window_free(&window);
	dict_free(&dict);
}

static u32 call(u32 caller, u32 function)
{
	u32 binary = dict_add_binary(&dict, "app", "");

	return dict_add_stack(&dict, caller, dict_add_offset_frame(&dict, binary, function));
}

static void add(const char *thread, u32 process, u32 stack, u64 period, u64 samples)
{
	char name[2] = { (char)('0' + process) };
	struct row row = { .key = { .period = period, .stack = stack }, .samples = samples };

	row.key.task = dict_add_task(&dict, thread ?: name, name, 0, 0);
	row.own_count = period ? 0 : samples * random_below(2000);
	assert_true(rows_add(&window.rows, &row));
}

/* Half of the samples are in a few hot stacks below function 0, and half in rare ones below 1. */
static void add_load(u32 rows, u32 periods)
{
	for (u32 i = 0; i < rows; i++) {
		u64 period = periods ? 1000 * (1 + random_below(periods)) : 0;
		u32 stack = call(ID_NONE, 1);

		for (u32 depth = 2 + random_below(5); depth; depth--)
			stack = call(stack, 2 + random_below(1 + random_below(FUNCTIONS - 2)));
		add(NULL, random_below(PROCESSES), stack, period, 1 + random_below(2));
		add(NULL, 0, call(call(ID_NONE, 0), 2 + i % 4), period, 1 + random_below(2));
	}
}

static u32 process_of(const struct row *row)
{
	return *dict_string(&dict, dict_task(&dict, row->key.task).process) - '0';
}

static void add_own(struct sums *sums, const struct row *row, u32 frame)
{
	sums->own[process_of(row)][dict_frame(&dict, frame).offset_low] += row_count(row).low;
	sums->flat_samples += row->samples;
}

static struct sums add_up(const struct window *of)
{
	struct sums sums = {};

	for (u32 i = 0; i < of->rows.len; i++) {
		const struct row *row = window_row(of, i);
		u32 seen = 0;

		for (u32 id = row->key.stack; id; id = dict_stack(&dict, id).caller)
			seen |= 1U << dict_frame(&dict, dict_stack(&dict, id).frame).offset_low;
		for (u32 function = 0; function < FUNCTIONS; function++) {
			if (!(seen >> function & 1))
				continue;
			sums.with_callees[function] += (double)row_count(row).low;
			sums.variances[function] += row->variance;
		}
		sums.by_process[process_of(row)] += row_count(row).low;
		sums.samples += row->samples;
		if (!row->key.estimated)
			add_own(&sums, row, dict_stack(&dict, row->key.stack).frame);
	}
	for (u32 i = 0; i < of->leaves.len; i++)
		add_own(&sums, rows_at(&of->leaves, i), rows_at(&of->leaves, i)->key.frame);
	return sums;
}

/* In several stages, as hours become days. */
static struct sums thin_copy(const u64 *rooms)
{
	struct dict_copier same;
	struct window copy;
	struct sums sums;

	dict_copier_init(&same, &dict, &dict);
	window_copy(&copy, &window, &same);
	copy.id.stream = random_u64();
	for (; *rooms; rooms++)
		window_thin(&copy, &dict, *rooms);
	assert_in_range(window_room(&copy), rooms[-1] / 2, rooms[-1] * 5 / 4);
	sums = add_up(&copy);
	window_free(&copy);
	return sums;
}

static void assert_unbiased(u32 periods)
{
	double errors[FUNCTIONS] = {}, squares[FUNCTIONS] = {}, variances[FUNCTIONS] = {};
	struct sums whole;

	start();
	add_load(1500, periods);
	whole = add_up(&window);
	for (int seed = 0; seed < SEEDS; seed++) {
		struct sums thin = thin_copy((u64[]){ 5000, 4000, 1200, 0 });

		assert_int_equal(thin.samples, whole.samples);
		assert_int_equal(thin.flat_samples, whole.samples);
		assert_memory_equal(thin.own, whole.own, sizeof(thin.own));
		assert_memory_equal(thin.by_process, whole.by_process, sizeof(thin.by_process));
		for (u32 i = 0; i < FUNCTIONS; i++) {
			double error = thin.with_callees[i] - whole.with_callees[i];

			errors[i] += error;
			squares[i] += error * error;
			variances[i] += thin.variances[i];
		}
	}
	for (u32 i = 0; i < FUNCTIONS; i++) {
		/* Four standard errors; and a variance from so many seeds is good to a tenth. */
		assert_true(fabs(errors[i]) <= 4 * sqrt(squares[i]));
		assert_true(squares[i] <= 1.4 * variances[i]);
	}
	/* A rare function lies among others at random, so there the variance is no mere bound. */
	assert_true(squares[FUNCTIONS - 3] >= 0.6 * variances[FUNCTIONS - 3]);
	finish();
}

TEST(shares_with_callees_are_unbiased_and_own_counts_exact)
{
	assert_unbiased(1);
}

TEST(so_they_are_with_two_periods)
{
	assert_unbiased(2);
}

TEST(so_they_are_with_many_periods)
{
	assert_unbiased(40);
}

TEST(so_they_are_when_samples_have_counts_of_their_own)
{
	assert_unbiased(0);
}

TEST(with_no_room_for_every_leaf_processes_stay_exact_and_functions_close)
{
	u64 counts[PROCESSES][FUNCTIONS] = {}, all = 0;

	start();
	for (u32 i = 0; i < 30000; i++) {
		u32 process = random_below(PROCESSES), offset = random_below(FUNCTIONS * 1000);

		add(NULL, process, call(call(ID_NONE, 1), offset), 1000, 1);
		counts[process][offset / 1000]++;
	}
	window_thin(&window, &dict, THIN_LEAST_ROOM);
	assert_in_range(window.leaves.len, 200, 300);
	for (u32 i = 0; i < window.leaves.len; i++) {
		const struct row *leaf = rows_at(&window.leaves, i);

		counts[process_of(leaf)][dict_frame(&dict, leaf->key.frame).offset_low / 1000] -=
			leaf->samples;
	}
	for (u32 process = 0; process < PROCESSES; process++) {
		/* A leaf is worth 30000 / 256 samples, and either end of a function has one. */
		for (u32 i = 0; i < FUNCTIONS; i++) {
			assert_true(llabs((s64)counts[process][i]) <= 2 * 118);
			all += counts[process][i];
		}
		assert_int_equal(all, 0);
	}
	finish();
}

TEST(a_busy_process_stays_exact_among_thousands)
{
	u64 busy = 0;

	start();
	for (u32 i = 0; i < 4000; i++) {
		struct row row = { .key = { .period = 1000, .stack = call(ID_NONE, i) },
				   .samples = 1 };

		row.key.task = dict_add_task(&dict, test_printf("job%u", i),
					     test_printf("job%u", i), 0, 0);
		rows_add(&window.rows, &row);
		if (i >= 2000)
			add(NULL, 0, call(ID_NONE, i), 1000, 1);
	}
	window_thin(&window, &dict, THIN_LEAST_ROOM);
	assert_in_range(window.leaves.len, 200, 330);
	for (u32 i = 0; i < window.leaves.len; i++)
		busy += process_of(rows_at(&window.leaves, i)) ?
				0 :
				rows_at(&window.leaves, i)->samples;
	assert_int_equal(busy, 2000);
	finish();
}

TEST(threads_lose_their_names_before_anything_else_is_lost)
{
	const char *rows;

	start();
	for (u32 i = 0; i < 5000; i++)
		add(test_printf("req-%u", i), 0, call(call(ID_NONE, 1), 2), 1000, 1);
	add("logger", 0, call(ID_NONE, 3), 1000, 9);
	add(NULL, 0, call(ID_NONE, 4), 1000, 1);
	window_thin(&window, &dict, THIN_LEAST_ROOM);
	assert_int_equal(window.leaves.len, 0);
	assert_int_equal(add_up(&window).own[0][2], 5000 * 1000);
	rows = describe_rows(&dict, &window);
	assert_contains(rows, "[other] app+0x1;app+0x2 4937\n");
	assert_contains(rows, "logger app+0x3 9\n");
	assert_contains(rows, "0 app+0x4 1\n");
	finish();
}

TEST(any_room_keeps_the_sums_even_past_64_bits)
{
	for (u32 room = 0; room < 400; room += 7) {
		struct u128 count = {};
		u64 samples = 0;

		start();
		for (u32 i = 0; i < 64; i++)
			add(NULL, i % PROCESSES, call(call(ID_NONE, i), i % 9), 1ULL << 62 >> i % 2,
			    2);
		window_thin(&window, &dict, room);
		assert_in_range(window.rows.len, 2, room / 6 + 2 * PROCESSES);
		for (u32 i = 0; i < window.rows.len; i++) {
			samples += window_row(&window, i)->samples;
			u128_add(&count, row_count(window_row(&window, i)));
		}
		assert_int_equal(samples, 128);
		assert_u128(count, "442721857769029238784");
		finish();
	}
}

TEST(shrinking_frees_the_dictionary_and_keeps_the_heavy_stacks)
{
	struct sums whole, thin;

	start();
	add_load(20000, 1);
	whole = add_up(&window);
	window_shrink(&window, &dict, 200000);
	thin = add_up(&window);
	assert_true(dict_memory_bytes(&dict) + window_memory_bytes(&window) <= 200000);
	assert_text(dict_string(&dict, window.events.at[0].name), "cycles");
	assert_memory_equal(thin.own, whole.own, sizeof(thin.own));
	assert_true(thin.with_callees[0] == whole.with_callees[0] && thin.variances[0] == 0);
	finish();
}

static void save(const char *path)
{
	struct error err;
	struct output *output = output_open(path, &err);
	struct writer *writer = writer_new(output, &dict, &err);

	assert_int_equal(output_commit(output, &err), 0);
	assert_int_equal(writer_add_window(writer, &window, &err), 0);
	writer_free(writer);
	output_close(output);
}

TEST(a_thinned_window_is_read_back_as_it_was_written)
{
	for (u32 periods = 0; periods < 3; periods++) {
		const char *path = test_printf("%u.data", periods);
		struct sums written, read;
		struct reader *reader;
		struct error err;

		start();
		add_load(1500, periods);
		window_thin(&window, &dict, 1200);
		written = add_up(&window);
		save(path);

		reader = reader_open(&(name_vec){ &path, 1, 1 }, &(struct reader_options){}, &dict,
				     NULL, &err);
		assert_int_equal(reader_next(reader, &window, &err), 1);
		read = add_up(&window);
		assert_int_equal(window.keys,
				 WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT);
		assert_memory_equal(read.own, written.own, sizeof(read.own));
		for (u32 i = 0; i < FUNCTIONS; i++) {
			assert_true(read.with_callees[i] == written.with_callees[i]);
			assert_true(fabs(read.variances[i] - written.variances[i]) <=
				    written.variances[i] / 16);
		}
		reader_close(reader);
		finish();
	}
}
