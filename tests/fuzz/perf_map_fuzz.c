// SPDX-License-Identifier: GPL-2.0
/*
 * perf-PID.map. Read as it grows and in little memory, a map may give no name where one that was
 * read whole does, but never another.
 */
#include <string.h>

#include "fuzz.h"
#include "track/perf_map.h"

#define AMPLE_BYTES (1 << 20)
#define SCANT_BYTES 512
#define MAX_ASKED 32

static void check_address(const struct perf_map *whole, const struct perf_map *grown,
			  const struct perf_map *scant, u64 address)
{
	const char *name = perf_map_find(whole, address), *other = perf_map_find(grown, address);

	fuzz_check(name ? other && !strcmp(name, other) : !other);
	fuzz_check(!name || strlen(name) <= PERF_MAP_MAX_NAME);
	other = perf_map_find(scant, address);
	fuzz_check(!other || (name && !strcmp(name, other)));
}

void fuzz_one(const u8 *data, size_t len)
{
	struct perf_map whole = {}, grown = {}, scant = {};
	int fd = fuzz_file(data, len)->fd;

	perf_map_read(&whole, fd, len, AMPLE_BYTES);
	for (size_t part = 1; part <= 3; part++) {
		perf_map_read(&grown, fd, len * part / 3, AMPLE_BYTES);
		perf_map_read(&scant, fd, len * part / 3, SCANT_BYTES);
	}
	fuzz_check(perf_map_bytes(&scant) <= SCANT_BYTES || scant.entries.len == 1);

	for (size_t i = 0; i < whole.entries.len; i += 1 + whole.entries.len / MAX_ASKED) {
		fuzz_check(perf_map_find(&whole, whole.entries.at[i].start));
		check_address(&whole, &grown, &scant, whole.entries.at[i].start);
		check_address(&whole, &grown, &scant, whole.entries.at[i].end);
	}
	perf_map_drop(&whole);
	perf_map_drop(&grown);
	perf_map_drop(&scant);
}

void fuzz_make_seeds(void)
{
	bytes lines = {};

	fuzz_seed_text(
		"1000 40 first\n0x1020 0x10 LazyCompile:*run app.js:1\r\nffffffffffffff00 ff z\n");
	/* Enough to be sorted. */
	for (unsigned int i = 0; i < 300; i++) {
		char line[32];

		put_raw(&lines, line, sprintf(line, "%x %x f%u\n", i * 37 % 256, 1 + i % 9, i));
	}
	fuzz_seed(lines.at, lines.len);
	vec_free(&lines);
}
