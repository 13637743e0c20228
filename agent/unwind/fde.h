/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/fde.h: lists the entries of .eh_frame that describe some code, in the code's order. */
#ifndef UNWIND_FDE_H
#define UNWIND_FDE_H

#include "elf/code.h"

/* Reads from @at up to @end. Once it has failed, what it yields means nothing. Zero the rest. */
struct dwarf_reader {
	struct code *code;
	u64 at;
	u64 end;
	bool failed;
	u64 buffer_at;
	u32 buffered;
	u8 buffer[64];
};

/* For dwarf_byte() alone. */
u8 dwarf_refill(struct dwarf_reader *reader);

static inline u8 dwarf_byte(struct dwarf_reader *reader)
{
	if (reader->at >= reader->end || reader->at - reader->buffer_at >= reader->buffered)
		return dwarf_refill(reader);
	return reader->buffer[reader->at++ - reader->buffer_at];
}

u64 dwarf_number(struct dwarf_reader *reader, size_t len);
u64 dwarf_uleb(struct dwarf_reader *reader);
s64 dwarf_sleb(struct dwarf_reader *reader);
/* @encoding is a DW_EH_PE_ constant. */
u64 dwarf_pointer(struct dwarf_reader *reader, u8 encoding);

/* What the entries of many functions share. */
struct cie {
	struct address_range program;
	u64 code_factor;
	s64 data_factor;
	u64 return_column;
	u8 pointer_encoding;
	bool has_augmentation;
	bool is_signal;
};

struct fde {
	struct cie common;
	struct address_range function; /* empty if the entry is damaged */
	struct address_range program;
};

struct fde_place {
	u64 function;
	u64 at;
};

struct fde_list {
	struct address_range wanted;
	u32 next, end; /* rows of the linker's search table, or else of @places */
	u64 table, table_base;
	struct address_range unscanned;
	u32 nr_scanned;
	VEC(struct fde_place) places;
	u64 common_at;
	struct cie common;
};

void fde_list_init(struct fde_list *list, struct code *code, struct address_range wanted);
/* A file without a search table is read an entry at a time. Call this until it returns false. */
bool fde_list_scan(struct fde_list *list, struct code *code);
/* Returns false after the last. Entries may lie outside what is wanted and, if damaged, overlap. */
bool fde_list_next(struct fde_list *list, struct code *code, struct fde *fde);
void fde_list_free(struct fde_list *list);

#endif
