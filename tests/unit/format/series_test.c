// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "format/encoder.h"
#include "format/series.h"
#include "support/describe.h"
#include "support/files.h"
#include "support/recording.h"
#include "support/scheduling.h"
#include "support/test.h"

struct bench {
	struct dict dict;
	VEC(struct window) windows;
};

static struct window *add_window(struct bench *bench, u64 stream, u64 number, u64 start_ns)
{
	u32 cycles = dict_add_string(&bench->dict, "cycles");
	struct window window;

	window_init(&window);
	window.id.stream = stream;
	window.start_ns = start_ns;
	window.end_ns = start_ns + 100;
	vec_push(&window.id.ranges, (struct range){ number, number });
	vec_push(&window.events, (struct window_event){ cycles, cycles, 0, 0 });
	vec_push(&bench->windows, window);
	return vec_last(&bench->windows);
}

static void free_bench(struct bench *bench)
{
	vec_for_each(window, &bench->windows)
		window_free(window);
	vec_free(&bench->windows);
	dict_free(&bench->dict);
}

/* Some spans go on from the window before, or to this one's end. */
static void add_random_trace(struct bench *bench, struct window *window)
{
	const struct trace *before = bench->windows.len > 1 ? window[-1].trace : NULL;

	window->trace = random_trace(window, &bench->dict, random_below(30));
	for (size_t i = 0; before && i < before->spans.len; i++) {
		struct span span = before->spans.at[i];

		span.end_ns = window->end_ns;
		if (random_below(2) && span.start_ns <= span.end_ns)
			vec_push(&window->trace->spans, span);
	}
	window->waits = random_waits(window, &bench->dict, random_below(3));
}

/* Streams, numbers and times may jump either way. */
static void add_random_windows(struct bench *bench, u32 count, const char *mark)
{
	for (u64 i = 0; i < count; i++) {
		u64 start_ns = i && random_below(4) ? vec_last(&bench->windows)->end_ns :
						      random_wide() >> 8;
		struct window *window = add_window(bench, i / 7 % 2 ? U64_MAX : 5,
						   random_below(2) * 1000 + 10 * i, start_ns);

		window->end_ns = start_ns + (random_wide() >> 16);
		window->keys = random_below(WINDOW_HAS_ALL);
		if (mark)
			window->origin = dict_add_property(&bench->dict, ID_NONE, "mark", mark);
		if (random_below(2))
			vec_push(&window->id.ranges,
				 (struct range){ 5000 + 10 * i, 5003 + 10 * i });
		for (u32 n = random_below(4); n; n--) {
			u32 name = dict_add_string(&bench->dict, test_printf("c%u", n));

			vec_push(&window->counters, (struct window_counter){ name, random_wide() });
			*window_total(window, 0, n) = (struct window_total){
				0, n, random_wide(), random_wide(), 1, random_u64(), random_wide(),
				2
			};
		}
		if (random_below(3)) {
			add_random_trace(bench, window);
			trace_add_rows(window->trace, window, &bench->dict);
		}
	}
}

static bytes encode_file(const struct bench *bench, size_t first, size_t count)
{
	struct block_packer *packer = block_packer_new();
	struct encoder encoder;
	struct error err;
	bytes file = {};

	block_put_file_header(&file);
	encoder_init(&encoder, &bench->dict, packer);
	assert_int_equal(
		encoder_put_series(&encoder, &bench->windows.at[first], count, &file, &err), 0);
	encoder_free(&encoder);
	block_packer_free(packer);
	until_test_ends(file.at);
	return file;
}

static bytes encode_payload(const struct bench *bench)
{
	struct dict_encoder encoder;
	bytes payload = {};

	dict_encoder_init(&encoder, &bench->dict);
	series_encode(bench->windows.at, bench->windows.len, &encoder, &payload);
	dict_encoder_free(&encoder);
	until_test_ends(payload.at);
	return payload;
}

/* How many windows are sound. Describing one checks all that it refers to. */
static u32 decode(bytes payload)
{
	u8 *copy = memcpy(mem_zalloc(payload.len + 1, 1), payload.at, payload.len);
	struct block block = { .type = BLOCK_SERIES, .payload = { copy, copy + payload.len } };
	struct dict_decoder decoder;
	struct series series = {};
	struct window window;
	struct dict dict;
	u32 count = 0;

	dict_init(&dict);
	dict_decoder_init(&decoder, &dict);
	window_init(&window);
	series_open(&series, &block);
	while (series.next < series.count &&
	       series_next(&series, &window, WANT_WAITS | WANT_TRACE, &decoder)) {
		assert_true(window.start_ns <= window.end_ns);
		count += !!describe_window(&dict, &window);
	}
	series_free(&series);
	window_free(&window);
	dict_free(&dict);
	free(copy);
	return count;
}

