// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "fieldprof_table.h"
#include "support/elf_image.h"
#include "support/test.h"
#include "tables/table_cache.h"

#define ID "0123abcd"
#define HEADERS_END 0x100

/* Of a file with one or two executable segments, of which the first begins with the headers. */
static u64 fingerprint(const u8 *file, u32 len, u32 split, u64 address)
{
	struct elf_segment segments[] = {
		{ PT_LOAD, PF_X, .address = address, .file_bytes = split },
		{ PT_LOAD, PF_X, .offset = split, .file_bytes = len - split },
	};
	struct elf elf = {
		.fd = image_fd(file, len),
		.file_bytes = len,
		.headers_end = HEADERS_END,
		.segments = { .at = segments, .len = ARRAY_SIZE(segments) },
	};
	struct table_key key;

	table_key_init(&key, &elf, ID);
	close(elf.fd);
	return key.fingerprint;
}

static bool shows_patch(u32 len, u32 split, u32 at)
{
	u8 *file = mem_zalloc(len, 1);
	u64 before = fingerprint(file, len, split, 0), after;

	file[at] = 1;
	after = fingerprint(file, len, split, 0);
	free(file);
	return after != before;
}

TEST(any_patch_to_64_kib_of_code_changes_the_key)
{
	const u32 len = HEADERS_END + (64 << 10);

	assert_false(shows_patch(len, len, HEADERS_END - 1));
	assert_true(shows_patch(len, len, HEADERS_END) && shows_patch(len, len, len - 1));
	for (int i = 0; i < 100; i++)
		assert_true(shows_patch(len, 30001, HEADERS_END + random_below(64 << 10)));
}

TEST(more_code_is_probed_at_16_even_places_across_its_segments)
{
	const u32 stride = 10000, len = HEADERS_END + 15 * stride + 256;

	for (u32 probe = HEADERS_END; probe < len; probe += stride) {
		assert_true(shows_patch(len, 45000, probe) && shows_patch(len, 45000, probe + 255));
		assert_false(shows_patch(len, 45000, probe - 1));
	}
}

TEST(code_that_has_moved_or_grown_has_another_key)
{
	const u8 *file = until_test_ends(mem_zalloc(200000, 1));
	u64 usual = fingerprint(file, 199996, 199996, 0);

	assert_true(fingerprint(file, 199996, 199996, 0x10000) != usual);
	assert_true(fingerprint(file, 200000, 200000, 0) != usual);
}

static struct table_key key_of(const struct image *image)
{
	bytes file = image_build(image);
	struct table_key key;
	struct elf elf;

	memset(&key, (int)random_below(256), sizeof(key));
	assert_true(elf_open(&elf, image_fd(file.at, file.len)));
	table_key_init(&key, &elf, ID);
	elf_close(&elf);
	close(elf.fd);
	return key;
}

TEST(strip_leaves_the_key_alone_and_another_machine_does_not)
{
	static const struct image_symbol symbols[] = { { "work", 0x100, 8, STT_FUNC, false }, {} };

	array_for_each(kind, image_kinds) {
		struct image image = *kind;
		struct table_key stripped = key_of(&image), whole;

		image.table_type = SHT_SYMTAB;
		image.symbols = symbols;
		whole = key_of(&image);
		assert_memory_equal(&stripped, &whole, sizeof(whole));
		image.machine = EM_PPC;
		assert_true(key_of(&image).fingerprint != whole.fingerprint);
	}
}
