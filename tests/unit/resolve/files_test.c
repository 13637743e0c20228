// SPDX-License-Identifier: GPL-2.0
#include "resolve/files.h"
#include "support/fake_clock.h"
#include "support/fake_source.h"
#include "support/program.h"
#include "support/test.h"

#define MANY 5000
#define MODULE_FILES 1024

static struct fake_source fake;

static struct files *start(bool walks_stacks)
{
	struct files *files = files_new(&(struct table_store_config){ .memory_bytes = 1 << 20 });

	fake_source_init(&fake, walks_stacks);
	files_set_source(files, &fake.source);
	return files;
}

static void finish(struct files *files)
{
	files_free(files);
	fake_source_free(&fake);
}

static struct user_file *open_new(struct files *files, const char *path)
{
	struct user_file *file = files_find(files, fake_source_add(&fake, path));

	assert_int_equal(files_open_pending(files), 1);
	return file;
}

TEST(a_file_is_asked_for_once_however_often_it_is_looked_for)
{
	struct files *files = start(true);
	u32 id = fake_source_add(&fake, program_install("program", "\x01"));

	for (int i = 0; i < 4; i++) {
		files_find(files, id);
		files_find(files, id);
		assert_int_equal(files_open_pending(files), !i);
	}
	assert_int_equal(fake.files.at[id].opens, 1);
	assert_string_equal(files_find(files, id)->identity, "01");
	finish(files);
}

TEST(trimming_keeps_the_files_in_use_and_more_than_the_module_holds)
{
	struct files *files = start(true);
	u32 busy = open_new(files, "busy")->id, last = 0, kept = 0;

	for (u32 i = 0; i < MANY; i++) {
		last = open_new(files, "other")->id;
		if (i % 500 == 0)
			assert_text(files_find(files, busy)->path, "busy");
		files_trim(files);
	}
	while (files_find(files, last - kept)->path)
		kept++;
	assert_in_range(kept, MODULE_FILES, 2 * MODULE_FILES);
	for (u32 id = busy + 1; id < last - kept; id++)
		assert_null(files_find(files, id)->path);

	/* One that was forgotten is asked for again. */
	files_open_pending(files);
	assert_text(files_find(files, busy + 1)->path, "other");
	assert_int_equal(fake.files.at[busy + 1].opens, 2);
	assert_int_equal(fake.files.at[busy].opens, 1);
	finish(files);
}

TEST(trimming_spares_a_file_that_is_still_to_be_opened_or_offered)
{
	struct files *files = start(true);
	struct user_file *first = open_new(files, "first");
	u32 first_id = first->id;

	assert_int_equal(files_table(files, first, 0, true).status, TABLE_NONE);
	for (u32 i = 0; i < MANY; i++)
		files_find(files, fake_source_add(&fake, "other"));
	files_trim(files);
	assert_int_equal(files_open_pending(files), MANY);
	files_trim(files);
	assert_true(files_offer_table(files));
	assert_int_equal(fake.files.at[first_id].withheld, 1);
	files_trim(files);
	assert_null(files_find(files, first_id)->path);
	finish(files);
}

static void make_table(struct files *files, struct user_file *file)
{
	assert_int_equal(files_table(files, file, 0, true).status, TABLE_PENDING);
	assert_false(files_offer_table(files));
	assert_false(table_store_load(files_tables(files)));
	while (!table_store_make(files_tables(files)))
		;
}

static bool is_offered(struct files *files, struct user_file *file, bool was_lacking)
{
	assert_int_equal(files_table(files, file, 0, was_lacking).status, TABLE_READY);
	return files_offer_table(files);
}

TEST(a_table_is_offered_again_only_if_the_source_still_lacks_it_seconds_later)
{
	struct files *files = start(true);
	struct user_file *file = open_new(files, program_install("program", "\x01"));

	make_table(files, file);
	assert_true(is_offered(files, file, false));
	assert_true(files_source_has_tables(files));
	fake_now_ns += NS_PER_S;
	assert_false(is_offered(files, file, true));
	fake_now_ns += 2 * NS_PER_S;
	assert_false(is_offered(files, file, false));
	assert_true(is_offered(files, file, true));
	assert_int_equal(fake.files.at[file->id].tables, 2);
	finish(files);
}

TEST(a_source_that_walks_no_stacks_is_offered_nothing)
{
	struct files *files = start(false);
	struct user_file *file = open_new(files, program_install("program", "\x01"));

	make_table(files, file);
	assert_false(is_offered(files, file, true));
	assert_false(files_source_has_tables(files));
	finish(files);
}

TEST(one_identity_under_two_ids_is_made_once_and_offered_under_each)
{
	struct files *files = start(true);
	struct user_file *one = open_new(files, program_install("one", "\x01"));
	struct user_file *two = open_new(files, program_install("two", "\x01"));

	make_table(files, one);
	assert_true(is_offered(files, one, true));
	assert_true(is_offered(files, two, true));
	assert_int_equal(table_store_due_ns(files_tables(files)), U64_MAX);
	assert_int_equal(fake.files.at[one->id].tables, 1);
	assert_int_equal(fake.files.at[two->id].tables, 1);
	finish(files);
}
