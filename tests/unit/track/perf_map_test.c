// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "support/test.h"
#include "track/perf_map.h"

#define ROOMY (1 << 20)

static void append_within(struct perf_map *map, const char *text, size_t max_bytes)
{
	int fd = open("map", O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	assert_true(file_write(fd, text, strlen(text)));
	perf_map_read(map, fd, lseek(fd, 0, SEEK_END), max_bytes);
	close(fd);
}

static void append(struct perf_map *map, const char *text)
{
	append_within(map, text, ROOMY);
}

TEST(lines_are_read_as_runtimes_write_them)
{
	struct perf_map map = {};

	append(&map, "\xef\xbb\xbf"
		     "1000 10 plain\n0x2000 0X1F void A::b(int, long) \r\n"
		     "  FFFF00003000\t10\t py::f:/a b.py\n");
	assert_null(perf_map_find(&map, 0xfff));
	assert_text(perf_map_find(&map, 0x100f), "plain");
	assert_null(perf_map_find(&map, 0x1010));
	assert_text(perf_map_find(&map, 0x201e), "void A::b(int, long)");
	assert_text(perf_map_find(&map, 0xffff00003000), "py::f:/a b.py");
	perf_map_drop(&map);
}

TEST(odd_lines_are_skipped)
{
	struct perf_map map = {};

	append(&map, "\n# 1000 10 comment\n1000\n1000 10\n1000 10 \n1000 0 empty\n1000 -1 minus\n"
		     "1000 10g junk\n0x 10 bare\n1000 ffffffffffffffff wraps\n"
		     "10000000000000000 1 wide\n5000 1 sound\n");
	assert_int_equal(map.entries.len, 1);
	assert_text(perf_map_find(&map, 0x5000), "sound");
	perf_map_drop(&map);
}

TEST(a_half_written_line_waits_for_its_end)
{
	struct perf_map map = {};

	append(&map, "1000 10 fir");
	assert_null(perf_map_find(&map, 0x1000));
	append(&map, "st\n");
	assert_text(perf_map_find(&map, 0x1000), "first");
	perf_map_drop(&map);
}

TEST(a_very_long_line_is_cut_and_its_rest_is_no_line)
{
	struct perf_map map = {};

	append(&map, test_printf("1000 10 x%50000s 2000 10 inside\n3000 10 after\n", ""));
	assert_int_equal(*perf_map_find(&map, 0x1000), 'x');
	assert_true(map.names.len <= PERF_MAP_MAX_NAME + sizeof("\0after"));
	assert_null(perf_map_find(&map, 0x2000));
	assert_text(perf_map_find(&map, 0x3000), "after");
	perf_map_drop(&map);
}

/* Paints random ranges, and checks each name that it gets against an array. Returns how many. */
static size_t paint(size_t max_bytes)
{
	u32 last[4096] = {};
	struct perf_map map = {};
	size_t named = 0;

	for (u32 line = 1; line <= 1000; line++) {
		u32 start = random_below(4000), size = 1 + random_below(96);

		append_within(&map, test_printf("%x %x %u\n", start, size, line), max_bytes);
		assert_true(perf_map_bytes(&map) <= max_bytes);
		while (size--)
			last[start + size] = line;
	}
	for (u32 address = 0; address < ARRAY_SIZE(last); address++) {
		const char *name = perf_map_find(&map, address);

		if (name || max_bytes == ROOMY)
			assert_int_equal(strtoul(name ?: "0", NULL, 10), last[address]);
		named += !!name;
	}
	perf_map_drop(&map);
	return named;
}

TEST(the_last_line_that_covers_an_address_names_it)
{
	assert_true(paint(ROOMY) > 3900);
}

TEST(a_lack_of_room_loses_names_and_makes_none_wrong)
{
	assert_true(paint(3000) > 0);
}

TEST(only_the_end_of_a_huge_file_is_read)
{
	struct perf_map map = {};

	append(&map, "1000 10 old\n");
	assert_int_equal(truncate("map", 1 << 26), 0);
	append_within(&map, "\n2000 10 new\n", 4096);
	assert_null(perf_map_find(&map, 0x1000));
	assert_text(perf_map_find(&map, 0x2000), "new");
	perf_map_drop(&map);
}

TEST(a_line_that_spans_thousands_of_others_is_not_searched_for)
{
	struct perf_map map = {};
	char *lines = until_test_ends(mem_zalloc(5000, 16)), *end = lines;

	append(&map, "0 100000 all\n");
	for (int i = 1; i <= 5000; i++)
		end += sprintf(end, "%x 1 f\n", 16 * i);
	append(&map, lines);
	assert_text(perf_map_find(&map, 16 * 4000), "f");
	assert_text(perf_map_find(&map, 16 * 4000 + 1), "all");
	assert_null(perf_map_find(&map, 16 * 5000 + 1));
	perf_map_drop(&map);
}

TEST(only_the_end_of_a_huge_sparse_map_is_read)
{
	static const char last[] = "\n1000 10 last\n";
	const u64 hole = 1ULL << 40;
	int fd = open("map", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct perf_map map = {};

	assert_int_equal(pwrite(fd, last, strlen(last), hole), strlen(last));
	perf_map_read(&map, fd, hole + strlen(last), ROOMY);
	assert_text(perf_map_find(&map, 0x1000), "last");
	perf_map_drop(&map);
	close(fd);
}
