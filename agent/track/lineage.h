/* SPDX-License-Identifier: GPL-2.0 */
/*
 * track/lineage.h: a program, and those that led to it as they were when it began. Its threads and
 * its subshells share it.
 */
#ifndef TRACK_LINEAGE_H
#define TRACK_LINEAGE_H

#include "base/types.h"
#include "fieldprof_record.h"

struct generation {
	char name[FIELDPROF_COMM_BYTES];
	struct fieldprof_program program;
};

struct lineage {
	unsigned int users;
	bool is_cut;
	struct fieldprof_command *command; /* NULL until it has been read */
	u32 read_pid; /* whose that is */
	u64 read_ns;
	size_t len;
	struct generation at[]; /* the program itself comes first */
};

/*
 * For the process @pid, which had @base so far, as its own or from its parent. If that is NULL, its
 * ancestors are not known unless it @is_root.
 */
struct lineage *lineage_new(const struct lineage *base, u32 pid, u64 time_ns, const char *name,
			    bool is_root);
/* These take NULL. */
struct lineage *lineage_get(struct lineage *lineage);
void lineage_put(struct lineage *lineage);

/* @bytes is beyond FIELDPROF_MAX_COMMAND_BYTES for one that is cut. */
void lineage_set_command(struct lineage *lineage, u32 pid, const char *text, size_t bytes);
/* From @time_ns on, @pid may have run something else. 0 stands for any process. */
void lineage_doubt_command(struct lineage *lineage, u32 pid, u64 time_ns);

/* Puts the sections that follow a task's at @out, and returns their bytes. Takes NULL. */
size_t lineage_write(const struct lineage *lineage, bool args, void *out);

#endif
