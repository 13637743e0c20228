/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/backlog.h: samples that wait for a file to be opened, or for one of its unwind tables. */
#ifndef RESOLVE_BACKLOG_H
#define RESOLVE_BACKLOG_H

#include "base/vec.h"
#include "fieldprof_record.h"

struct waiting_sample {
	const bool *pending; /* trying again is of no use while this is true */
	struct backlog_block *block; /* that it lies in; NULL if it was allocated alone */
	u32 task_id; /* in the resolver's dictionary */
	u16 cpu;
	bool is_cut; /* its stack is larger than the copy */
	struct fieldprof_task task;
	struct fieldprof_sample sample; /* with its sections */
};

/* Zeroed, it is empty. */
struct backlog {
	VEC(struct waiting_sample *) samples; /* the oldest first */
	size_t bytes;
	struct backlog_block *block; /* that is being filled */
};

/* Copies @sample with its sections, and returns the entry for the caller to fill in. */
struct waiting_sample *backlog_add(struct backlog *backlog, const struct fieldprof_sample *sample);
/* Offers each sample to @retry, and frees those for which it returns true. */
void backlog_retry(struct backlog *backlog, bool (*retry)(void *context, struct waiting_sample *),
		   void *context);
void backlog_free(struct backlog *backlog);

#endif
