// SPDX-License-Identifier: GPL-2.0
/* What a reader makes of files that are cut, damaged, joined or from a newer program. */
#include <unistd.h>

#include "base/hash.h"
#include "format/block.h"
#include "support/files.h"
#include "support/recording.h"
#include "support/test.h"

#define FIRST "app early 1\n-\n"
#define SECOND "app early 2\napp middle 3\n-\n"
#define THIRD "app early 4\napp late 6\napp middle 5\n-\n"

/* Each window comes behind the dictionary block that holds its new function. */
enum {
	SECOND_DICTIONARY = 2,
	SECOND_WINDOW,
	THIRD_DICTIONARY,
	THIRD_WINDOW
};

static bytes three_windows(void)
{
	static const char *const functions[] = { "early", "middle", "late" };
	struct recording recording;
	u64 samples = 1;

	recording_start(&recording, 1);
	for (int window = 0; window < 3; window++) {
		for (int i = 0; i <= window; i++)
			recording_add(&recording, functions[i], samples++);
		recording_write(&recording);
	}
	return recording_finish(&recording, "a");
}

static void put_le32(u8 *at, u32 value)
{
	for (int i = 0; i < 4; i++)
		at[i] = value >> 8 * i;
}

/* Changes a field of a header, and makes its checksum fit. */
static void forge(u8 *header, size_t size, size_t field, u32 value)
{
	u64 hash;

	put_le32(header + field, value);
	hash = hash_fnv(HASH_FNV_START, header, size - 4);
	put_le32(header + size - 4, hash ^ hash >> 32);
}

static struct reading read_with_insertion(const bytes *file, size_t at, const void *data,
					  size_t len)
{
	bytes joined = {};

	put_raw(&joined, file->at, at);
	put_raw(&joined, data, len);
	put_raw(&joined, file->at + at, file->len - at);
	return read_bytes(until_test_ends(joined.at), joined.len);
}

TEST(a_file_cut_at_any_byte_gives_every_whole_window)
{
	static const char *const expected[] = { "", FIRST, FIRST SECOND, FIRST SECOND THIRD };
	bytes file = three_windows();
	unsigned int blocks = 6;

	for (size_t len = file.len; len >= FILE_HEADER_BYTES; len--) {
		struct reading reading;
		size_t rest;

		blocks -= len < block_offset(&file, blocks);
		rest = len - block_offset(&file, blocks);
		assert_int_equal(truncate("a", len), 0);
		reading = read_recordings("a");
		assert_string_equal(reading.rows, expected[blocks / 2]);
		assert_int_equal(reading.err.code, blocks < 2 ? -ENODATA : 0);
		assert_string_equal(
			reading.warnings,
			rest ? test_printf("a: cut short; skipped the unfinished last %zu %s\n",
					   rest, rest == 1 ? "byte" : "bytes") :
			       "");
	}
	for (size_t len = 0; len < FILE_HEADER_BYTES; len++)
		assert_int_equal(read_bytes(file.at, len).err.code, -ENODATA);
}

static void assert_any_damage_leaves(unsigned int block, const char *rows)
{
	bytes file = three_windows();
	size_t start = block_offset(&file, block), end = block_offset(&file, block + 1);
	const char *warning =
		test_printf("x.data: skipped %zu damaged bytes, in 1 place\n", end - start);

	for (size_t at = start; at <= end; at++) {
		struct reading reading;

		if (at < end)
			file.at[at] ^= 0xff;
		else
			memset(file.at + start, 0, end - start);
		reading = read_bytes(file.at, file.len);
		assert_string_equal(reading.rows, rows);
		assert_string_equal(reading.warnings, warning);
		file.at[at] ^= 0xff;
	}
}

TEST(a_damaged_or_zeroed_window_costs_only_itself)
{
	assert_any_damage_leaves(SECOND_WINDOW, FIRST THIRD);
}

