// SPDX-License-Identifier: GPL-2.0
/*
 * A stored unwind table. The input is read as it is, and again with a true checksum, as a forger
 * would give it. Whatever is taken must be safe to search.
 */
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "tables/table_file.h"

#include "fuzz.h"

#define SEED_ENTRIES 300
#define SEED_RULES 3
#define SEED_RETURN_BYTES 17

static const struct table_key key = { "0123abcd", 0x1122334455667788 };
static const struct table_label label = { &key, 1, TABLE_FILE_NATIVE_ORDER, {} };

static void search(const struct fieldprof_table *table)
{
	for (u32 offset = 0; offset < FIELDPROF_PART_BYTES; offset += 251) {
		const struct fieldprof_rule *rules = fieldprof_table_rules(table);
		const struct fieldprof_rule *rule = fieldprof_table_rule(table, offset);
		volatile int ends_call = fieldprof_table_ends_call(table, offset);

		fuzz_check(fieldprof_table_entry(table, offset) <
			   table->entries + table->nr_entries);
		fuzz_check(rule >= rules && rule < rules + table->nr_rules);
		fuzz_check(!ends_call || table->nr_return_bytes);
	}
}

static void try_file(const u8 *data, size_t len)
{
	struct table_label found = label;
	struct fieldprof_table *table = table_file_read(fuzz_file(data, len)->fd, len, &found);
	const struct table_label foreign = { &key, 1, !TABLE_FILE_NATIVE_ORDER, found.origin };
	int fd;

	if (!table)
		return;
	fuzz_check(fieldprof_table_bytes(table) + TABLE_FILE_HEADER_BYTES == len);
	search(table);
	fd = fuzz_file("", 0)->fd;
	fuzz_check(!lseek(fd, 0, SEEK_SET) && table_file_write(fd, &foreign, table));
	fuzz_check(table_file_is_current(fd, len, &foreign));
	free(table);
}

void fuzz_one(const u8 *data, size_t len)
{
	const size_t origin_at = TABLE_FILE_HEADER_BYTES - sizeof(struct table_origin);
	u64 checksum;
	u8 *forged;

	try_file(data, len);
	if (len < TABLE_FILE_HEADER_BYTES)
		return;
	forged = memcpy(mem_zalloc(len, 1), data, len);
	checksum = hash_words(HASH_WORDS_START, forged + origin_at, sizeof(struct table_origin));
	checksum = hash_words(checksum, forged + TABLE_FILE_HEADER_BYTES,
			      len - TABLE_FILE_HEADER_BYTES);
	memcpy(forged + origin_at - sizeof(checksum), &checksum, sizeof(checksum));
	try_file(forged, len);
	free(forged);
}

void fuzz_make_seeds(void)
{
	struct fieldprof_table *table = mem_zalloc(FIELDPROF_MAX_TABLE_BYTES, 1);
	const struct fuzz_file *file = fuzz_file("", 0);
	bytes seed;

	table->nr_entries = SEED_ENTRIES;
	table->nr_rules = SEED_RULES;
	table->nr_return_bytes = SEED_RETURN_BYTES;
	for (u32 i = 0; i < SEED_ENTRIES; i++)
		table->entries[i] = i * 64 << FIELDPROF_ENTRY_SHIFT | i % SEED_RULES;
	for (u32 i = 0; i < ARRAY_SIZE(table->blocks); i++)
		table->blocks[i] = MIN(i * 4, SEED_ENTRIES - 1);
	fuzz_check(!lseek(file->fd, 0, SEEK_SET) && table_file_write(file->fd, &label, table));
	seed = fuzz_read(file->path);
	fuzz_seed(seed.at, seed.len);
	vec_free(&seed);
	free(table);
}
