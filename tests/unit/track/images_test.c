// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/units.h"
#include "elf/identity.h"
#include "support/elf_image.h"
#include "support/files.h"
#include "support/test.h"
#include "support/tracking.h"
#include "track/images.h"

#define NO_PROCESS 0x7fffffff
#define FIRST 3

static struct mapping install(const char *path, const char *build_id)
{
	bytes file = image_build(&(struct image){ .build_id = build_id });

	put_file(path, file.at, file.len);
	return mapping_of_file(path);
}

/* Closes @fd, which may be an error. */
static const char *identity_of(int fd)
{
	char identity[IDENTITY_BYTES] = "";
	struct elf elf;

	if (fd < 0)
		return "";
	assert_true(elf_open(&elf, fd));
	elf_identity(&elf, identity);
	elf_close(&elf);
	close(fd);
	return test_printf("%s", identity);
}

static const char *identity_under(struct images *images, u32 number, const char *expected_path)
{
	char *path = NULL;
	int fd = images_open(images, number, &path);

	assert_text(until_test_ends(path), expected_path);
	assert_true(fd >= 0 || fd == (path ? -ENOENT : -ESTALE));
	return identity_of(fd);
}

static u32 number_of(struct images *images, struct mapping mapping)
{
	return images_number(images, getpid(), &mapping);
}

static const char *identify_in(u32 pid, const struct mapping *mapping)
{
	struct mapping copy = *mapping;
	struct images images;
	const char *identity;

	images_init(&images, FIRST);
	identity = identity_under(&images, images_number(&images, pid, &copy), mapping->path);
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

TEST(code_that_comes_from_no_file_is_generated)
{
	static const char *const paths[] = { "//anon", "", "[heap]", "/memfd:x (deleted)" };
	struct images images;

	images_init(&images, FIRST);
	array_for_each(path, paths)
		assert_int_equal(number_of(&images, (struct mapping){ .inode = **path == '/',
								      .path = *path }),
				 IMAGE_GENERATED);
	assert_int_equal(number_of(&images, (struct mapping){ .inode = 1, .path = "/bin/gone" }),
			 FIRST);
	assert_int_equal(number_of(&images, (struct mapping){ .path = "[sigpage]" }), FIRST + 1);
	images_free(&images);
}

TEST(a_number_stands_for_one_files_contents)
{
	struct mapping old = install("lib.so", "\x01"), new;
	struct images images;

	images_init(&images, FIRST);
	assert_int_equal(number_of(&images, old), FIRST);
	assert_int_equal(number_of(&images, old), FIRST);
	assert_string_equal(identity_under(&images, FIRST, old.path), "01");

	/* In place, so that the inode is the same. */
	assert_int_equal(truncate("lib.so", 4096), 0);
	new = mapping_of_file("lib.so");
	assert_string_equal(identity_under(&images, FIRST, old.path), "");
	assert_int_equal(number_of(&images, new), FIRST + 1);
	assert_string_equal(identity_under(&images, FIRST + 1, new.path), "01");
	images_free(&images);
}

TEST(a_forgotten_number_is_never_given_to_another_file)
{
	const u32 others = 5000;
	struct mapping mapping = install("lib.so", "\x01");
	struct images images;

	images_init(&images, FIRST);
	assert_int_equal(images_number(&images, getpid(), &mapping), FIRST);
	for (u32 i = 1; i <= others; i++)
		assert_int_equal(number_of(&images,
					   (struct mapping){ .path = test_printf("/%u", i) }),
				 FIRST + i);
	assert_string_equal(identity_under(&images, FIRST, NULL), "");
	assert_int_equal(images_number(&images, getpid(), &mapping), FIRST + others + 1);
	assert_string_equal(identity_under(&images, mapping.image, mapping.path), "01");
	images_free(&images);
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
