// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "support/elf_image.h"
#include "support/files.h"
#include "support/test.h"
#include "track/images.h"

static struct mapping install(const char *path, const char *build_id)
{
	bytes file = image_build(&(struct image){ .build_id = build_id });
	struct stat status;

	put_file(path, file.at, file.len);
	assert_int_equal(stat(path, &status), 0);
	return (struct mapping){ .inode = status.st_ino,
				 .path = until_test_ends(realpath(path, NULL)) };
}

static const char *identify(const struct mapping *mapping)
{
	struct images images;
	const char *identity;

	images_init(&images);
	identity = test_printf("%s", images_identify(&images, getpid(), mapping));
	images_free(&images);
	return identity;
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
