/* SPDX-License-Identifier: GPL-2.0 */
/*
 * tables/kept_binary.h: keeps a file's bytes at hand until its tables are made, though it may be
 * deleted meanwhile, without keeping any file system from being unmounted.
 */
#ifndef TABLES_KEPT_BINARY_H
#define TABLES_KEPT_BINARY_H

#include "base/types.h"

struct kept_binary {
	int fd; /* or -1 */
	bool is_lasting; /* it holds no mount but our root's */
	u64 copied_bytes;
	u64 bytes;
	u64 modified_ns;
};

/* Takes over @fd, which may be -1. */
void kept_binary_init(struct kept_binary *file, int fd);
/*
 * Makes it lasting, by a copy in memory if need be; or closes it, if that takes over @room_bytes.
 */
void kept_binary_settle(struct kept_binary *file, u64 room_bytes);
/* Whether nothing has been written to it since kept_binary_init(). */
bool kept_binary_is_unchanged(const struct kept_binary *file);
void kept_binary_close(struct kept_binary *file);

#endif
