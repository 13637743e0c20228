// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/search.h"
#include "base/text.h"
#include "track/perf_map.h"

#define CHUNK_BYTES 16384
#define MAX_UNSORTED 256
#define MAX_SEARCHED 4096

void perf_map_drop(struct perf_map *map)
{
	vec_free(&map->entries);
	vec_free(&map->names);
	map->nr_sorted = 0;
}

size_t perf_map_bytes(const struct perf_map *map)
{
	return map->entries.len * sizeof(*map->entries.at) + map->names.len;
}

/* Takes a number and the blanks after it. strtoull() alone would also take a sign. */
static bool take_hex(char **text, u64 *value)
{
	if (!isxdigit((u8) * *text))
		return false;
	errno = 0;
	*value = strtoull(*text, text, 16);
	if (errno || !isblank((u8) * *text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

/* "start size name" */
static void parse_line(struct perf_map *map, char *line, size_t max_bytes)
{
	char *name = text_trim(text_skip_bom(line));
	u64 start, size;
	size_t len;

	if (!take_hex(&name, &start) || !take_hex(&name, &size) || start + size <= start)
		return;
	len = strnlen(name, PERF_MAP_MAX_NAME);
	name[len++] = '\0';
	if (perf_map_bytes(map) + sizeof(*map->entries.at) + len > max_bytes)
		perf_map_drop(map);
	vec_push(&map->entries, (struct perf_map_entry){ start, start + size, 0, map->names.len });
	vec_reserve(&map->names, map->names.len + len);
	memcpy(map->names.at + map->names.len, name, len);
	map->names.len += len;
}

/* Returns how many bytes it is done with. A line with no end yet may be half written. */
static size_t parse_chunk(struct perf_map *map, char *chunk, size_t len, size_t max_bytes)
{
	char *line = chunk, *end;

	for (; (end = memchr(line, '\n', chunk + len - line)); line = end + 1) {
		*end = '\0';
		if (!map->skipping)
			parse_line(map, line, max_bytes);
		map->skipping = false;
	}
	if (line != chunk || len < CHUNK_BYTES)
		return line - chunk;
	chunk[len - 1] = '\0';
	if (!map->skipping)
		parse_line(map, chunk, max_bytes);
	map->skipping = true;
	return len;
}

static int compare_entries(const void *left, const void *right)
{
	const struct perf_map_entry *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void sort_entries(struct perf_map *map)
{
	u64 furthest_end = 0;

	vec_sort(&map->entries, compare_entries);
	vec_for_each(entry, &map->entries) {
		furthest_end = MAX(furthest_end, entry->end);
		entry->furthest_end = furthest_end;
	}
	map->nr_sorted = map->entries.len;
}

void perf_map_read(struct perf_map *map, int fd, u64 file_bytes, size_t max_bytes)
{
	char chunk[CHUNK_BYTES];

	/* What could not be kept is not worth the time. */
	if (file_bytes > map->position + max_bytes) {
		perf_map_drop(map);
		map->position = file_bytes - max_bytes;
		map->skipping = true;
	}
	for (size_t done = 1; done && map->position < file_bytes; map->position += done) {
		size_t len = MIN(sizeof(chunk), file_bytes - map->position);

		if (!file_read_at(fd, chunk, len, map->position))
			break;
		done = parse_chunk(map, chunk, len, max_bytes);
	}
	if (map->entries.len - map->nr_sorted > MAX_UNSORTED)
		sort_entries(map);
}

const char *perf_map_find(const struct perf_map *map, u64 address)
{
	const struct perf_map_entry *all = map->entries.at, *best = NULL;
	size_t count = array_count_up_to(all, map->nr_sorted, start, address);

	for (size_t i = map->entries.len; i > map->nr_sorted; i--)
		if (address >= all[i - 1].start && address < all[i - 1].end)
			return map->names.at + all[i - 1].name;
	for (size_t i = count; i-- && all[i].furthest_end > address;) {
		/* One line that spans all the others would have each sample visit them all. */
		if (count - i > MAX_SEARCHED)
			return NULL;
		if (address < all[i].end && (!best || all[i].name > best->name))
			best = &all[i];
	}
	return best ? map->names.at + best->name : NULL;
}