TEST(counts_whose_dictionary_is_lost_stay_under_damaged)
{
	assert_any_damage_leaves(SECOND_DICTIONARY,
				 FIRST "app [damaged] 3\napp early 2\n-\n"
				       "app [damaged] 5\napp early 4\napp late 6\n-\n");
}

TEST(rows_whose_names_are_all_lost_add_up_and_keep_their_totals)
{
	bytes file = three_windows();
	struct reading reading;

	memset(file.at, 0, block_offset(&file, THIRD_WINDOW));
	reading = read_bytes(file.at, file.len);
	assert_string_equal(reading.rows, "[damaged] [damaged] 15\n-\n");
	assert_contains(reading.windows[0], "event cycles,cycles,,\ntotal event=0 cpu=-1 15 ");
}

TEST(junk_of_any_length_between_blocks_costs_nothing)
{
	static const size_t lengths[] = { 1, 2, 3, 23, 4093, 4094, 4095, 4096, 4097, 4098, 8190 };
	bytes file = three_windows();
	const size_t places[] = { 0, block_offset(&file, SECOND_WINDOW), file.len };
	static const u8 junk[8190];

	array_for_each(len, lengths) {
		array_for_each(at, places) {
			struct reading reading = read_with_insertion(&file, *at, junk, *len);

			assert_string_equal(reading.rows, FIRST SECOND THIRD);
			assert_contains(reading.warnings, test_printf("skipped %zu damaged", *len));
		}
	}
}

TEST(a_cut_copy_joined_to_the_whole_file_gives_each_window_once)
{
	bytes file = three_windows();

	for (size_t len = 0; len <= file.len; len += 7) {
		struct reading reading = read_with_insertion(&file, 0, file.at, len);

		assert_string_equal(reading.rows, FIRST SECOND THIRD);
		assert_null(strstr(reading.warnings, "malformed"));
	}
}

TEST(a_block_of_unknown_type_is_skipped_whatever_its_dictionary)
{
	bytes file = three_windows(), payload = {}, block = {};
	struct block_packer *packer = block_packer_new();
	struct reading reading;
	struct error err;

	put_string(&payload, "from the future");
	assert_int_equal(block_pack(packer, &block, 99, 0, &payload, &err), 0);
	reading =
		read_with_insertion(&file, block_offset(&file, SECOND_WINDOW), block.at, block.len);
	assert_string_equal(reading.rows, FIRST SECOND THIRD);
	assert_contains(reading.warnings, "newer fieldprof");
	block_packer_free(packer);
	vec_free(&payload);
	vec_free(&block);
}

TEST(a_newer_version_is_refused)
{
	bytes file = three_windows();
	struct reading reading;

	forge(file.at, FILE_HEADER_BYTES, 8, 2);
	reading = read_bytes(file.at, file.len);
	assert_int_equal(reading.err.code, -EPROTO);
	assert_contains(reading.err.next_step, "Update fieldprof");
}

TEST(a_block_that_lies_about_its_size_is_damage)
{
	static const u32 sizes[] = { 0, 1, 1000, (32 << 20) + 1, 3U << 30, U32_MAX };

	for (size_t field = 12; field <= 16; field += 4) {
		array_for_each(size, sizes) {
			bytes file = three_windows();

			forge(file.at + block_offset(&file, SECOND_WINDOW), BLOCK_HEADER_BYTES,
			      field, *size);
			assert_string_equal(read_bytes(file.at, file.len).rows, FIRST THIRD);
		}
	}
}

TEST(other_files_are_not_recordings)
{
	static const char text[] = "main;work 42\n";

	for (size_t len = 1; len < sizeof(text); len++)
		assert_string_equal(read_bytes(text, len).err.cause,
				    "x.data: not a fieldprof recording");
	assert_int_equal(truncate("x.data", 1 << 30), 0);
	assert_int_equal(read_recordings("x.data").err.code, -ENOEXEC);
}
