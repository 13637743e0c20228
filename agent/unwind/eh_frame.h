/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/eh_frame.h: finds the entry of .eh_frame that describes an address. */
#ifndef UNWIND_EH_FRAME_H
#define UNWIND_EH_FRAME_H

#include "elf/code.h"

/* Reads from @at up to @end. Once it has failed, it yields zeros. Zero what is not set. */
struct eh_reader {
	struct code *code;
	u64 at;
	u64 end;
	bool failed;
	u64 buffer_at;
	u32 buffered;
	u8 buffer[64];
};

u8 eh_byte(struct eh_reader *reader);
u64 eh_number(struct eh_reader *reader, size_t len);
u64 eh_uleb(struct eh_reader *reader);
s64 eh_sleb(struct eh_reader *reader);
/* @encoding is a DW_EH_PE_ constant. */
u64 eh_pointer(struct eh_reader *reader, u8 encoding);

struct eh_range {
	u64 start;
	u64 end;
};

/* What the entries of many functions share: a CIE. */
struct eh_common {
	struct eh_range program;
	u64 code_factor;
	s64 data_factor;
	u64 return_column;
	u8 pointer_encoding;
	bool has_augmentation;
	bool is_signal;
};

/* An FDE. */
struct eh_entry {
	struct eh_common common;
	struct eh_range function;
	struct eh_range program;
};

bool eh_frame_find(struct code *code, u64 address, struct eh_entry *entry);

#endif