TEST(any_windows_read_back_from_a_series_as_they_were_written)
{
	for (u32 count = 1; count <= READING_MAX_WINDOWS; count += 3) {
		struct bench bench = {};
		struct reading reading;
		bytes file;

		dict_init(&bench.dict);
		add_random_windows(&bench, count, count % 2 ? "late" : NULL);
		file = encode_file(&bench, 0, count);
		reading = read_bytes(file.at, file.len);
		assert_string_equal(reading.warnings, "");
		assert_int_equal(reading.nr_windows, count);
		for (u32 i = 0; i < count; i++)
			assert_string_equal(reading.windows[i],
					    describe_window(&bench.dict, &bench.windows.at[i]));
		free_bench(&bench);
	}
}

TEST(the_windows_of_a_series_that_another_file_has_are_passed_over)
{
	for (int marked = 0; marked < 2; marked++) {
		struct bench bench = {};
		struct reading reading;
		bytes part, whole;

		dict_init(&bench.dict);
		add_random_windows(&bench, 20, marked ? "late" : NULL);
		part = encode_file(&bench, 5, 9);
		whole = encode_file(&bench, 0, 20);
		put_file("part", part.at, part.len);
		put_file("whole", whole.at, whole.len);
		reading = read_recordings("part whole");
		assert_int_equal(reading.nr_windows, 20);
		for (u32 i = 0; i < 20; i++) {
			u32 index = i < 9 ? i + 5 : i < 14 ? i - 9 : i;

			assert_string_equal(reading.windows[i],
					    describe_window(&bench.dict, &bench.windows.at[index]));
		}
		free_bench(&bench);
	}
}

TEST(a_series_is_laid_out_as_the_manual_says)
{
	/* clang-format off */
	static const u8 expected[] = {
		SERIES_PLAIN, 2,
		8,   18, 1, 6, 0,  0, 1, 0, 0,
		14,  0, 0, 0, 1, 1, 'n', 0,  0, 0, 0, 1, 1, 'n', 0,
		7,   80, 0xc8, 1, 14,  0, 0, 3,
		2,   0, 0,
		2,   0, 0,
	};
	/* clang-format on */
	struct bench bench = {};
	bytes payload;

	dict_init(&bench.dict);
	for (u64 i = 0; i < 2; i++) {
		struct window *window = add_window(&bench, 9, 3 + i, 40 + 100 * i);

		window->events.len = 0;
		vec_push(&window->counters,
			 (struct window_counter){ dict_add_string(&bench.dict, "n"), 7 - 2 * i });
	}
	payload = encode_payload(&bench);
	assert_int_equal(payload.len, sizeof(expected));
	assert_memory_equal(payload.at, expected, sizeof(expected));
	free_bench(&bench);
}

TEST(a_cut_or_mutated_series_is_refused_or_refers_only_to_what_exists)
{
	struct bench bench = {};
	u32 accepted = 0;
	bytes payload;

	dict_init(&bench.dict);
	add_random_windows(&bench, 5, "late");
	payload = encode_payload(&bench);
	assert_int_equal(decode(payload), 5);
	for (size_t len = 0; len < payload.len; len++)
		assert_int_equal(decode((bytes){ payload.at, len, len }), 0);
	for (int i = 0; i < 1000; i++) {
		bytes mutant = {};

		put_raw(&mutant, payload.at, payload.len);
		random_mutate(mutant.at, mutant.len);
		accepted += decode(mutant) == 5;
		vec_free(&mutant);
	}
	assert_in_range(accepted, 1, 999);
	free_bench(&bench);
}

TEST(a_series_that_repeats_itself_stays_within_the_limit_on_expansion)
{
	struct bench bench = {};
	size_t unpacked_bytes;

	dict_init(&bench.dict);
	for (u64 i = 0; i < SERIES_MAX_WINDOWS; i++)
		add_window(&bench, 1, i, 100 * i);
	unpacked_bytes = encode_payload(&bench).len + SERIES_MAX_WINDOWS * BLOCK_RANGE_BYTES;
	assert_in_range(encode_file(&bench, 0, SERIES_MAX_WINDOWS).len,
			unpacked_bytes / BLOCK_MAX_EXPANSION, unpacked_bytes / 100);
	free_bench(&bench);
}

TEST(a_series_of_a_kind_that_is_not_known_is_skipped_with_a_warning)
{
	struct block_packer *packer = block_packer_new();
	u8 kind[] = { SERIES_KINDS };
	struct error err;
	bytes file = {};

	block_put_file_header(&file);
	block_pack(packer, &file, BLOCK_SERIES, 0, &(bytes){ kind, 1, 1 }, &err);
	assert_contains(read_bytes(file.at, file.len).warnings, "only a newer fieldprof can read");
	block_packer_free(packer);
	vec_free(&file);
}
