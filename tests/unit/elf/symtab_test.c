// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "elf/symtab.h"
#include "support/elf_image.h"
#include "support/test.h"

#define GLOBAL ELF32_ST_INFO(STB_GLOBAL, STT_FUNC)
#define LOCAL ELF32_ST_INFO(STB_LOCAL, STT_FUNC)

/* The name at @address, which must be the same for every kind of file and table. */
static void assert_name(const struct image_symbol *symbols, u16 machine, u32 address,
			const char *expected)
{
	for (int i = 0; i < 8; i++) {
		struct image image = image_kinds[i / 2];
		struct symtab symtab;
		struct elf elf;
		bytes file;

		image.machine = machine;
		image.table_type = i % 2 ? SHT_DYNSYM : SHT_SYMTAB;
		image.symbols = symbols;
		file = image_build(&image);
		assert_true(elf_open(&elf, image_fd(file.at, file.len)));
		symtab_load(&symtab, &elf);
		assert_text(symtab_find(&symtab, address + (image.is_64 ? IMAGE_HIGH_BASE : 0)),
			    expected);
		symtab_free(&symtab);
		elf_close(&elf);
		close(elf.fd);
	}
}

TEST(the_innermost_function_is_named_and_a_gap_is_not)
{
	static const struct image_symbol symbols[] = {
		{ "after", 0x200, 0x10, GLOBAL, false },
		{ "inner", 0x110, 0x10, LOCAL, false },
		{ "outer", 0x100, 0x80, GLOBAL, false },
		{},
	};

	assert_name(symbols, EM_PPC, 0xff, NULL);
	assert_name(symbols, EM_PPC, 0x100, "outer");
	assert_name(symbols, EM_PPC, 0x11f, "inner");
	assert_name(symbols, EM_PPC, 0x120, "outer");
	assert_name(symbols, EM_PPC, 0x180, NULL);
	assert_name(symbols, EM_PPC, 0x20f, "after");
	assert_name(symbols, EM_PPC, 0x210, NULL);
}

TEST(data_imports_and_symbols_without_a_size_name_nothing)
{
	static const struct image_symbol symbols[] = {
		{ "data", 0x100, 8, STT_OBJECT, false },
		{ "import", 0x100, 8, GLOBAL, true },
		{ "label", 0x100, 0, GLOBAL, false },
		{ "", 0x100, 8, GLOBAL, false },
		{},
	};

	assert_name(symbols, EM_PPC, 0x100, NULL);
}

TEST(of_several_aliases_the_public_one_is_used)
{
	static const struct image_symbol symbols[] = {
		{ "__libc_read", 0x100, 8, GLOBAL, false },
		{ "read", 0x100, 8, ELF32_ST_INFO(STB_WEAK, STT_FUNC), false },
		{ "read64", 0x100, 8, GLOBAL, false },
		{ "rd", 0x100, 8, LOCAL, false },
		{},
	};

	assert_name(symbols, EM_PPC, 0x104, "read");
}

TEST(only_arm_has_a_thumb_bit)
{
	static const struct image_symbol symbols[] = { { "odd", 0x101, 8, GLOBAL, false }, {} };

	assert_name(symbols, EM_ARM, 0x100, "odd");
	assert_name(symbols, EM_ARM, 0x108, NULL);
	assert_name(symbols, EM_386, 0x100, NULL);
}
