/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/elf_object.h: one ELF file on this machine, and what it has to offer.
 *
 * A fleet's recordings name more binaries than a process may have files open, so an object is open
 * only between object_resume() and object_suspend().
 */
#ifndef SYMBOL_ELF_OBJECT_H
#define SYMBOL_ELF_OBJECT_H

#include <sys/stat.h>

#include "elf/code.h"
#include "elf/elf.h"

struct object {
	char *path;
	struct elf elf;
	struct stat status;
	bool has_code; /* a separate debug file has none */
	bool has_symtab; /* more than the exported names */
	bool has_dwarf;
};

/* Whether that is the name of a compressed kernel module. */
bool object_is_packed(const char *path);
/* Returns it open, or NULL if @path is no ELF file. A module is decompressed whenever it is opened. */
struct object *object_open(const char *path);
void object_free(struct object *object);

void object_suspend(struct object *object);
/* Fails if @object is NULL, or its file has changed. */
bool object_resume(struct object *object);
/* The loaded bytes of a suspended object, to code_close(); or NULL, as above. */
struct code *object_open_code(struct object *object);

/* The link-time address of the code at @offset in the binary, which @object may be debug data of. */
bool object_address(const struct object *object, u64 offset, u64 *address);
/* The executable segment that has @address in the file, or NULL. */
const struct elf_segment *object_code_segment(const struct object *object, u64 address);

/* These need it open. The name of its separate debug file, to free(), or NULL. */
char *object_debuglink(const struct object *object, u32 *crc);
bool object_has_crc(const struct object *object, u32 crc);

/* Returns @bytes of code at @address, to free(), or NULL. @section is for a relocatable file. */
u8 *object_code(const struct object *object, const char *section, u64 address, u64 bytes);

#endif
