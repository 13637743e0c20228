// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "elf/identity.h"
#include "support/elf_image.h"
#include "support/test.h"

static const char *identity_of(const struct image *image)
{
	bytes file = image_build(image);
	char identity[IDENTITY_BYTES];
	struct elf elf;

	assert_true(elf_open(&elf, image_fd(file.at, file.len)));
	elf_identity(&elf, identity);
	elf_close(&elf);
	close(elf.fd);
	return test_printf("%s", identity);
}

TEST(the_build_id_is_found_behind_other_notes)
{
	array_for_each(kind, image_kinds) {
		struct image image = *kind;

		image.build_id = "\x01\xab\xff\x10\x02";
		assert_string_equal(identity_of(&image), "01abff1002");
	}
}

TEST(a_long_build_id_is_cut_to_39_bytes)
{
	const char *identity = identity_of(&(struct image){ .build_id = test_printf("%64s", "") });

	assert_int_equal(strlen(identity), 78);
	assert_int_equal(strspn(identity, "20"), 78);
}

TEST(without_a_build_id_the_identity_survives_strip_but_not_other_code)
{
	static const struct image_symbol symbols[] = { { "work", 0x100, 8, STT_FUNC, false }, {} };

	array_for_each(kind, image_kinds) {
		struct image image = *kind;
		const char *stripped = identity_of(&image);

		image.table_type = SHT_SYMTAB;
		image.symbols = symbols;
		assert_string_equal(identity_of(&image), stripped);
		image.code = 1;
		assert_string_not_equal(identity_of(&image), stripped);
	}
}

/* From Python: FNV-1a of the 140 zeroes after the headers and 256 bytes of 0x60. */
TEST(the_hash_of_code_is_the_same_on_every_machine)
{
	assert_string_equal(identity_of(&(struct image){ .code = 0x60 }),
			    "code-ff99edb7cf9562950000018c");
}

TEST(a_note_that_claims_more_than_there_is_gives_nothing)
{
	char identity[IDENTITY_BYTES];

	for (size_t field = 0; field <= 4; field += 4) {
		bytes notes = {};

		image_put_note(&notes, false, NT_GNU_BUILD_ID, "abcd");
		memset(notes.at + field, 0xff, 4);
		assert_false(identity_from_notes(notes.at, notes.len, false, 4, identity));
		vec_free(&notes);
	}
}
