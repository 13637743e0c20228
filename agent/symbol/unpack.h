/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/unpack.h: decompresses files, and parts of them, into files in memory. */
#ifndef SYMBOL_UNPACK_H
#define SYMBOL_UNPACK_H

#include "base/types.h"

#define UNPACK_CHUNK_BYTES 65536
/* The largest of the kernel's modules, with its DWARF, has about half as many. */
#define UNPACK_MAX_BYTES (1ULL << 30)

struct unpack_output {
	int fd;
	u64 room; /* for more bytes */
};

/* These fail if there is no room, and the second also if @data is damaged or cut off. */
bool unpack_write(struct unpack_output *output, const void *data, size_t len);
bool unpack_zstd(const void *data, size_t len, struct unpack_output *output);

struct unpack_ops {
	/* Returns a new file with what @fd holds as xz, gzip or zstd, or -1. */
	int (*unpack)(int fd);
};

/* Its address is NULL in a build without it. */
extern const struct unpack_ops feature_unpack __attribute__((weak));

#endif
