// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <endian.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "elf/elf.h"
#include "fieldprof_table.h"

ONE_COPY u64 elf_number(bool big_endian, const void *at, size_t size)
{
	const u8 *bytes = at;
	u64 value = 0;
	u32 word;

	if (size == sizeof(value)) {
		memcpy(&value, at, sizeof(value));
		return big_endian ? be64toh(value) : le64toh(value);
	}
	if (size == sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		return big_endian ? be32toh(word) : le32toh(word);
	}
	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];
	return value;
}

void *elf_read(const struct elf *elf, u64 offset, u64 bytes)
{
	void *data;

	if (offset > elf->file_bytes || bytes > elf->file_bytes - offset ||
	    bytes > ELF_MAX_READ_BYTES)
		return NULL;
	data = mem_zalloc(bytes + 1, 1);
	if (file_read_at(elf->fd, data, bytes, offset))
		return data;
	free(data);
	return NULL;
}

static bool read_segments(struct elf *elf, u64 offset, u64 count)
{
	size_t size = elf_sizeof(elf, Phdr);
	u8 *table = count <= ELF_MAX_SEGMENTS ? elf_read(elf, offset, count * size) : NULL;

	if (!table)
		return false;
	for (const u8 *at = table; at < table + count * size; at += size) {
		struct elf_segment segment = {
			.type = elf_field(elf, at, Phdr, p_type),
			.flags = elf_field(elf, at, Phdr, p_flags),
			.offset = elf_field(elf, at, Phdr, p_offset),
			.address = elf_field(elf, at, Phdr, p_vaddr),
			.file_bytes = elf_field(elf, at, Phdr, p_filesz),
			.memory_bytes = elf_field(elf, at, Phdr, p_memsz),
			.align = elf_field(elf, at, Phdr, p_align),
		};

		vec_push(&elf->segments, segment);
	}
	elf->headers_end = elf_sizeof(elf, Ehdr);
	if (offset == elf->headers_end)
		elf->headers_end += count * size;
	free(table);
	return true;
}

/* A program runs without sections, so a table that is missing or cut off is no error. */
static void read_sections(struct elf *elf, u64 offset, u64 count)
{
	size_t size = elf_sizeof(elf, Shdr);
	u8 *table = elf_read(elf, offset, count * size);

	for (const u8 *at = table; table && at < table + count * size; at += size) {
		struct elf_section section = {
			.name = elf_field(elf, at, Shdr, sh_name),
			.type = elf_field(elf, at, Shdr, sh_type),
			.link = elf_field(elf, at, Shdr, sh_link),
			.info = elf_field(elf, at, Shdr, sh_info),
			.flags = elf_field(elf, at, Shdr, sh_flags),
			.address = elf_field(elf, at, Shdr, sh_addr),
			.offset = elf_field(elf, at, Shdr, sh_offset),
			.bytes = elf_field(elf, at, Shdr, sh_size),
			.entry_bytes = elf_field(elf, at, Shdr, sh_entsize),
		};

		vec_push(&elf->sections, section);
	}
	free(table);
}

static bool is_known_kind(const u8 *header)
{
	return !memcmp(header, ELFMAG, SELFMAG) &&
	       (header[EI_CLASS] == ELFCLASS32 || header[EI_CLASS] == ELFCLASS64) &&
	       (header[EI_DATA] == ELFDATA2LSB || header[EI_DATA] == ELFDATA2MSB);
}

bool elf_open_partly(struct elf *elf, int fd, size_t max_sections)
{
	u8 header[sizeof(Elf64_Ehdr)];
	struct stat status;

	/* Files such as /proc/kmsg have no size, and lose what is read from them. */
	if (fstat(fd, &status) || status.st_size < (off_t)sizeof(header) ||
	    !file_read_at(fd, header, sizeof(header), 0) || !is_known_kind(header))
		return false;
	*elf = (struct elf){
		.fd = fd,
		.file_bytes = status.st_size,
		.is_64 = header[EI_CLASS] == ELFCLASS64,
		.big_endian = header[EI_DATA] == ELFDATA2MSB,
	};
	elf->machine = elf_field(elf, header, Ehdr, e_machine);
	elf->type = elf_field(elf, header, Ehdr, e_type);
	elf->flags = elf_field(elf, header, Ehdr, e_flags);
	elf->entry = elf_field(elf, header, Ehdr, e_entry);
	elf->names_section = elf_field(elf, header, Ehdr, e_shstrndx);

	if (!read_segments(elf, elf_field(elf, header, Ehdr, e_phoff),
			   elf_field(elf, header, Ehdr, e_phnum)))
		return false;
	read_sections(elf, elf_field(elf, header, Ehdr, e_shoff),
		      MIN(elf_field(elf, header, Ehdr, e_shnum), max_sections));
	return true;
}

bool elf_open(struct elf *elf, int fd)
{
	return elf_open_partly(elf, fd, U32_MAX);
}

void elf_close(struct elf *elf)
{
	vec_free(&elf->segments);
	vec_free(&elf->sections);
}

void *elf_read_section(const struct elf *elf, const struct elf_section *section)
{
	if (!section || section->type == SHT_NOBITS)
		return NULL;
	return elf_read(elf, section->offset, section->bytes);
}

const struct elf_section *elf_section_at(const struct elf *elf, u64 index)
{
	return index && index < elf->sections.len ? &elf->sections.at[index] : NULL;
}

const struct elf_section *elf_section_named(const struct elf *elf, const char *name)
{
	const struct elf_section *table = elf_section_at(elf, elf->names_section), *found = NULL;
	char *names = elf_read_section(elf, table);

	if (!names)
		return NULL;
	vec_for_each(section, &elf->sections)
		if (!found && section->name < table->bytes && !strcmp(names + section->name, name))
			found = section;
	free(names);
	return found;
}

bool elf_code_is_big_endian(const struct elf *elf)
{
	return elf->big_endian && elf->machine != EM_AARCH64 &&
	       !(elf->machine == EM_ARM && elf->flags & EF_ARM_BE8);
}

bool elf_may_have_bss_plt(const struct elf *elf, const struct elf_segment *segment)
{
	return elf->machine == EM_PPC && !elf->is_64 && segment->type == PT_LOAD &&
	       segment->flags & PF_X && segment->flags & PF_W;
}

u64 elf_code_bytes(const struct elf *elf, const struct elf_segment *segment)
{
	if (elf_may_have_bss_plt(elf, segment) && segment->memory_bytes > segment->file_bytes)
		return MIN(segment->memory_bytes, segment->file_bytes + FIELDPROF_BSS_PLT_BYTES);
	return segment->type == PT_LOAD && segment->flags & PF_X ? segment->file_bytes : 0;
}

bool elf_code_address(const struct elf *elf, u64 offset, u64 *address)
{
	vec_for_each(segment, &elf->segments) {
		if (offset >= segment->offset &&
		    offset - segment->offset < elf_code_bytes(elf, segment)) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}
