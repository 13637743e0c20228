/* SPDX-License-Identifier: GPL-2.0 */
/* format/run_list.h: the runs that the run blocks of some files tell of, each once. */
#ifndef FORMAT_RUN_LIST_H
#define FORMAT_RUN_LIST_H

#include "format/run_codec.h"

/* What an open run's file says of it. Of two files, that with the higher value holds. */
enum run_life {
	RUN_UNKNOWN, /* the file is a copy of a collector's */
	RUN_DEAD,
	RUN_ALIVE,
};

struct listed_run {
	struct run_entry entry;
	enum run_life life;
};

void run_list_init(struct id_table *runs);
/* Takes a run block of the file @path, which is open as @fd. Returns false if it is malformed. */
bool run_list_add(struct id_table *runs, struct dict *dict, struct cursor *in, const char *path,
		  int fd);

/* For struct run_entry. */
u64 run_home(int fd);

#endif
