// SPDX-License-Identifier: GPL-2.0
#include "format/block.h"
#include "format/window_codec.h"
#include "support/describe.h"
#include "support/recording.h"
#include "support/scheduling.h"
#include "support/test.h"

static void fill(struct recording *recording, u32 size)
{
	struct window *window = &recording->window;

	window->end_ns = window->start_ns + (random_wide() >> 8);
	recording_add(recording, "main;work", 3);
	window->waits = random_waits(window, &recording->dict, size / 8);
	window->trace = random_trace(window, &recording->dict, size);
}

TEST(waits_and_traces_read_back_as_they_were_written)
{
	const char *expected[READING_MAX_WINDOWS];
	struct recording recording;
	struct reading reading;

	recording_start(&recording, 1);
	for (u32 i = 0; i < ARRAY_SIZE(expected); i++) {
		fill(&recording, i * 4);
		if (i % 5 == 4)
			window_drop_detail(&recording.window);
		expected[i] = describe_window(&recording.dict, &recording.window);
		recording_write(&recording);
	}
	recording_finish(&recording, "a.data");
	reading = read_recordings("a.data");
	assert_string_equal(reading.warnings, "");
	assert_int_equal(reading.nr_windows, ARRAY_SIZE(expected));
	for (u32 i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(reading.windows[i], expected[i]);
}

TEST(a_copy_has_the_same_waits_and_trace)
{
	struct recording recording;
	const char *expected;

	recording_start(&recording, 1);
	dict_add_task(&recording.dict, "unused", "unused", 1, 1);
	fill(&recording, 100);
	expected = describe_window(&recording.dict, &recording.window);
	window_renew_dict(&recording.window, &recording.dict);
	assert_string_equal(describe_window(&recording.dict, &recording.window), expected);
	recording_finish(&recording, "a.data");
}

/* A payload whose IDs are all 0, and so need no dictionary. */
static bytes encode_bare(struct waits *waits, struct trace *trace)
{
	struct window_event event = {};
	struct range range = {};
	struct window window = { .id.ranges = { &range, 1, 1 },
				 .events = { &event, 1, 1 },
				 .waits = waits,
				 .trace = trace };
	struct dict_encoder encoder;
	bytes payload = {};
	struct dict dict;

	dict_init(&dict);
	dict_encoder_init(&encoder, &dict);
	window_encode(&window, &encoder, &payload);
	dict_encoder_free(&encoder);
	dict_free(&dict);
	until_test_ends(payload.at);
	return payload;
}

/* Describes the window, which checks all that it refers to; or gives NULL if it is malformed. */
static const char *decode(bytes payload, u32 wanted)
{
	u8 *copy = memcpy(mem_zalloc(payload.len, 1), payload.at, payload.len);
	struct cursor in = { copy, copy + payload.len, false };
	struct dict_decoder decoder;
	const char *text = NULL;
	struct window window;
	struct dict dict;

	dict_init(&dict);
	dict_decoder_init(&decoder, &dict);
	window_init(&window);
	if (window_decode(&window, wanted, &decoder, &in))
		text = describe_window(&dict, &window);
	window_free(&window);
	dict_free(&dict);
	free(copy);
	return text;
}

static const char *decode_entry(struct timed_sample sample, struct span span)
{
	struct trace trace = { { &sample, 1, 1 }, { &span, 1, 1 }, 0 };

	return decode(encode_bare(NULL, &trace), WANT_TRACE);
}

TEST(the_sections_are_laid_out_as_the_manual_says)
{
	struct timed_sample sample = { 300, 0, { .period = 9, .cpu = 1, .context = 2 } };
	struct span spans[] = {
		{ 10, 30, .context = CONTEXT_LOCK, .cpu = 1 },
		{ 30, 35, .cpu = 1 },
		{ 35, 42, .cpu = 1 },
	};
	/* clang-format off */
	static const u8 expected[] = {
		SECTION_TRACE, 43, 4,
		1,  1, 0,  5, 0, 9, 1, 2, 0,  2, 0xac, 0x02,  0,  1, 0,
		3,  3, 0, 0, 2,  14, 0, 0, 0, 0, 1, CONTEXT_LOCK, 0, 1, 0, 0, 0, 1, 0, 0,
		3, 30, 5, 7,  1, 20,  0,
	};
	/* clang-format on */
	bytes bare = encode_bare(NULL, NULL);
	bytes traced = encode_bare(NULL, &(struct trace){ { &sample, 1, 1 }, { spans, 3, 3 }, 4 });

	assert_int_equal(traced.len, bare.len + sizeof(expected));
	assert_memory_equal(traced.at, bare.at, bare.len);
	assert_memory_equal(traced.at + bare.len, expected, sizeof(expected));
}

TEST(samples_come_back_by_time_and_spans_by_end)
{
	struct timed_sample samples[] = { { .time_ns = 9 }, { .time_ns = 4 } };
	struct span spans[] = { { 5, 8, .cpu = 1 }, { 8, 8, .cpu = 2 }, { 1, 3, .cpu = 3 } };
	struct trace trace = { { samples, 2, 2 }, { spans, 3, 3 }, 0 };
	const char *text = decode(encode_bare(NULL, &trace), WANT_TRACE);

	assert_contains(strstr(text, "\n4 row"), "\n9 row");
	assert_contains(strstr(strstr(text, "\n1-3 "), "\n5-8 "), "\n8-8 ");
}

TEST(values_that_a_reader_would_index_by_are_bounded)
{
	const struct timed_sample sample = { .time_ns = 1ULL << 62 };
	const struct span span = { 0, 1ULL << 62, .context = CONTEXTS - 1 };
	struct waits *waits = waits_new();

	assert_non_null(decode_entry(sample, span));
	assert_null(decode_entry((struct timed_sample){ .time_ns = sample.time_ns + 1 }, span));
	assert_null(decode_entry((struct timed_sample){ .key.event = 1 }, span));
	assert_null(decode_entry((struct timed_sample){ .key.cpu = 1 << 16 }, span));
	assert_null(decode_entry((struct timed_sample){ .key.context = CONTEXTS }, span));
	assert_null(decode_entry(sample, (struct span){ .context = CONTEXTS }));
	assert_null(decode_entry(sample, (struct span){ .end_ns = span.end_ns + 1 }));

	id_table_add(&waits->delays, &(struct delay_count){ .bin = WAITS_DELAY_BINS - 1 });
	assert_non_null(decode(encode_bare(waits, NULL), WANT_WAITS));
	id_table_add(&waits->delays, &(struct delay_count){ .bin = WAITS_DELAY_BINS });
	assert_null(decode(encode_bare(waits, NULL), WANT_WAITS));
	waits_free(waits);
}

TEST(sections_that_are_unknown_or_unwanted_are_passed_over)
{
	bytes bare = encode_bare(NULL, NULL), payload = {};

	put_raw(&payload, bare.at, bare.len);
	put_raw(&payload, (u8[]){ 77, 2, 0xff, 0xff, SECTION_TRACE, 1, 0xff }, 7);
	assert_string_equal(decode(payload, WANT_WAITS), decode(bare, WANT_WAITS));
	assert_null(decode(payload, WANT_TRACE));
	vec_free(&payload);
}

TEST(a_cut_or_mutated_section_is_refused_or_refers_only_to_what_exists)
{
	struct recording recording;
	struct dict_encoder encoder;
	bytes payload = {};
	int accepted = 0;

	recording_start(&recording, 1);
	fill(&recording, 24);
	dict_encoder_init(&encoder, &recording.dict);
	window_encode(&recording.window, &encoder, &payload);
	dict_encoder_free(&encoder);
	/* It may end after the rows, after the waits or after the trace. */
	for (size_t len = 1; len <= payload.len; len++)
		accepted += !!decode((bytes){ payload.at, len, len }, WANT_WAITS | WANT_TRACE);
	assert_int_equal(accepted, 3);
	for (int i = 0; i < 1000; i++) {
		bytes mutant = {};

		put_raw(&mutant, payload.at, payload.len);
		random_mutate(mutant.at, mutant.len);
		accepted += !!decode(mutant, WANT_WAITS | WANT_TRACE);
		vec_free(&mutant);
	}
	assert_in_range(accepted, 4, 1002);
	vec_free(&payload);
	recording_finish(&recording, "a.data");
}

TEST(a_trace_that_repeats_itself_stays_within_the_limit_on_expansion)
{
	struct trace *trace = mem_new(struct trace);
	struct recording recording;
	size_t unpacked_bytes;

	recording_start(&recording, 1);
	for (u64 i = 0; i < 50000; i++)
		vec_push(&trace->spans,
			 (struct span){ .start_ns = i * 500, .end_ns = i * 500 + 500 });
	unpacked_bytes = encode_bare(NULL, trace).len;
	recording.window.trace = trace;
	assert_true(recording_write(&recording) * BLOCK_MAX_EXPANSION > unpacked_bytes);
	recording_finish(&recording, "a.data");
	assert_contains(read_recordings("a.data").windows[0], "\n24999500-25000000 ");
}

TEST(a_reader_that_needs_no_trace_gets_none)
{
	struct recording recording;
	const char *text;

	recording_start(&recording, 1);
	fill(&recording, 40);
	recording_write(&recording);
	recording_finish(&recording, "a");
	text = read_recordings_with("a", &(struct reader_options){ .skips_trace = true })
		       .windows[0];
	assert_true(strstr(text, "\nwaits\n") && !strstr(text, "\ntrace "));
	text = read_recordings_with("a", &(struct reader_options){ .only_totals = true })
		       .windows[0];
	assert_true(!strstr(text, "\nwaits\n") && !strstr(text, "\ntrace "));
	text = read_recordings_with("a", &(struct reader_options){ .only_ends = true }).windows[0];
	assert_true(strstr(text, "\nwaits\n") && strstr(text, "\ntrace "));
}
