// SPDX-License-Identifier: GPL-2.0
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/units.h"
#include "support/elf_image.h"
#include "support/files.h"
#include "support/test.h"
#include "support/tracking.h"
#include "track/images.h"

#define NO_PROCESS 0x7fffffff

static struct mapping install(const char *path, const char *build_id)
{
	bytes file = image_build(&(struct image){ .build_id = build_id });

	put_file(path, file.at, file.len);
	return mapping_of_file(path);
}

static const char *identify_in(u32 pid, const struct mapping *mapping)
{
	struct images images;
	const char *identity;

	images_init(&images);
	identity = test_printf("%s", images_identify(&images, pid, mapping));
	images_free(&images);
	return identity;
}

static const char *identify(const struct mapping *mapping)
{
	return identify_in(getpid(), mapping);
}

TEST(the_same_path_and_inode_on_another_device_are_another_file)
{
	struct mapping mapping = install("lib.so", "\x01");
	struct statfs system;

	assert_string_equal(identify_in(NO_PROCESS, &mapping), "01");
	assert_int_equal(statfs(".", &system), 0);
	if ((u32)system.f_type == OVERLAYFS_SUPER_MAGIC || (u32)system.f_type == BTRFS_SUPER_MAGIC)
		skip();
	mapping.device++;
	assert_string_equal(identify_in(NO_PROCESS, &mapping), "");
}

TEST(a_file_that_took_the_place_of_the_mapped_one_lends_it_no_identity)
{
	struct mapping mapping = install("lib.so", "\x01");

	assert_string_equal(identify(&mapping), "01");
	install("new.so", "\x02");
	assert_int_equal(rename("new.so", "lib.so"), 0);
	assert_string_equal(identify(&mapping), "");
}

TEST(a_file_that_was_written_after_it_was_mapped_has_no_identity)
{
	struct mapping mapping = install("lib.so", "\x01");

	mapping.since_ns = clock_ns(CLOCK_MONOTONIC);
	assert_string_equal(identify(&mapping), "01");
	mapping.since_ns = 1;
	assert_string_equal(identify(&mapping), "");
}

TEST(names_lose_the_kernels_decorations)
{
	static const char *const names[][2] = {
		{ "/bin/app (deleted)", "/bin/app" },
		{ "//anon", "[anon]" },
		{ "", "[anon]" },
		{ "[vdso]", "[vdso]" },
	};

	array_for_each(name, names)
		assert_string_equal(
			until_test_ends(mapping_name(&(struct mapping){ .path = (*name)[0] })),
			(*name)[1]);
}

TEST(a_fifo_in_the_place_of_the_mapped_file_is_not_waited_for)
{
	struct mapping mapping = install("lib.so", "\x01");
	struct stat status;

	assert_int_equal(unlink("lib.so") || mkfifo("lib.so", 0600), 0);
	assert_int_equal(stat("lib.so", &status), 0);
	mapping.inode = status.st_ino;
	assert_string_equal(identify(&mapping), "");
}
