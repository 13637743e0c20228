// SPDX-License-Identifier: GPL-2.0
/* samples/format-1.data never changes: every later fieldprof, on any machine, must read it so. */
#include <unistd.h>

#include "base/file.h"
#include "format/block.h"
#include "format/window_codec.h"
#include "support/describe.h"
#include "support/files.h"
#include "support/recording.h"
#include "support/test.h"

#define SAMPLE "samples/format-1.data"
#define APP "/usr/bin/app<00112233445566778899aabbccddeeff00112233>"
#define ORIGIN "label:site=north\nboot=sample-boot\nboard=sample-board\nsource=kmod\n"

enum {
	ANCHOR,
	DICTIONARY,
	WINDOW,
	PAYLOADS
};

static struct reading read_sample(void)
{
	bytes file = get_file(tests_path(SAMPLE));
	struct reading reading = read_bytes(file.at, file.len);

	assert_string_equal(reading.warnings, "");
	assert_int_equal(reading.nr_windows, 2);
	return reading;
}

TEST(version_1_gives_stacks_keys_totals_and_counters)
{
	assert_string_equal(
		read_sample().windows[0],
		"stream 123456789abcdef 0-0\n"
		"keys 3f from 5000000000 to 15000000000\n" ORIGIN
		"event CPU_CLK,cycles,cpu,e500v2\n"
		"event page-faults:u,page-faults:u,software,\n"
		"counter packets 4294967297\n"
		"total event=0 cpu=0 4294967301 2 1 193273528635000 10000000000 5000000000\n"
		"total event=0 cpu=1 10 0 0 555000 10000000000 10000000000\n"
		"total event=1 cpu=1 4 0 0 4 10000000000 10000000000\n"
		"row event=0 period=45000 cpu=0 context=0 100/101 app/worker " APP "+0x1000;" APP
		"+0x100000020 4294967301\n"
		"row event=0 period=45000 cpu=1 context=1 100/101 app/worker " APP
		"+0x1000;[kernel]`schedule 3\n"
		"row event=0 period=60000 cpu=1 context=3 0/0 [hardirq]/[hardirq] "
		"[truncated];[kernel]`schedule 7\n"
		"row event=1 period=1 cpu=1 context=0 100/101 app/worker [unknown] 4\n");
}

TEST(version_1_gives_merged_windows_with_counts_of_their_own)
{
	assert_string_equal(read_sample().windows[1],
			    "stream 123456789abcdef 1-3 6-4294967296\n"
			    "keys 1 from 15000000000 to 75000000000\n"
			    "note=merged\n" ORIGIN "event CPU_CLK,cycles,cpu,e500v2\n"
			    "total event=0 cpu=-1 9007199254740994 0 0 0 0 0\n"
			    "row event=0 period=0 cpu=0 context=0 0/0 /worker " APP
			    "+0x1000 9007199254740993 own=18446744073709551615\n"
			    "row event=0 period=0 cpu=0 context=0 0/0 /worker [other] 1 own=17\n");
}

/* The second anchor puts 75 s after the boot at 1772323200 s. */
TEST(version_1_is_dated_by_its_last_anchor)
{
	assert_string_equal(read_sample().dates, "1772323130000000000 1772323140000000000\n"
						 "1772323140000000000 1772323200000000000\n");
}

static void load_payloads(bytes payloads[PAYLOADS])
{
	int fd = file_open_regular(tests_path(SAMPLE));
	struct block_scanner scanner = {};
	struct block block;
	struct error err;

	block_scanner_start(&scanner, fd, lseek(fd, 0, SEEK_END));
	for (int i = 0; i < PAYLOADS; i++) {
		assert_int_equal(block_scanner_next(&scanner, &block, &err), 1);
		payloads[i] = (bytes){};
		put_raw(&payloads[i], block.payload.at, block.payload.end - block.payload.at);
		until_test_ends(payloads[i].at);
	}
	block_scanner_free(&scanner);
	close(fd);
}

static void assert_refers_to_what_exists(const struct dict *dict, const struct window *window)
{
	describe_window(dict, window);
	assert_true(window->start_ns <= window->end_ns);
	vec_for_each(total, &window->totals)
		assert_true(total->event < window->events.len);
	for (u32 i = 0; i < window->rows.len; i++)
		assert_true(window_row(window, i)->key.event < window->events.len);
}

/* Decodes them, with one cut to @len bytes or mutated. Returns whether that one was accepted. */
static bool decode(const bytes payloads[PAYLOADS], int victim, size_t len, bool mutate)
{
	u8 *copy = memcpy(mem_zalloc(len, 1), payloads[victim].at, len);
	struct dict_decoder decoder;
	struct cursor in[PAYLOADS];
	struct window window;
	struct anchor anchor;
	bool sound[PAYLOADS];
	struct dict dict;

	for (int i = 0; i < PAYLOADS; i++)
		in[i] = (struct cursor){ payloads[i].at, payloads[i].at + payloads[i].len, false };
	in[victim] = (struct cursor){ copy, copy + len, false };
	if (mutate)
		random_mutate(copy, len);

	dict_init(&dict);
	dict_decoder_init(&decoder, &dict);
	window_init(&window);
	sound[ANCHOR] = anchor_decode(&anchor, &dict, &in[ANCHOR]);
	sound[DICTIONARY] = dict_decode(&decoder, &in[DICTIONARY]);
	sound[WINDOW] = window_decode(&window, WANT_WAITS | WANT_TRACE, &decoder, &in[WINDOW]);
	if (sound[WINDOW])
		assert_refers_to_what_exists(&dict, &window);
	window_free(&window);
	dict_decoder_reset(&decoder);
	dict_free(&dict);
	free(copy);
	return sound[victim];
}

TEST(a_payload_that_ends_early_is_malformed)
{
	bytes payloads[PAYLOADS];

	load_payloads(payloads);
	for (int victim = 0; victim < PAYLOADS; victim++)
		for (size_t len = 0; len <= payloads[victim].len; len++)
			assert_int_equal(decode(payloads, victim, len, false),
					 len == payloads[victim].len);
}

TEST(a_mutated_payload_is_refused_or_refers_only_to_what_exists)
{
	bytes payloads[PAYLOADS];
	int accepted = 0;

	load_payloads(payloads);
	for (int i = 0; i < 3000; i++)
		accepted += decode(payloads, i % PAYLOADS, payloads[i % PAYLOADS].len, true);
	assert_in_range(accepted, 1, 2999);
}
