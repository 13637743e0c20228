/* SPDX-License-Identifier: GPL-2.0 */
/* box/recovery.h: makes the windows of a mark from one run of the black box. */
#ifndef BOX_RECOVERY_H
#define BOX_RECOVERY_H

#include "box/names.h"
#include "box/notes.h"
#include "box/slices.h"

struct box_recovery {
	/* The caller fills these in. All are borrowed. */
	struct box_run *run;
	const struct box_notes *notes;
	const struct box_kinship *kinship;
	const struct box_stored *stored;
	struct dict *dict;
	size_t max_bytes; /* of rows and names, past which the older samples are left out */

	/*
	 * In order, and at least one. After a panic, a last one has its stack as a snapshot of threads:
	 * see profile/thread_snapshot.h. Their origins are the notes' with more added.
	 */
	box_slice_vec slices;
	u64 nr_samples;
};

void box_recover(struct box_recovery *recovery);

#endif
