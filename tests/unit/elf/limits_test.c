// SPDX-License-Identifier: GPL-2.0
/* ELF files that are made to cost time or memory. They are 64-bit, in this machine's byte order. */
#include <endian.h>
#include <unistd.h>

#include "elf/code.h"
#include "elf/identity.h"
#include "support/elf_image.h"
#include "support/test.h"
#include "symbol/elf_object.h"
#include "symbol/plt.h"
#include "symbol/relocations.h"

#define TERABYTE (1ULL << 40)
#define NAMES "\0.plt"

/* The first sections of every file; its sections' names are among the strings. */
enum {
	SECTION_STRINGS = 1,
	SECTION_SYMBOLS,
};

struct draft {
	bytes file;
	VEC(Elf64_Phdr) segments;
	VEC(Elf64_Shdr) sections;
};

static u64 put_copies(struct draft *draft, const void *item, size_t size, size_t count)
{
	u64 offset = draft->file.len;

	while (count--)
		put_raw(&draft->file, item, size);
	return offset;
}

/* It takes the bytes from @offset to the end so far. */
static Elf64_Shdr *add_section(struct draft *draft, u32 type, u32 link, u64 offset)
{
	vec_push(&draft->sections, (Elf64_Shdr){ .sh_type = type,
						 .sh_link = link,
						 .sh_offset = offset,
						 .sh_size = draft->file.len - offset });
	return vec_last(&draft->sections);
}

/* With so many functions at 0x1000, which share one name of that length. */
static struct draft start(size_t symbols, size_t name_length)
{
	const Elf64_Sym symbol = { .st_name = sizeof(NAMES),
				   .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				   .st_shndx = SHN_ABS,
				   .st_value = 0x1000,
				   .st_size = 1 };
	struct draft draft = {};
	u64 offset;

	add_section(&draft, SHT_NULL, 0, 0);
	put_copies(&draft, "", 1, sizeof(Elf64_Ehdr));
	offset = put_copies(&draft, NAMES, sizeof(NAMES), 1);
	put_copies(&draft, "x", 1, name_length);
	add_section(&draft, SHT_STRTAB, 0, offset);
	add_section(&draft, SHT_DYNSYM, SECTION_STRINGS,
		    put_copies(&draft, &symbol, sizeof(symbol), symbols));
	return draft;
}

static int finish(struct draft *draft)
{
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     BYTE_ORDER == BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB },
		.e_machine = EM_AARCH64,
		.e_phnum = draft->segments.len,
		.e_shnum = draft->sections.len,
		.e_shstrndx = SECTION_STRINGS,
	};
	int fd;

	header.e_phoff =
		put_copies(draft, draft->segments.at, header.e_phnum * sizeof(Elf64_Phdr), 1);
	header.e_shoff =
		put_copies(draft, draft->sections.at, header.e_shnum * sizeof(Elf64_Shdr), 1);
	memcpy(draft->file.at, &header, sizeof(header));
	fd = image_fd(draft->file.at, draft->file.len);
	vec_free(&draft->file);
	vec_free(&draft->segments);
	vec_free(&draft->sections);
	return fd;
}

static struct elf open_draft(struct draft *draft)
{
	struct elf elf;

	assert_true(elf_open(&elf, finish(draft)));
	return elf;
}

static void close_both(struct elf *elf)
{
	close(elf->fd);
	elf_close(elf);
}

static struct code *open_with(size_t segments, size_t sections)
{
	struct draft draft = start(1, 4096);

	while (segments--)
		vec_push(&draft.segments, (Elf64_Phdr){ .p_type = PT_LOAD, .p_filesz = 4096 });
	while (sections--)
		add_section(&draft, SHT_PROGBITS, 0, 0);
	return code_open(finish(&draft));
}

TEST(the_unwinder_keeps_at_most_256_segments_and_64_sections)
{
	struct code *code = open_with(256, 1000);

	assert_non_null(code);
	assert_int_equal(code_elf(code)->sections.len, 64);
	code_close(code);
	assert_null(open_with(257, 0));
}

