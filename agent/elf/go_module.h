/* SPDX-License-Identifier: GPL-2.0 */
/*
 * elf/go_module.h: finds the tables that Go's runtime keeps about a binary's functions (.gopclntab).
 *
 * It goes by the runtime's own description of them, its moduledata, so it needs no symbols and no
 * sections, and is not misled by another Go program that the file holds as data.
 */
#ifndef ELF_GO_MODULE_H
#define ELF_GO_MODULE_H

#include "elf/code.h"

#define GO_MAX_TEXT_SECTIONS 16

/* Each is named for the first supported release that has it. */
enum go_format {
	GO_FORMAT_NONE,
	GO_FORMAT_1_12,
	GO_FORMAT_1_13, /* the same, but with inlined calls that are read */
	GO_FORMAT_1_16,
	GO_FORMAT_1_18,
	GO_FORMAT_1_20,
};

/* From Go 1.18 on, code is known by offsets that leave out what a linker put between sections. */
struct go_text_section {
	u64 offset;
	u64 address;
};

/* The ranges are link-time addresses. Before Go 1.16 most of them are the whole table. */
struct go_module {
	enum go_format format;
	u8 word_bytes;
	u8 quantum; /* of instructions' addresses */
	u32 nr_functions;
	u64 index; /* for each function its start and the offset of its record; then the last one's end */
	struct address_range records;
	struct address_range names;
	struct address_range programs;
	struct address_range file_offsets;
	struct address_range file_names;
	struct address_range code;
	u64 function_data;
	u32 nr_text_sections;
	struct go_text_section text_sections[GO_MAX_TEXT_SECTIONS];
	struct address_range relocations; /* those that only add the load address */
	bool needs_relocations; /* the addresses in the file itself are not to be believed */
};

/* Zero it to begin. */
struct go_search {
	struct go_module module; /* has a format once it has been found */
	bool has_begun;
	u32 segment;
	u64 done_bytes; /* of that segment or, after the last, of the relocations */
	u64 total_bytes;
};

/* Looks at a few KiB, and returns whether there is more to do. */
bool go_search_step(struct go_search *search, struct code *code);
/* The whole search at once. */
struct go_module go_module_find(struct code *code);

/* The link-time address that is stored at @address, or 0. */
u64 go_module_pointer(const struct go_module *module, struct code *code, u64 address);

#endif
