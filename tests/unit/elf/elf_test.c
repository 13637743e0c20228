// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "elf/identity.h"
#include "elf/symtab.h"
#include "support/elf_image.h"
#include "support/test.h"

struct findings {
	bool opened;
	char identity[IDENTITY_BYTES];
	size_t nr_symbols;
};

static bytes whole_file(struct image image)
{
	static const struct image_symbol symbols[] = { { "work", 0x100, 8, STT_FUNC, false }, {} };

	image.build_id = "\x12\x34";
	image.table_type = SHT_SYMTAB;
	image.symbols = symbols;
	return image_build(&image);
}

/* Closes @fd. */
static struct findings examine(int fd)
{
	struct findings findings = {};
	struct symtab symtab;
	struct elf elf;

	findings.opened = elf_open(&elf, fd);
	if (findings.opened) {
		elf_identity(&elf, findings.identity);
		symtab_load(&symtab, &elf);
		findings.nr_symbols = symtab.symbols.len;
		vec_for_each(symbol, &symtab.symbols)
			assert_true(strlen(symtab_find(&symtab, symbol->start) ?: "") > 0);
		symtab_free(&symtab);
		elf_close(&elf);
	}
	close(fd);
	return findings;
}

TEST(an_offset_in_code_has_its_link_time_address)
{
	array_for_each(kind, image_kinds) {
		bytes file = image_build(kind);
		struct elf elf;
		u64 address;

		assert_true(elf_open(&elf, image_fd(file.at, file.len)));
		assert_true(elf_code_address(&elf, IMAGE_CODE_END - 1, &address));
		assert_int_equal(address, kind->is_64 ? 0x100800001ffULL : 0x800001ff);
		assert_false(elf_code_address(&elf, IMAGE_CODE_END, &address));
		assert_null(elf_read(&elf, file.len, 1));
		assert_null(elf_read(&elf, U64_MAX, 2));
		assert_null(elf_read(&elf, 2, U64_MAX));
		elf_close(&elf);
		close(elf.fd);
	}
}

TEST(an_unknown_magic_class_or_byte_order_is_refused)
{
	for (int at = 0; at <= EI_DATA; at++) {
		bytes file = whole_file(image_kinds[0]);

		file.at[at] = 3;
		assert_false(examine(image_fd(file.at, file.len)).opened);
	}
}

TEST(a_cut_file_gives_only_what_it_holds_whole)
{
	array_for_each(kind, image_kinds) {
		bytes file = whole_file(*kind);

		for (size_t len = 0; len < file.len; len += 5) {
			struct findings findings = examine(image_fd(file.at, len));

			assert_int_equal(findings.opened, len >= (kind->is_64 ? 176 : 116));
			/* The notes take 44 bytes after the code, and the sections come last. */
			assert_int_equal(!strcmp(findings.identity, "1234"),
					 len >= IMAGE_CODE_END + 44);
			assert_int_equal(!*findings.identity, len < IMAGE_CODE_END);
			assert_int_equal(findings.nr_symbols, 0);
		}
	}
}

TEST(a_mutated_file_never_leads_the_reader_out_of_bounds)
{
	array_for_each(kind, image_kinds) {
		bytes file = whole_file(*kind);
		u8 *copy = until_test_ends(mem_zalloc(file.len, 1));
		int named = 0;

		for (int round = 0; round < 400; round++) {
			memcpy(copy, file.at, file.len);
			random_mutate(copy, 176);
			random_mutate(copy, file.len);
			random_mutate(copy + file.len - 128, 128);
			named += examine(image_fd(copy, file.len)).nr_symbols > 0;
		}
		assert_in_range(named, 1, 399);
	}
}