TEST(code_that_is_cut_off_while_it_is_open_cannot_be_read)
{
	struct code *code = open_with(1, 0);
	u64 value;

	assert_true(code_number(code, 1024, 1, &value));
	assert_int_equal(value, 'x');
	assert_int_equal(ftruncate(code_elf(code)->fd, 0), 0);
	assert_false(code_number(code, 3072, 1, &value));
	code_close(code);
}

static bool finds_build_id_behind(size_t empty_notes)
{
	struct draft draft = start(1, 2);
	char identity[IDENTITY_BYTES];
	u64 offset = draft.file.len;
	struct elf elf;
	bool found;

	while (empty_notes--)
		add_section(&draft, SHT_NOTE, 0, offset);
	image_put_note(&draft.file, BYTE_ORDER == BIG_ENDIAN, NT_GNU_BUILD_ID, "abcd");
	add_section(&draft, SHT_NOTE, 0, offset);
	elf = open_draft(&draft);
	found = elf_build_id(&elf, identity);
	close_both(&elf);
	return found;
}

TEST(only_32_sections_of_notes_are_read)
{
	assert_true(finds_build_id_behind(31));
	assert_false(finds_build_id_behind(32));
}

TEST(a_sparse_terabyte_is_neither_loaded_nor_summed)
{
	struct draft draft = start(1, 1);
	struct object *object;
	struct symtab symtab;
	int fd;

	draft.sections.at[SECTION_SYMBOLS].sh_size = TERABYTE / 2;
	fd = finish(&draft);
	assert_int_equal(ftruncate(fd, TERABYTE), 0);
	object = object_open(test_printf("/proc/self/fd/%d", fd));
	assert_non_null(object);

	symtab_load(&symtab, &object->elf);
	assert_int_equal(symtab.symbols.len, 0);
	assert_false(object_has_crc(object, 0));
	symtab_free(&symtab);
	object_free(object);
	close(fd);
}

static size_t symbols_loaded(size_t symbols, size_t name_length)
{
	struct draft draft = start(symbols, name_length);
	struct elf elf = open_draft(&draft);
	struct symtab symtab;

	symtab_load(&symtab, &elf);
	symbols = symtab.symbols.len;
	symtab_free(&symtab);
	close_both(&elf);
	return symbols;
}

TEST(a_table_whose_symbols_all_share_one_huge_name_is_not_used)
{
	assert_int_equal(symbols_loaded(1000, 300), 1000);
	assert_int_equal(symbols_loaded(10, 100000), 10);
	assert_int_equal(symbols_loaded(1000, 100000), 0);
}

/* Each fills the slot at address 0 with symbol 1. */
static u64 put_relocations(struct draft *draft, size_t count)
{
	return put_copies(draft, &(Elf64_Rel){ 0, ELF64_R_INFO(1, 0) }, sizeof(Elf64_Rel), count);
}

TEST(tables_of_relocations_that_overlap_give_no_more_than_the_file_holds)
{
	struct draft draft = start(2, 1);
	u64 offset = put_relocations(&draft, 1000);
	struct relocations relocations;
	struct elf elf;

	for (int i = 0; i < 100; i++)
		add_section(&draft, SHT_REL, SECTION_SYMBOLS, offset);
	elf = open_draft(&draft);
	relocations_load(&relocations, &elf, NULL);
	assert_int_equal(relocations.list.len, 1000);
	relocations_free(&relocations);
	close_both(&elf);
}

TEST(stubs_get_16_megabytes_of_names)
{
	/* adrp x16, 0; ldr x17, [x16] */
	const u32 stub[] = { htole32(0x90000010), htole32(0xf9400211) };
	struct draft draft = start(2, 1 << 20);
	struct symtab stubs;
	struct elf elf;

	add_section(&draft, SHT_REL, SECTION_SYMBOLS, put_relocations(&draft, 1));
	add_section(&draft, SHT_PROGBITS, 0, put_copies(&draft, stub, sizeof(stub), 500))->sh_name =
		1;
	elf = open_draft(&draft);
	plt_load(&stubs, &elf);
	assert_int_equal(stubs.symbols.len, 16);
	symtab_free(&stubs);
	close_both(&elf);
}
