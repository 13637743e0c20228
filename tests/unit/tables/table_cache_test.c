// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "fieldprof_table.h"
#include "support/files.h"
#include "support/load.h"
#include "support/test.h"
#include "tables/table_file.h"

#define AMPLE (1 << 20)
#define DAY_S (24 * 3600)
#define NOBODY 65534

static const struct table_key key = { "0123abcd", 0x1122334455667788 };

/* Sound, and different for each @serial. */
static struct fieldprof_table *table_of(u32 serial, u32 nr_entries)
{
	struct fieldprof_table *table = until_test_ends(mem_zalloc(
		sizeof(*table) + nr_entries * sizeof(u32) + sizeof(struct fieldprof_rule) + 3, 1));

	table->code_end = serial;
	table->nr_entries = nr_entries;
	table->nr_rules = 1;
	table->nr_return_bytes = 3;
	for (u32 i = 0; i < nr_entries; i++)
		table->entries[i] = i << FIELDPROF_ENTRY_SHIFT;
	return table;
}

static struct table_cache *open_cache(u64 max_bytes)
{
	return table_cache_open("cache", max_bytes);
}

static const char *path_of(u32 part)
{
	char name[TABLE_FILE_NAME_BYTES];

	return test_printf("cache/%s",
			   table_file_name(&(struct table_label){ .key = &key, .part = part },
					   name));
}

static bool store(struct table_cache *cache, u32 part)
{
	return table_cache_store(cache, &key, part, table_of(part, 10), (struct table_origin){});
}

static bool loads(struct table_cache *cache, u32 part)
{
	struct fieldprof_table *table =
		until_test_ends(table_cache_load(cache, &key, part, &(struct table_origin){}));

	if (table)
		assert_memory_equal(table, table_of(part, table->nr_entries),
				    fieldprof_table_bytes(table));
	return table;
}

static void set_age(const char *path, time_t age_s)
{
	const struct timespec times[2] = { { time(NULL) - age_s, 0 }, { time(NULL) - age_s, 0 } };

	assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static time_t age_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return time(NULL) - status.st_mtime;
}

TEST(a_table_comes_back_in_a_later_run_under_its_own_key_alone)
{
	struct table_cache *cache = table_cache_open("deep/down/cache/", AMPLE);
	struct table_key patched = key, other = key;

	assert_false(loads(cache, 1));
	assert_int_equal(access("deep", F_OK), -1);
	assert_true(store(cache, 1));
	table_cache_close(cache);

	cache = table_cache_open("deep/down/cache", AMPLE);
	patched.fingerprint++;
	other.identity[0]++;
	assert_true(loads(cache, 1));
	assert_false(loads(cache, 2));
	assert_null(table_cache_load(cache, &patched, 1, &(struct table_origin){}));
	assert_null(table_cache_load(cache, &other, 1, &(struct table_origin){}));
	table_cache_close(cache);
}

TEST(a_table_under_the_name_of_another_is_refused)
{
	struct table_cache *cache = open_cache(AMPLE);

	assert_true(store(cache, 1));
	assert_int_equal(rename(path_of(1), path_of(2)), 0);
	assert_false(loads(cache, 2));
	table_cache_close(cache);
}

TEST(a_change_to_any_byte_or_the_length_is_noticed_and_mended)
{
	struct table_cache *cache = open_cache(AMPLE);
	bytes file;

	assert_true(store(cache, 1));
	file = get_file(path_of(1));
	for (size_t i = 0; i < file.len; i++) {
		u8 bit = 1 << random_below(8);

		file.at[i] ^= bit;
		put_file(path_of(1), file.at, file.len);
		assert_false(loads(cache, 1));
		file.at[i] ^= bit;
	}
	for (size_t len = 0; len <= file.len + 1; len += len + 8 < file.len ? 7 : 1) {
		put_file(path_of(1), file.at, len);
		assert_int_equal(loads(cache, 1), len == file.len);
	}
	assert_int_equal(truncate(path_of(1), 64 << 20), 0);
	assert_false(loads(cache, 1));
	assert_true(store(cache, 1) && loads(cache, 1));
	table_cache_close(cache);
}

