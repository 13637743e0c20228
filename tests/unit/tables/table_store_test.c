// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tables/table_store.h"
#include "support/elf_image.h"
#include "support/fake_clock.h"
#include "support/files.h"
#include "support/load.h"
#include "support/program.h"
#include "support/test.h"
#include "support/code_image.h"

#define ID 7
#define PATCHED_AT 0x2000
#define MEMORY_BYTES (1 << 20)

static struct table_store *store;
static const char *reopened_path; /* NULL if the file is gone */
static unsigned int reopens;

static int reopen(void *context, u32 file)
{
	assert_int_equal(file, ID);
	reopens++;
	return reopened_path ? file_open_regular(reopened_path) : -ENOENT;
}

static void start(const char *folder, size_t memory_bytes)
{
	store = table_store_new(&(struct table_store_config){ folder, TABLE_CACHE_BYTES,
							      memory_bytes, reopen, NULL });
	reopened_path = NULL;
	reopens = 0;
}

static void finish(struct code_image *image)
{
	table_store_put(store, image);
	table_store_free(store);
}

static struct code_image *get_by_fd(int fd)
{
	char identity[IDENTITY_BYTES];
	struct code_image *image;
	struct elf elf;

	assert_true(elf_open(&elf, fd));
	elf_identity(&elf, identity);
	image = table_store_get(store, &elf, identity);
	elf_close(&elf);
	return image;
}

static struct code_image *get(const char *path, const char *build_id)
{
	return get_by_fd(file_open_regular(program_install(path, build_id)));
}

static enum table_status status_of(struct code_image *image)
{
	return table_store_find(store, image, 0, ID).status;
}

/* Does all the work that there is. Returns how often it had to make, or try to make, a table. */
static unsigned int work(void)
{
	unsigned int settled = 0;

	while (table_store_due_ns(store) != U64_MAX) {
		if (table_store_load(store))
			continue;
		fake_now_ns = MAX(fake_now_ns, table_store_due_ns(store));
		settled += table_store_make(store);
	}
	return settled;
}

/* small() has pushed 16 bytes, with the return address in the upper eight. */
static void assert_is_ready(struct code_image *image)
{
	struct table_answer answer = table_store_find(store, image, 0, ID);

	assert_int_equal(answer.status, TABLE_READY);
	assert_int_equal(fieldprof_table_rule(answer.table, IN_SMALL - LOADED_AT - 1)->cfa, 16);
	assert_int_equal(fieldprof_table_rule(answer.table, IN_SMALL - LOADED_AT - 1)->pc, -8);
}

static void need(struct code_image *image, unsigned int makings)
{
	assert_int_equal(status_of(image), TABLE_PENDING);
	assert_int_equal(work(), makings);
	assert_is_ready(image);
}

static size_t open_descriptors(void)
{
	return folder_count("/proc/self/fd", "");
}

TEST(asking_only_notes_the_need_and_a_part_without_code_has_no_table)
{
	struct table_answer answer;
	struct code_image *image;

	start(NULL, MEMORY_BYTES);
	image = get("program", "a");
	assert_int_equal(table_store_find(store, image, 1, ID).status, TABLE_NONE);
	assert_int_equal(table_store_find(store, image, U32_MAX >> FIELDPROF_PART_BITS, ID).status,
			 TABLE_NONE);
	assert_int_equal(table_store_due_ns(store), U64_MAX);

	answer = table_store_find(store, image, 0, ID);
	assert_true(answer.status == TABLE_PENDING && *answer.pending);
	need(image, 1);
	assert_false(*answer.pending);
	finish(image);
}

TEST(a_file_for_an_unknown_machine_is_tried_once)
{
	bytes file = image_build(&(struct image){ .machine = EM_VAX, .build_id = "a" });
	struct code_image *image;

	start(NULL, MEMORY_BYTES);
	image = get_by_fd(image_fd(file.at, file.len));
	assert_int_equal(status_of(image), TABLE_PENDING);
	assert_int_equal(work(), 1);
	assert_int_equal(status_of(image), TABLE_NONE);
	finish(image);
}

TEST(copies_of_one_file_share_a_table_until_the_last_is_put)
{
	struct code_image *one, *two;

	start(NULL, MEMORY_BYTES);
	one = get("one", "a");
	two = get("two", "a");
	assert_int_equal(status_of(two), TABLE_PENDING);
	need(one, 1);
	table_store_put(store, one);
	assert_is_ready(two);
	finish(two);
}

