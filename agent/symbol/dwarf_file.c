// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/dwarf_file.h"
#include "symbol/unpack.h"

#define MAX_COPIED_BYTES (512 << 20)
#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which glibc has since 2.37 */

static bool has_zstd(const struct elf *elf, const struct elf_section *section)
{
	u8 type[sizeof(Elf32_Word)];

	return section->flags & SHF_COMPRESSED && section->type != SHT_NOBITS &&
	       section->bytes > elf_sizeof(elf, Chdr) &&
	       file_read_at(elf->fd, type, sizeof(type), section->offset) &&
	       elf_number(elf->big_endian, type, sizeof(type)) == COMPRESSED_WITH_ZSTD;
}

static int copy_to_memory(const struct elf *elf)
{
	int fd = elf->file_bytes <= MAX_COPIED_BYTES ? memfd_create("dwarf", MFD_CLOEXEC) : -1;

	for (off_t done = 0; fd >= 0 && (u64)done < elf->file_bytes;) {
		if (sendfile(fd, elf->fd, &done, elf->file_bytes - done) <= 0) {
			close(fd);
			return -1;
		}
	}
	return fd;
}

static bool write_number(const struct elf *elf, int fd, u64 offset, size_t size, u64 value)
{
	u8 bytes[sizeof(value)];

	for (size_t i = 0; i < size; i++)
		bytes[elf->big_endian ? size - 1 - i : i] = value >> 8 * i;
	return pwrite(fd, bytes, size, offset) == (ssize_t)size;
}

/* The flags, address, offset and size follow each other, a word each. */
static bool rewrite_header(const struct elf *elf, int fd, size_t index, u64 offset, u64 bytes)
{
	size_t word = elf_sizeof(elf, Addr);
	u8 header[sizeof(Elf64_Ehdr)];
	u64 at;

	if (!file_read_at(fd, header, sizeof(header), 0))
		return false;
	at = elf_field(elf, header, Ehdr, e_shoff) + index * elf_sizeof(elf, Shdr) +
	     offsetof(Elf32_Shdr, sh_flags);
	return at < elf->file_bytes &&
	       write_number(elf, fd, at, word, elf->sections.at[index].flags & ~SHF_COMPRESSED) &&
	       write_number(elf, fd, at + 2 * word, word, offset) &&
	       write_number(elf, fd, at + 3 * word, word, bytes);
}

/* Appends the plain contents to the copy, and points the section's header at them. */
static bool unpack_section(const struct elf *elf, const struct elf_section *section,
			   struct unpack_output *copy)
{
	off_t start = lseek(copy->fd, -lseek(copy->fd, 0, SEEK_END) & 7, SEEK_END);
	size_t skipped = elf_sizeof(elf, Chdr);
	u8 *packed = elf_read_section(elf, section);
	u64 room = copy->room;
	bool is_unpacked = packed && unpack_zstd(packed + skipped, section->bytes - skipped, copy);

	free(packed);
	return is_unpacked &&
	       rewrite_header(elf, copy->fd, section - elf->sections.at, start, room - copy->room);
}

/* libelf maps the file, so whoever may shorten it could kill root's report with SIGBUS. */
static bool needs_copy(const struct object *object)
{
	vec_for_each(section, &object->elf.sections)
		if (has_zstd(&object->elf, section))
			return true;
	return !geteuid() &&
	       (object->status.st_uid || object->status.st_mode & (S_IWGRP | S_IWOTH));
}

int dwarf_file_descriptor(const struct object *object)
{
	const struct elf *elf = &object->elf;
	struct unpack_output copy = { .room = 2 * UNPACK_MAX_BYTES };
	u64 packed_bytes = 0;

	if (!needs_copy(object))
		return fcntl(elf->fd, F_DUPFD_CLOEXEC, 0);
	copy.fd = copy_to_memory(elf);
	vec_for_each(section, &elf->sections) {
		if (copy.fd < 0 || !has_zstd(elf, section))
			continue;
		/* Hostile sections can share their bytes. */
		packed_bytes += MIN(section->bytes, elf->file_bytes);
		if (packed_bytes > elf->file_bytes || !unpack_section(elf, section, &copy)) {
			close(copy.fd);
			return -1;
		}
	}
	return copy.fd;
}

Elf *dwarf_file_open(const struct object *object)
{
	int fd = dwarf_file_descriptor(object);
	Elf *elf;

	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	return elf;
}

/* Those of a group hold a type each. */
static Elf_Data *data_if_named(Elf *elf, Elf_Scn *section, const char *wanted)
{
	const char *name = NULL;
	GElf_Shdr header;
	size_t names;

	if (!elf_getshdrstrndx(elf, &names) && gelf_getshdr(section, &header))
		name = elf_strptr(elf, names, header.sh_name);
	if (!name || header.sh_flags & SHF_GROUP)
		return NULL;
	/* This fails, and does no harm, where it has been done before. */
	if (text_starts_with(name, ".z") && !strcmp(name + 2, wanted + 1))
		elf_compress_gnu(section, 0, 0);
	else if (strcmp(name, wanted) != 0 ||
		 (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
		return NULL;
	return elf_getdata(section, NULL);
}

struct cursor dwarf_file_section(Elf *elf, const char *name)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *data = data_if_named(elf, section, name);

		if (data && data->d_buf)
			return (struct cursor){ data->d_buf, (u8 *)data->d_buf + data->d_size,
						elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB };
	}
	return (struct cursor){};
}

static bool add_section(Elf *elf, u32 type, size_t name, struct cursor bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);
	GElf_Shdr header = { .sh_name = name, .sh_type = type, .sh_size = cursor_bytes(bytes) };

	if (!data)
		return false;
	data->d_buf = (void *)bytes.at;
	data->d_size = header.sh_size;
	return gelf_update_shdr(section, &header);
}

bool dwarf_view_open(struct dwarf_view *view, Elf *file, const struct view_section *sections,
		     size_t count)
{
	size_t names_bytes = 1;
	GElf_Ehdr header;
	char *at;

	for (size_t i = 0; i < count; i++)
		names_bytes += strlen(sections[i].name) + 1;
	*view = (struct dwarf_view){ .elf = elf_clone(file, ELF_C_EMPTY),
				     .names = mem_zalloc(names_bytes, 1) };
	if (!gelf_getehdr(file, &header) || !gelf_newehdr(view->elf, gelf_getclass(file)))
		return false;
	header.e_shstrndx = count + 1;
	at = view->names + 1;
	for (size_t i = 0; i < count; i++) {
		if (!add_section(view->elf, SHT_PROGBITS, at - view->names, sections[i].bytes))
			return false;
		at = stpcpy(at, sections[i].name) + 1;
	}
	if (add_section(view->elf, SHT_STRTAB, 0,
			(struct cursor){ (u8 *)view->names, .end = (u8 *)at }) &&
	    gelf_update_ehdr(view->elf, &header))
		view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
	return view->dwarf;
}

void dwarf_view_close(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	free(view->names);
}
