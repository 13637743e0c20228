// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "elf/code.h"
#include "support/elf_image.h"
#include "support/test.h"

/* More than the cache holds, and ending inside a page. */
#define SEGMENT_OFFSET 1500
#define SEGMENT_BYTES 200003
#define SEGMENT_ADDRESS 0x10002

struct specimen {
	bytes file;
	struct code *code;
};

static struct specimen random_specimen(void)
{
	bytes image = image_build(&(struct image){ .machine = EM_ARM }), file = {};
	Elf32_Phdr segment = { .p_type = htole32(PT_LOAD),
			       .p_offset = htole32(SEGMENT_OFFSET),
			       .p_vaddr = htole32(SEGMENT_ADDRESS),
			       .p_filesz = htole32(SEGMENT_BYTES),
			       .p_memsz = htole32(SEGMENT_BYTES) };

	vec_reserve(&file, image.len);
	file.len = image.len;
	memcpy(file.at, image.at, image.len);
	memcpy(file.at + sizeof(Elf32_Ehdr), &segment, sizeof(segment));
	while (file.len < SEGMENT_OFFSET + SEGMENT_BYTES + 100)
		vec_push(&file, (u8)random_u64());
	return (struct specimen){ file, code_open(image_fd(file.at, file.len)) };
}

static void check_word(const struct specimen *specimen, int place)
{
	bool inside = place >= 0 && place + 4 <= SEGMENT_BYTES;
	const u8 *at = specimen->file.at + SEGMENT_OFFSET + place;
	u32 expected = inside ? at[0] | at[1] << 8 | at[2] << 16 | (u32)at[3] << 24 : 0;
	u64 number = 0;

	assert_int_equal(code_number(specimen->code, SEGMENT_ADDRESS + place, 4, &number), inside);
	assert_int_equal(number, expected);
}

TEST(words_are_the_file_s_within_the_segment_and_none_beyond_it_in_any_order)
{
	struct specimen specimens[] = { random_specimen(), random_specimen() };

	for (int round = 0; round < 3000; round++) {
		const struct specimen *specimen = &specimens[random_below(2)];
		const int middles[] = { 0, SEGMENT_BYTES, (int)random_below(SEGMENT_BYTES) };
		int middle = middles[random_below(3)];

		for (int i = 0; i < 8; i++)
			check_word(specimen, middle - 8 + (int)random_below(16));
	}
	array_for_each(specimen, specimens) {
		code_close(specimen->code);
		vec_free(&specimen->file);
	}
}

TEST(a_long_read_is_the_file_s_and_may_not_leave_the_segment)
{
	struct specimen specimen = random_specimen();
	u8 *copy = until_test_ends(mem_zalloc(SEGMENT_BYTES, 1));

	assert_true(code_read(specimen.code, SEGMENT_ADDRESS, copy, SEGMENT_BYTES));
	assert_memory_equal(copy, specimen.file.at + SEGMENT_OFFSET, SEGMENT_BYTES);
	assert_false(code_read(specimen.code, SEGMENT_ADDRESS + 1, copy, SEGMENT_BYTES));
	code_close(specimen.code);
	vec_free(&specimen.file);
}
