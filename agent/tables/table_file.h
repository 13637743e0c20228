/* SPDX-License-Identifier: GPL-2.0 */
/* tables/table_file.h: an unwind table as a file. docs/reference/storage.md has the layout. */
#ifndef TABLES_TABLE_FILE_H
#define TABLES_TABLE_FILE_H

#include "tables/table_cache.h"

#define TABLE_FILE_ENDING ".table"
#define TABLE_FILE_NAME_BYTES 40
#define TABLE_FILE_HEADER_BYTES 128
#define TABLE_FILE_NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Which table a file is to hold, and for a machine of which byte order. */
struct table_label {
	const struct table_key *key;
	u32 part;
	bool big_endian;
	struct table_origin origin;
};

/* Returns @name. It is the same on every machine, and for every version of the table. */
const char *table_file_name(const struct table_label *label, char name[TABLE_FILE_NAME_BYTES]);

/* @table is sound, and in this machine's byte order. A failure leaves errno set. */
bool table_file_write(int fd, const struct table_label *label, const struct fieldprof_table *table);

/*
 * Reads a file of @file_bytes from its start. Returns a sound table, to free(); or NULL if the file
 * is damaged, has another label or version, or is not in this machine's byte order. It takes any
 * origin, and fills in that of @label.
 */
struct fieldprof_table *table_file_read(int fd, u64 file_bytes, struct table_label *label);
/* Whether it is whole and of this label and version, in either byte order. */
bool table_file_is_current(int fd, u64 file_bytes, const struct table_label *label);

#endif