/*
 * Too large for its key to cover. Its function has a frame of @frame_bytes, between two of the
 * probes.
 */
static struct code_image *get_large(const char *path, u32 frame_bytes, time_t date)
{
	const struct timespec times[] = { { date, 0 }, { date, 0 } };
	struct test_image image = new_image(EM_AARCH64, LITTLE, 200000);
	struct code_image *got;
	struct elf elf;

	/* sub sp,sp,#n; add sp,sp,#n; ret */
	put_code(&image, PATCHED_AT,
		 test_printf("%08x %08x d65f03c0", 0xd10003ff | frame_bytes << 10,
			     0x910003ff | frame_bytes << 10));
	code_close(open_image(&image));
	put_file(path, image.bytes, image.len);
	assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
	assert_true(elf_open(&elf, file_open_regular(path)));
	got = table_store_get(store, &elf, "0123");
	elf_close(&elf);
	return got;
}

static int frame_bytes_of(struct code_image *image)
{
	struct table_answer answer = table_store_find(store, image, 0, ID);

	assert_int_equal(answer.status, TABLE_READY);
	return fieldprof_table_rule(answer.table, PATCHED_AT + 4)->cfa;
}

TEST(a_patch_that_keeps_the_build_id_gets_a_new_table_and_a_new_date_does_not)
{
	struct code_image *old, *copy, *patched;

	start("cache", MEMORY_BYTES);
	status_of(old = get_large("old", 32, 1000));
	status_of(copy = get_large("copy", 32, 2000));
	assert_int_equal(work(), 1);
	assert_int_equal(frame_bytes_of(copy), 32);

	assert_int_equal(status_of(patched = get_large("patched", 48, 500)), TABLE_PENDING);
	assert_int_equal(work(), 1);
	assert_int_equal(frame_bytes_of(patched), 48);
	assert_int_equal(frame_bytes_of(old), 32);
	table_store_put(store, old);
	table_store_put(store, copy);
	finish(patched);
}

TEST(the_table_that_most_samples_lack_is_made_first)
{
	struct code_image *images[3];

	start(NULL, MEMORY_BYTES);
	for (u32 i = 0; i < ARRAY_SIZE(images); i++)
		status_of(images[i] = get("program", test_printf("%u", i)));
	status_of(images[1]);
	while (table_store_load(store))
		;
	while (!table_store_make(store))
		;
	assert_is_ready(images[1]);
	table_store_put(store, images[0]);
	table_store_put(store, images[2]);
	assert_int_equal(table_store_due_ns(store), U64_MAX);
	finish(images[1]);
}

TEST(a_table_in_the_making_gives_way_only_to_one_that_is_needed_far_more)
{
	for (u32 demand = TABLE_HIGH_DEMAND - 1; demand <= TABLE_HIGH_DEMAND; demand++) {
		struct code_image *stray, *busy;

		start(NULL, MEMORY_BYTES);
		status_of(stray = get_large("large", 16, 1000));
		assert_false(table_store_load(store) || table_store_make(store));
		busy = get("program", "a");
		for (u32 i = 0; i < demand; i++)
			status_of(busy);
		assert_false(table_store_load(store));
		assert_int_equal(table_store_has_high_demand(store), demand == TABLE_HIGH_DEMAND);
		while (!table_store_make(store))
			;
		assert_int_equal(status_of(demand == TABLE_HIGH_DEMAND ? stray : busy),
				 TABLE_PENDING);
		assert_int_equal(work(), 1);
		assert_is_ready(busy);
		assert_int_equal(frame_bytes_of(stray), 16);
		table_store_put(store, stray);
		finish(busy);
	}
}

TEST(a_file_that_is_deleted_while_its_table_is_pending_still_gets_it)
{
	struct code_image *image;

	start(NULL, MEMORY_BYTES);
	image = get("program", "a");
	status_of(image);
	table_store_rest(store, false);
	assert_int_equal(unlink("program"), 0);
	need(image, 1);
	assert_int_equal(reopens, 0);
	finish(image);
}

TEST(a_file_that_is_rewritten_meanwhile_gets_no_table_from_its_new_bytes)
{
	struct code_image *image;

	start("cache", MEMORY_BYTES);
	image = get("program", "a");
	status_of(image);
	assert_int_equal(truncate("program", IMAGE_CODE_OFFSET), 0);
	assert_int_equal(truncate("program", 4096), 0);
	work();
	assert_int_equal(status_of(image), TABLE_FILE_LOST);
	assert_int_equal(access("cache", F_OK), -1);

	/* The old contents turn up again, under another name. */
	table_store_put(store, get("other", "a"));
	need(image, 1);
	finish(image);
}