TEST(an_unsound_table_with_a_true_checksum_is_refused)
{
	struct table_cache *cache = open_cache(AMPLE);
	struct fieldprof_table *table = table_of(1, 10);

	table->blocks[FIELDPROF_BLOCKS] = 10;
	assert_true(table_cache_store(cache, &key, 1, table, (struct table_origin){}));
	assert_null(table_cache_load(cache, &key, 1, &(struct table_origin){}));
	table_cache_close(cache);
}

TEST(what_others_may_write_is_not_trusted)
{
	struct table_cache *cache = open_cache(AMPLE);

	assert_true(store(cache, 1));
	for (mode_t bit = S_IWOTH; bit <= S_IWGRP; bit <<= 3) {
		assert_int_equal(chmod(path_of(1), 0644 | bit), 0);
		assert_false(loads(cache, 1));
		assert_int_equal(chmod(path_of(1), 0644) || chmod("cache", 01755 | bit), 0);
		assert_false(loads(cache, 1) || store(cache, 2));
		assert_int_equal(chmod("cache", 0755), 0);
		assert_true(loads(cache, 1));
	}
	table_cache_close(cache);
}

TEST(what_another_user_owns_is_not_trusted)
{
	struct table_cache *cache;

	if (geteuid())
		skip();
	cache = open_cache(AMPLE);
	assert_true(store(cache, 1));
	assert_int_equal(chown(path_of(1), NOBODY, 0), 0);
	assert_false(loads(cache, 1));
	assert_int_equal(chown(path_of(1), 0, 0) || chown("cache", NOBODY, 0), 0);
	assert_false(loads(cache, 1) || store(cache, 2));
	table_cache_close(cache);
}

TEST(links_and_pipes_are_neither_followed_nor_waited_for)
{
	struct table_cache *cache = open_cache(AMPLE), *linked = table_cache_open("link/", AMPLE);

	assert_true(store(cache, 1));
	assert_int_equal(symlink("cache", "link"), 0);
	assert_false(loads(linked, 1) || store(linked, 2));

	assert_int_equal(rename(path_of(1), "moved") || symlink("../moved", path_of(1)), 0);
	assert_int_equal(mkfifo(path_of(2), 0600), 0);
	assert_false(loads(cache, 1) || loads(cache, 2));

	put_text("precious", "kept");
	assert_int_equal(symlink("../precious", "cache/.writing"), 0);
	assert_true(store(cache, 2) && loads(cache, 2));
	assert_string_equal(get_file("precious").at, "kept");
	table_cache_close(linked);
	table_cache_close(cache);
}

TEST(the_tables_longest_unused_go_first_and_other_files_stay)
{
	struct table_cache *cache = open_cache(64 << 10);
	u32 next = 4;

	put_text("cache/notes", "");
	set_age("cache/notes", 20 * DAY_S);
	for (u32 part = 0; part < next; part++) {
		assert_true(store(cache, part));
		set_age(path_of(part), (10 - part) * DAY_S);
	}
	assert_true(loads(cache, 0));
	while (!access(path_of(1), F_OK))
		assert_true(store(cache, next++));
	assert_true(loads(cache, 0) && loads(cache, 4) && loads(cache, next - 1));
	assert_int_equal(access("cache/notes", F_OK), 0);
	table_cache_close(cache);
}

TEST(a_table_that_was_used_today_is_not_written_to)
{
	struct table_cache *cache = open_cache(AMPLE);

	assert_true(store(cache, 1));
	set_age(path_of(1), DAY_S / 2);
	assert_true(loads(cache, 1));
	assert_true(age_of(path_of(1)) >= DAY_S / 2);
	table_cache_close(cache);
}

TEST(a_new_table_is_the_newest_though_the_clock_has_gone_back)
{
	struct table_cache *cache = open_cache(AMPLE);

	assert_true(store(cache, 1));
	set_age(path_of(1), -100 * DAY_S);
	table_cache_close(cache);
	cache = open_cache(AMPLE);
	assert_true(store(cache, 2));
	assert_true(age_of(path_of(2)) < age_of(path_of(1)));
	table_cache_close(cache);
}

