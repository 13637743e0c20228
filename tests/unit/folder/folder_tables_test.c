// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "fieldprof_table.h"
#include "format/inputs.h"
#include "folder/survey.h"
#include "support/files.h"
#include "support/load.h"
#include "support/test.h"
#include "tables/table_cache.h"

#define QUOTA (1 << 20)

static struct load load;

/* A disk would take milliseconds for each window. */
int fdatasync(int fildes)
{
	return 0;
}

int fsync(int fd)
{
	return 0;
}

static void start(void)
{
	load_boot(&load);
	load_set_clock(&load);
	load_run(&load, 1);
}

/* As the collector does. Each takes a block. */
static void store_tables(u32 count)
{
	static const struct table_key key = { "0123abcd", 0 };
	struct fieldprof_table *table = until_test_ends(mem_zalloc(4096, 1));
	struct table_cache *cache = table_cache_open(
		until_test_ends(folder_tables_path(load.folder)), folder_tables_bytes(load.folder));

	table->nr_entries = table->nr_rules = 1;
	while (count--)
		assert_true(table_cache_store(cache, &key, random_below(100000), table,
					      (struct table_origin){}));
	table_cache_close(cache);
}

static u64 disk_bytes(void)
{
	return folder_disk_bytes("folder") + folder_disk_bytes("folder/tables");
}

TEST(tables_count_for_what_they_take_and_readers_pass_over_them)
{
	struct folder_survey survey;
	input_vec inputs = {};
	struct error err;
	u64 before;

	load_init(&load, "folder", QUOTA);
	load.rows = 0;
	start();
	assert_text((char *)until_test_ends(folder_tables_path(load.folder)), "folder/tables");
	assert_int_equal(folder_tables_bytes(load.folder), QUOTA / 8);
	before = folder_health(load.folder)->used_bytes;
	store_tables(10);
	load_run(&load, 1);
	assert_in_range(folder_health(load.folder)->used_bytes - before, 10 * 4096, 12 * 4096);

	assert_int_equal(folder_survey("folder", &survey, &err), 0);
	assert_in_range(survey.used_bytes - before, 10 * 4096, 13 * 4096);
	assert_int_equal(inputs_add(&inputs, "folder", &err), 0);
	assert_int_equal(inputs.len, 1);
	inputs_free(&inputs);

	assert_int_equal(rename("folder/tables", "moved"), 0);
	load_run(&load, 1);
	assert_int_equal(folder_health(load.folder)->used_bytes, before);
	load_stop(&load);
}

TEST(recordings_in_a_folder_named_tables_are_read)
{
	load_init(&load, "fleet/tables", QUOTA);
	start();
	load_stop(&load);
	load_check(&load, "fleet");
}

TEST(recordings_and_tables_keep_to_the_quota_together)
{
	load_init(&load, "folder", QUOTA);
	start();
	for (int round = 0; round < 300; round++) {
		store_tables(1);
		load_run(&load, 10);
		assert_true(disk_bytes() <= QUOTA);
	}
	assert_true(folder_count("folder", ".hours") > 0);
	assert_in_range(folder_disk_bytes("folder/tables"), QUOTA / 12, QUOTA / 8);
	load_stop(&load);
	load_check(&load, "folder");
}

TEST(a_cut_in_the_quota_deletes_tables_and_no_history)
{
	load_init(&load, "folder", 16 * QUOTA);
	start();
	store_tables(300);
	load_stop(&load);
	load.options.quota_bytes = QUOTA;
	start();
	assert_int_equal(folder_health(load.folder)->trouble.code, 0);
	assert_true(folder_disk_bytes("folder/tables") <= QUOTA / 8);
	load_stop(&load);
	load_check(&load, "folder");
}