TEST(an_idle_file_is_closed_and_opened_again_when_it_is_needed)
{
	size_t before = open_descriptors();
	struct code_image *image;

	start(NULL, MEMORY_BYTES);
	image = get("program", "a");
	table_store_rest(store, true);
	assert_int_equal(open_descriptors(), before + 1);
	table_store_rest(store, false);
	assert_int_equal(open_descriptors(), before);

	reopened_path = "program";
	need(image, 1);
	assert_int_equal(reopens, 1);
	table_store_rest(store, false);
	assert_int_equal(open_descriptors(), before);
	finish(image);
}

TEST(a_lost_file_is_left_alone_for_a_while_and_then_tried_again)
{
	struct code_image *image;
	const bool *pending;

	start(NULL, MEMORY_BYTES);
	image = get("program", "a");
	table_store_rest(store, false);
	pending = table_store_find(store, image, 0, ID).pending;
	work();
	assert_false(*pending);
	assert_in_range(reopens, 2, 20);
	table_store_rest(store, false);
	assert_int_equal(status_of(image), TABLE_FILE_LOST);

	reopened_path = "program";
	fake_now_ns += 2 * NS_PER_S;
	table_store_rest(store, false);
	need(image, 1);
	finish(image);
}

TEST(a_need_lapses_after_minutes_unless_samples_wait)
{
	struct code_image *image;

	start(NULL, MEMORY_BYTES);
	image = get("program", "a");
	status_of(image);
	fake_now_ns += 120 * NS_PER_S;
	table_store_rest(store, true);
	assert_int_equal(table_store_due_ns(store), 0);
	table_store_rest(store, false);
	assert_int_equal(table_store_due_ns(store), U64_MAX);
	finish(image);
}

/* Of so many files on another mount, each of which has a table pending. */
static size_t files_kept(u32 count, size_t memory_bytes)
{
	struct code_image **images =
		until_test_ends(mem_zalloc(count, sizeof(struct code_image *)));
	size_t before = open_descriptors(), kept;

	start(NULL, memory_bytes);
	for (u32 i = 0; i < count; i++) {
		bytes file = image_build(&(struct image){ .build_id = test_printf("%u", i) });

		status_of(images[i] = get_by_fd(image_fd(file.at, file.len)));
		table_store_rest(store, true);
	}
	kept = open_descriptors() - before;
	while (count)
		table_store_put(store, images[--count]);
	finish(NULL);
	assert_int_equal(open_descriptors(), before);
	return kept;
}

TEST(kept_binarys_are_limited_in_number_and_in_bytes)
{
	size_t file_bytes = image_build(&(struct image){}).len;

	assert_int_equal(files_kept(200, MEMORY_BYTES), 128);
	assert_int_equal(files_kept(20, 6 * file_bytes - 1), 5);
}

TEST(past_their_memory_the_oldest_tables_go_and_come_back_from_the_cache)
{
	struct code_image *old, *new;

	/* Each is a little more than its header. */
	start("cache", 2 * sizeof(struct fieldprof_table));
	need(old = get("old", "a"), 1);
	need(new = get("new", "b"), 1);
	table_store_rest(store, false);
	assert_is_ready(new);
	need(old, 0);
	assert_false(table_store_unload_cached(store, U64_MAX));
	assert_is_ready(old);
	assert_true(table_store_unload_cached(store, 0));
	need(new, 0);
	table_store_put(store, old);
	finish(new);
}

TEST(a_read_only_cache_is_read_and_what_it_cannot_take_stays_in_memory)
{
	struct code_image *old, *new;
	size_t files;

	start("cache", MEMORY_BYTES);
	need(old = get("old", "a"), 1);
	finish(old);
	files = folder_count("cache", "");

	assert_int_equal(chmod("cache", 0500), 0);
	heed_permissions(true);
	start("cache", MEMORY_BYTES);
	need(old = get("old", "a"), 0);
	need(new = get("new", "b"), 1);
	table_store_unload_cached(store, 0);
	table_store_rest(store, false);
	assert_is_ready(new);
	table_store_put(store, old);
	finish(new);
	heed_permissions(false);
	assert_int_equal(folder_count("cache", ""), files);
	assert_int_equal(chmod("cache", 0700), 0);
}
