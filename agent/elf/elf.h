/* SPDX-License-Identifier: GPL-2.0 */
/* elf/elf.h: reads ELF files of any class and byte order, trusting nothing in them. */
#ifndef ELF_ELF_H
#define ELF_ELF_H

#include "base/vec.h"

#define ELF_MAX_READ_BYTES (256U << 20)
/* Linkers write about a dozen, and every read of code looks through them. */
#define ELF_MAX_SEGMENTS 256

struct elf_segment {
	u32 type;
	u32 flags;
	u64 offset;
	u64 address;
	u64 file_bytes;
	u64 memory_bytes;
	u64 align;
};

struct elf_section {
	u32 name;
	u32 type;
	u32 link;
	u32 info;
	u64 flags;
	u64 address;
	u64 offset;
	u64 bytes;
	u64 entry_bytes;
};

struct elf {
	int fd;
	u64 file_bytes;
	bool is_64;
	bool big_endian;
	u16 type;
	u16 machine;
	u32 flags;
	u32 names_section;
	u64 entry;
	u64 headers_end; /* of the file's and the segments' headers */
	VEC(struct elf_segment) segments;
	VEC(struct elf_section) sections;
};

/* Borrows @fd. Returns false, with nothing to close, if it is no sound ELF file. */
bool elf_open(struct elf *elf, int fd);
/* The same with only the first sections, since all of them could take megabytes. */
bool elf_open_partly(struct elf *elf, int fd, size_t max_sections);
void elf_close(struct elf *elf);

/* Returns part of the file, followed by a zero byte, to free(); or NULL if it is out of bounds. */
void *elf_read(const struct elf *elf, u64 offset, u64 bytes);

/* The same for a section, which may be NULL or take no room in the file. */
void *elf_read_section(const struct elf *elf, const struct elf_section *section);
/* These return NULL if there is none. */
const struct elf_section *elf_section_at(const struct elf *elf, u64 index);
const struct elf_section *elf_section_named(const struct elf *elf, const char *name);

/* On arm64 and BE8 ARM, instructions are little-endian whatever the data is. */
bool elf_code_is_big_endian(const struct elf *elf);

/* An unsigned number of @size bytes in the file's byte order. */
u64 elf_number(bool big_endian, const void *at, size_t size);

/* Reads a member of the Elf32_ or Elf64_ structure @type that lies at @at. */
#define elf_field(elf, at, type, member)                            \
	((elf)->is_64 ? elf_member(elf, at, Elf64_##type, member) : \
			elf_member(elf, at, Elf32_##type, member))
#define elf_member(elf, at, type, member)                                        \
	elf_number((elf)->big_endian, (const u8 *)(at) + offsetof(type, member), \
		   sizeof(((type *)0)->member))
#define elf_sizeof(elf, type) ((elf)->is_64 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

/* Whether it is loaded, writable and executable, in a file for 32-bit PowerPC. */
bool elf_may_have_bss_plt(const struct elf *elf, const struct elf_segment *segment);
/* How much of a segment can hold code, which may be more than the file has of it. */
u64 elf_code_bytes(const struct elf *elf, const struct elf_segment *segment);

/* The link-time address of the code at @offset in the file. */
bool elf_code_address(const struct elf *elf, u64 offset, u64 *address);

#endif
