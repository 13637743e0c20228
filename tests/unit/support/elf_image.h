/* SPDX-License-Identifier: GPL-2.0 */
/* support/elf_image.h: small ELF files of any class and byte order. */
#ifndef SUPPORT_ELF_IMAGE_H
#define SUPPORT_ELF_IMAGE_H

#include <elf.h>

#include "format/bytes.h"

/* One executable segment reaches from the start of the file to the end of the code. */
#define IMAGE_ADDRESS 0x80000000ULL
#define IMAGE_CODE_OFFSET 0x100
#define IMAGE_CODE_END 0x200
/* The 64-bit files lie this much higher, symbols and all. */
#define IMAGE_HIGH_BASE (1ULL << 40)

struct image_symbol {
	const char *name;
	u32 value;
	u32 size;
	u8 info;
	bool undefined;
};

struct image {
	bool is_64;
	bool big_endian;
	u16 machine;
	u8 code; /* every byte of it */
	const char *build_id; /* its bytes, or NULL */
	u32 table_type; /* SHT_SYMTAB, SHT_DYNSYM, or 0 for no sections at all */
	const struct image_symbol *symbols; /* up to one without a name */
	u32 entry; /* an offset in the file, or 0 */
};

/* One for each class and byte order, with nothing else set. */
extern const struct image image_kinds[4];

/* The file's bytes, until the test ends. */
bytes image_build(const struct image *image);
/* A descriptor, to close(), of a file that holds the bytes. */
int image_fd(const void *data, size_t len);
/* Appends a note of the owner "GNU", padded to 4 bytes. */
void image_put_note(bytes *out, bool big_endian, u32 type, const char *content);

#endif
