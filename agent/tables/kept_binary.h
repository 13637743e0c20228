/* SPDX-License-Identifier: GPL-2.0 */
/*
 * tables/kept_binary.h: keeps a file's bytes at hand until its tables are made, though it may be
 * deleted meanwhile, without keeping any file system from being unmounted.
 */
#ifndef TABLES_KEPT_BINARY_H
#define TABLES_KEPT_BINARY_H

#include "base/types.h"

struct kept_file {
	int fd; /* or -1 */
	bool is_lasting; /* it holds no mount but our root's */
	u64 copied_bytes;
	u64 bytes;
	u64 modified_ns;
};

/* Takes over @fd, which may be -1. */
void kept_file_init(struct kept_file *file, int fd);
/* Makes it lasting, by a copy in memory if need be; or closes it, if that takes over @room_bytes. */
void kept_file_settle(struct kept_file *file, u64 room_bytes);
/* Whether nothing has been written to it since kept_file_init(). */
bool kept_file_is_unchanged(const struct kept_file *file);
void kept_file_close(struct kept_file *file);

#endif
