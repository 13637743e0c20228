/* SPDX-License-Identifier: GPL-2.0 */
/* elf/code.h: a binary's loaded bytes, by link-time address, read a page at a time as needed. */
#ifndef ELF_CODE_H
#define ELF_CODE_H

#include "elf/elf.h"

#define CODE_MAX_SECTIONS 64 /* that code_elf() has */

struct code;

struct address_range {
	u64 start;
	u64 end;
};

/* Takes over @fd. Returns NULL, having closed it, if it is no sound ELF file. */
struct code *code_open(int fd);
/* Takes NULL. */
void code_close(struct code *code);

const struct elf *code_elf(const struct code *code);
/* The first segment of a type, such as PT_GNU_EH_FRAME, or NULL. */
const struct elf_segment *code_segment(const struct code *code, u32 type);

/* These fail unless every byte lies in the file's part of one loaded segment. */
bool code_read(struct code *code, u64 address, void *buffer, size_t len);
/* A number of up to 8 bytes, in the file's byte order. */
bool code_number(struct code *code, u64 address, size_t len, u64 *value);

#endif
