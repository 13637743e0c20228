/* SPDX-License-Identifier: GPL-2.0 */
/*
 * board/polled_files.h: the kernel's files that are read every second. They stay open, because
 * finding one by its path costs more than reading it.
 */
#ifndef BOARD_POLLED_FILES_H
#define BOARD_POLLED_FILES_H

#include "base/vec.h"

enum polled_file {
	POLLED_STAT,
	POLLED_LOADAVG,
	POLLED_MEMINFO,
	POLLED_NET_DEV,
	POLLED_STALL_CPU,
	POLLED_STALL_MEMORY,
	POLLED_STALL_IO,
	POLLED_ONLINE_CPUS,
	POLLED_SUSPENDS,
	NR_POLLED_FILES
};

/* A missing file is looked for once in so many reads. */
#define POLLED_RETRY_READS 10

/* Ready for use once @root is set and the rest is zero. */
struct polled_files {
	const char *root; /* holds proc/ and sys/; "" for this machine */
	struct {
		int fd;
		bool is_open;
		u8 misses;
	} at[NR_POLLED_FILES];
	char_vec text;
};

/* Returns the file's text, which lasts until the next read of any, or NULL. */
const char *polled_file_read(struct polled_files *files, enum polled_file which);
/* They can be used again. */
void polled_files_close(struct polled_files *files);

#endif