TEST(a_table_that_can_never_fit_displaces_nothing)
{
	struct table_cache *cache = open_cache(32 << 10);

	assert_true(store(cache, 1));
	assert_false(table_cache_store(cache, &key, 2, table_of(2, 8000), (struct table_origin){}));
	assert_true(loads(cache, 1));
	table_cache_close(cache);
}

TEST(a_folder_that_is_absent_locked_or_full_only_fails_to_keep)
{
	struct table_cache *cache = open_cache(AMPLE), *none = table_cache_open(NULL, AMPLE);
	struct rlimit usual, tight;
	bool kept;
	int fd;

	assert_false(store(none, 1) || loads(none, 1));
	put_text("cache", "");
	assert_false(store(cache, 1) || loads(cache, 1));
	assert_true(!unlink("cache") && store(cache, 1));

	fd = open("cache", O_RDONLY | O_CLOEXEC);
	assert_int_equal(flock(fd, LOCK_EX), 0);
	assert_true(!store(cache, 2) && loads(cache, 1));
	close(fd);

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	tight = (struct rlimit){ 1000, usual.rlim_max };
	setrlimit(RLIMIT_FSIZE, &tight);
	kept = store(cache, 1);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_true(!kept && loads(cache, 1));
	assert_int_equal(access("cache/.writing", F_OK), -1);
	table_cache_close(none);
	table_cache_close(cache);
}

TEST(whatever_several_users_do_a_load_is_right_and_the_folder_bounded)
{
	const u64 max_bytes = 200 << 10;
	struct table_cache *caches[] = { open_cache(max_bytes), open_cache(max_bytes) };

	for (u32 round = 0; round < 1500; round++) {
		struct table_cache *cache = caches[random_below(2)];
		u32 part = random_below(60), action = random_below(10);

		if (action < 5) {
			assert_true(table_cache_store(cache, &key, part,
						      table_of(part, 1 + random_below(6000)),
						      (struct table_origin){}));
			assert_true(loads(caches[0], part));
			assert_true(folder_disk_bytes("cache") <= max_bytes);
		} else if (action == 5 && !access(path_of(part), F_OK)) {
			bytes file = get_file(path_of(part));

			random_mutate(file.at, file.len);
			put_file(path_of(part), file.at, file.len);
		} else if (action == 6) {
			unlink(path_of(part));
		}
		loads(cache, part);
	}
	array_for_each(cache, caches)
		table_cache_close(*cache);
}

TEST(a_reader_never_sees_half_of_what_other_processes_write)
{
	struct table_cache *cache = open_cache(AMPLE);
	struct fieldprof_table *table = table_of(1, 5000);
	int status;

	assert_true(store(cache, 1));
	for (int i = 0; i < 2; i++) {
		if (fork())
			continue;
		for (int round = 0; round < 100; round++)
			table_cache_store(cache, &key, 1, table, (struct table_origin){});
		_exit(0);
	}
	for (int round = 0; round < 300; round++)
		assert_true(loads(cache, 1));
	while (wait(&status) > 0)
		assert_int_equal(status, 0);
	assert_int_equal(folder_count("cache", ""), 1);
	table_cache_close(cache);
}

static const char *default_folder(void)
{
	return until_test_ends(table_cache_default_folder());
}

TEST(the_default_folder_follows_the_environment_and_the_user)
{
	bool is_root = !geteuid();

	setenv("FIELDPROF_TABLES", "chosen", 1);
	assert_text(default_folder(), "chosen");
	setenv("FIELDPROF_TABLES", "", 1);
	assert_null(default_folder());
	unsetenv("FIELDPROF_TABLES");
	if (is_root) {
		assert_text(default_folder(), "/var/cache/fieldprof");
		assert_int_equal(seteuid(NOBODY), 0);
	}
	setenv("HOME", "/home/me", 1);
	setenv("XDG_CACHE_HOME", "/caches", 1);
	assert_text(default_folder(), "/caches/fieldprof/tables");
	setenv("XDG_CACHE_HOME", "relative", 1);
	assert_text(default_folder(), "/home/me/.cache/fieldprof/tables");
	unsetenv("HOME");
	assert_null(default_folder());
	assert_true(!is_root || !seteuid(0));
}
