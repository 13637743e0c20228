/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/dwarf_file.h: puts a file's DWARF into a shape that any version of libdw reads. */
#ifndef SYMBOL_DWARF_FILE_H
#define SYMBOL_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "symbol/dwarf_cursor.h"
#include "symbol/elf_object.h"

/* Returns a descriptor of @object, which is open, or of a copy without zstd in it; or -1. */
int dwarf_file_descriptor(const struct object *object);
/* The same for libelf, without applying relocations. To elf_end(); or NULL. */
Elf *dwarf_file_open(const struct object *object);
/* The contents of a section such as ".debug_line", decompressed. They are empty if it has none. */
struct cursor dwarf_file_section(Elf *elf, const char *name);

struct view_section {
	const char *name;
	struct cursor bytes;
};

/* DWARF that is put together from pieces of a file. */
struct dwarf_view {
	Elf *elf;
	Dwarf *dwarf;
	char *names;
};

/* The bytes of @sections must outlast @view, which is to be closed even if this fails. */
bool dwarf_view_open(struct dwarf_view *view, Elf *file, const struct view_section *sections,
		     size_t count);
void dwarf_view_close(struct dwarf_view *view);

#endif
