// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "base/file.h"
#include "support/elf_image.h"
#include "support/test.h"

#define NOTES_OFFSET IMAGE_CODE_END
#define STRINGS_OFFSET 0x280
#define SYMBOLS_OFFSET 0x340
#define SECTIONS_OFFSET 0x540

const struct image image_kinds[4] = {
	{ .is_64 = false, .big_endian = false },
	{ .is_64 = false, .big_endian = true },
	{ .is_64 = true, .big_endian = false },
	{ .is_64 = true, .big_endian = true },
};

static void put_number(u8 *at, size_t size, bool big_endian, u64 value)
{
	for (size_t i = 0; i < size; i++, value >>= 8)
		at[big_endian ? size - 1 - i : i] = value;
}

#define set_member(image, at, type, member, value)                             \
	put_number((at) + offsetof(type, member), sizeof(((type *)0)->member), \
		   (image)->big_endian, value)
#define set(image, at, type, member, value)                                    \
	((image)->is_64 ? set_member(image, at, Elf64_##type, member, value) : \
			  set_member(image, at, Elf32_##type, member, value))
#define size_of(image, type) ((image)->is_64 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

static u64 placed(const struct image *image, u64 address)
{
	return address + (image->is_64 ? IMAGE_HIGH_BASE : 0);
}

void image_put_note(bytes *out, bool big_endian, u32 type, const char *content)
{
	u8 header[12];

	put_number(header, 4, big_endian, sizeof("GNU"));
	put_number(header + 4, 4, big_endian, strlen(content));
	put_number(header + 8, 4, big_endian, type);
	put_raw(out, header, sizeof(header));
	put_raw(out, "GNU", sizeof("GNU"));
	put_raw(out, content, strlen(content));
	while (out->len % 4)
		vec_push(out, 0);
}

static void put_segments(const struct image *image, u8 *file)
{
	u8 *load = file + size_of(image, Ehdr), *note = load + size_of(image, Phdr);
	bytes notes = {};

	set(image, file, Ehdr, e_phoff, load - file);
	set(image, file, Ehdr, e_phentsize, size_of(image, Phdr));
	set(image, file, Ehdr, e_phnum, 2);

	memset(file + IMAGE_CODE_OFFSET, image->code, IMAGE_CODE_END - IMAGE_CODE_OFFSET);
	set(image, load, Phdr, p_type, PT_LOAD);
	set(image, load, Phdr, p_flags, PF_R | PF_X);
	set(image, load, Phdr, p_vaddr, placed(image, IMAGE_ADDRESS));
	set(image, load, Phdr, p_filesz, IMAGE_CODE_END);

	image_put_note(&notes, image->big_endian, NT_GNU_GOLD_VERSION, "gold 1");
	if (image->build_id)
		image_put_note(&notes, image->big_endian, NT_GNU_BUILD_ID, image->build_id);
	assert_true(notes.len <= STRINGS_OFFSET - NOTES_OFFSET);
	memcpy(file + NOTES_OFFSET, notes.at, notes.len);
	set(image, note, Phdr, p_type, PT_NOTE);
	set(image, note, Phdr, p_offset, NOTES_OFFSET);
	set(image, note, Phdr, p_filesz, notes.len);
	set(image, note, Phdr, p_align, 4);
	vec_free(&notes);
}

static void put_symbols(const struct image *image, u8 *file)
{
	u8 *at = file + SYMBOLS_OFFSET;
	char *strings = (char *)file + STRINGS_OFFSET, *name = strings + 1;

	for (const struct image_symbol *symbol = image->symbols; symbol->name; symbol++) {
		at += size_of(image, Sym);
		set(image, at, Sym, st_name, name - strings);
		set(image, at, Sym, st_value, placed(image, symbol->value));
		set(image, at, Sym, st_size, symbol->size);
		set(image, at, Sym, st_info, symbol->info);
		set(image, at, Sym, st_shndx, symbol->undefined ? SHN_UNDEF : 1);
		name = stpcpy(name, symbol->name) + 1;
	}
	assert_true((u8 *)name <= file + SYMBOLS_OFFSET);
	assert_true(at + size_of(image, Sym) <= file + SECTIONS_OFFSET);
}

static void put_sections(const struct image *image, u8 *file)
{
	u8 *table = file + SECTIONS_OFFSET + size_of(image, Shdr);
	u8 *strings = table + size_of(image, Shdr);

	set(image, file, Ehdr, e_shoff, SECTIONS_OFFSET);
	set(image, file, Ehdr, e_shentsize, size_of(image, Shdr));
	set(image, file, Ehdr, e_shnum, 3);
	set(image, table, Shdr, sh_type, image->table_type);
	set(image, table, Shdr, sh_link, 2);
	set(image, table, Shdr, sh_offset, SYMBOLS_OFFSET);
	set(image, table, Shdr, sh_size, SECTIONS_OFFSET - SYMBOLS_OFFSET);
	set(image, strings, Shdr, sh_type, SHT_STRTAB);
	set(image, strings, Shdr, sh_offset, STRINGS_OFFSET);
	set(image, strings, Shdr, sh_size, SYMBOLS_OFFSET - STRINGS_OFFSET);
	put_symbols(image, file);
}

bytes image_build(const struct image *image)
{
	size_t len = image->table_type ? SECTIONS_OFFSET + 3 * size_of(image, Shdr) :
					 STRINGS_OFFSET;
	u8 *file = until_test_ends(mem_zalloc(len, 1));

	memcpy(file, ELFMAG, sizeof(ELFMAG));
	file[EI_CLASS] = image->is_64 ? ELFCLASS64 : ELFCLASS32;
	file[EI_DATA] = image->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	file[EI_VERSION] = EV_CURRENT;
	set(image, file, Ehdr, e_machine, image->machine);
	if (image->entry)
		set(image, file, Ehdr, e_entry, placed(image, IMAGE_ADDRESS + image->entry));
	put_segments(image, file);
	if (image->table_type)
		put_sections(image, file);
	return (bytes){ file, len, len };
}

int image_fd(const void *data, size_t len)
{
	int fd = memfd_create("image", MFD_CLOEXEC);

	assert_true(fd >= 0 && file_write(fd, data, len));
	return fd;
}
