/* SPDX-License-Identifier: GPL-2.0 */
/* tables/prepare.h: makes the unwind tables of a firmware's programs and libraries, in its tree. */
#ifndef TABLES_PREPARE_H
#define TABLES_PREPARE_H

#include "base/error.h"

struct prepare_options {
	const char *root;
	name_vec paths; /* files and folders, as the board names them; none for all */
	/* Told of each binary: the bytes that its tables add, and the share of the work that is done. */
	void (*prepared)(void *context, const char *path, u64 bytes, double done);
	void *context;
};

struct prepare_summary {
	u32 nr_binaries;
	u32 nr_tables;
	u32 nr_made; /* of those; the others were up to date */
	u32 nr_removed;
	u64 bytes;
};

/*
 * Leaves TABLE_PREPARED_FOLDER with the tables of those binaries and no others, so that it does not
 * depend on earlier runs. Fails, and removes nothing, if a path is missing or there is no binary.
 */
int prepare_firmware(const struct prepare_options *options, struct prepare_summary *summary,
		     struct warnings *warnings, struct error *err);

#endif
