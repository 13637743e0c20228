/* SPDX-License-Identifier: GPL-2.0 */
/*
 * format/file_name.h: what the name of a collector's file says. docs/reference/storage.md spells it
 * out.
 */
#ifndef FORMAT_FILE_NAME_H
#define FORMAT_FILE_NAME_H

#include "base/types.h"

/* The subfolder where the collector keeps unwind tables, and how their names end. */
#define FOLDER_TABLES_NAME "tables"
#define FOLDER_TABLES_ENDING ".table"
/* Where it keeps what its triggers have learnt. */
#define FOLDER_TRIGGERS_NAME ".triggers"

#define FILE_NAME_BYTES 64

/* Merging takes a file from each of these to the next, up to FILE_KIND_THINNEST_DAYS. */
enum file_kind {
	FILE_KIND_MINUTES,
	FILE_KIND_HOURS,
	FILE_KIND_DAYS,
	FILE_KIND_THIN_DAYS,
	FILE_KIND_THINNEST_DAYS,
	FILE_KIND_MARK,
	FILE_KIND_AUTO_MARK, /* set by a trigger */
	NR_FILE_KINDS
};

static inline bool file_kind_is_mark(enum file_kind kind)
{
	return kind >= FILE_KIND_MARK;
}

struct file_name {
	u32 first; /* the serial numbers of the appended files that it is, or replaces */
	u32 last;
	u32 boot_number; /* of the latest boot in it */
	u32 boot_hash;
	u32 salt; /* keeps names apart even after the folder is emptied */
	enum file_kind kind;
};

const char *file_name_format(const struct file_name *name, char buffer[FILE_NAME_BYTES]);
/* The text, until the end of the enclosing block. */
#define file_name_text(name) file_name_format(name, (char[FILE_NAME_BYTES]){})
bool file_name_parse(struct file_name *name, const char *text);

/* Oldest first, and a merged file ahead of those that it replaces. */
int file_name_compare(const struct file_name *a, const struct file_name *b);
bool file_name_replaces(const struct file_name *merged, const struct file_name *source);

#endif
