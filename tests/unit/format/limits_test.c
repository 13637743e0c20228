// SPDX-License-Identifier: GPL-2.0
/* Recordings that are sound block by block, and would cost a reader far more than their size. */
#include "format/block.h"
#include "format/dict_codec.h"
#include "format/reader.h"
#include "support/files.h"
#include "support/recording.h"
#include "support/test.h"

#define MIB (1 << 20)
#define UNKNOWN_TYPE 99

/* Frees @payload. The block lasts until the test ends. */
static bytes pack(enum block_type type, bytes *payload)
{
	struct block_packer *packer = block_packer_new();
	bytes block = {};
	struct error err;

	assert_int_equal(block_pack(packer, &block, type, 0, payload, &err), 0);
	block_packer_free(packer);
	vec_free(payload);
	until_test_ends(block.at);
	return block;
}

static bytes megabyte_of_zeroes(void)
{
	return pack(UNKNOWN_TYPE, &(bytes){ mem_zalloc(MIB, 1), MIB, MIB });
}

/* One window of one sample, and then so many copies of @block. */
static void put_copies(const char *path, bytes block, unsigned int count)
{
	struct recording recording;
	bytes start, file = {};

	recording_start(&recording, 1);
	recording_add(&recording, "f", 1);
	recording_write(&recording);
	start = recording_finish(&recording, path);
	put_raw(&file, start.at, start.len);
	while (count--)
		put_raw(&file, block.at, block.len);
	put_file(path, file.at, file.len);
	vec_free(&file);
}

static struct reading read_copies(bytes block, unsigned int count)
{
	put_copies("a", block, count);
	return read_recordings("a");
}

static void assert_refused(struct reading reading)
{
	assert_int_equal(reading.err.code, -E2BIG);
	assert_contains(reading.err.cause, "unpacks to more than 64 MiB and 128 times its size");
}

TEST(a_small_file_may_unpack_to_64_megabytes_and_not_to_gigabytes)
{
	assert_string_equal(read_copies(megabyte_of_zeroes(), 64).rows, "app f 1\n-\n");
	assert_refused(read_copies(megabyte_of_zeroes(), 4096));
}

TEST(blocks_that_fail_their_checksum_count_too)
{
	bytes block = megabyte_of_zeroes();

	*vec_last(&block) ^= 1;
	assert_refused(read_copies(block, 4096));
}

TEST(files_share_the_allowance)
{
	put_copies("folder/a", megabyte_of_zeroes(), 33);
	put_copies("folder/b", megabyte_of_zeroes(), 33);
	assert_refused(read_recordings("folder"));
}

/* A window of stream 2 with no events. */
static bytes bare_window(size_t ranges, size_t counters)
{
	bytes payload = {};

	put_varint(&payload, 2);
	put_varint(&payload, ranges);
	while (ranges--)
		put_raw(&payload, (u8[]){ 1, 0 }, 2);
	put_raw(&payload, (u8[5]){}, 5);
	put_varint(&payload, counters);
	while (counters--)
		put_raw(&payload, (u8[2]){}, 2);
	put_raw(&payload, (u8[2]){}, 2);
	return pack(BLOCK_WINDOW, &payload);
}

/* Without describing them, which would take long. */
static size_t count_windows(bytes block)
{
	const char *path = "a";
	struct reader *reader;
	struct window window;
	struct error err;
	struct dict dict;
	size_t count = 0;

	put_copies(path, block, 1);
	dict_init(&dict);
	window_init(&window);
	reader = reader_open(&(name_vec){ &path, 1, 1 }, &(struct reader_options){}, &dict, NULL,
			     &err);
	assert_non_null(reader);
	while (reader_next(reader, &window, &err) > 0)
		count++;
	reader_close(reader);
	window_free(&window);
	dict_free(&dict);
	return count;
}

TEST(a_window_has_at_most_4096_ranges_and_counters)
{
	assert_int_equal(count_windows(bare_window(4096, 4096)), 2);
	assert_int_equal(count_windows(bare_window(4097, 0)), 1);
	assert_int_equal(count_windows(bare_window(1, 4097)), 1);
}

/* These unpack to 4 MB, but hold two million ranges. */
TEST(ranges_count_for_the_memory_that_they_take)
{
	assert_refused(read_copies(bare_window(4096, 0), 500));
}

TEST(a_flood_of_malformed_blocks_gets_a_few_warnings)
{
	struct reading reading = read_copies(bare_window(0, 0), 1000);
	size_t lines = 0;

	for (const char *at = reading.warnings; *at; at++)
		lines += *at == '\n';
	assert_int_equal(lines, 11);
	assert_contains(reading.warnings, "a: skipped more malformed blocks");
}

/* Whether a dictionary is taken in which each of so many entries of @table links to the last. */
static bool takes_chain(enum dict_table table, u32 length)
{
	struct dict_decoder decoder;
	bytes payload = {};
	struct dict dict;
	bool sound;

	for (enum dict_table at = 0; at < DICT_TABLES; at++) {
		u32 count = at == table ? length : 0;
		u64 previous = 0;

		put_varint(&payload, ID_FIRST_FREE);
		put_varint(&payload, count);
		for (u32 i = 0; i < count; i++)
			put_delta(&payload, &previous, i ? ID_FIRST_FREE + i - 1 : ID_NONE);
		for (u32 i = count; i < count * dict_schemas[at].nr_fields; i++)
			put_varint(&payload, 0);
	}
	dict_init(&dict);
	dict_decoder_init(&decoder, &dict);
	sound = dict_decode(&decoder,
			    &(struct cursor){ payload.at, payload.at + payload.len, false });
	dict_decoder_reset(&decoder);
	dict_free(&dict);
	vec_free(&payload);
	return sound;
}

TEST(stacks_and_lists_of_properties_are_at_most_4096_deep)
{
	assert_true(takes_chain(DICT_STACK, 4096));
	assert_false(takes_chain(DICT_STACK, 4097));
	assert_true(takes_chain(DICT_PROPERTY, 4096));
	assert_false(takes_chain(DICT_PROPERTY, 4097));
}
