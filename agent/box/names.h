/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box/names.h: turns the black box's samples into tasks and stacks of a dictionary. It rebuilds the
 * record that the module would have sent, so that a stack comes out as it would have then.
 */
#ifndef BOX_NAMES_H
#define BOX_NAMES_H

#include "box/image.h"
#include "track/kernel.h"

/* How the boot that wrote a run relates to this one. The pointers are borrowed. */
struct box_kinship {
	const char *kernel_identity; /* of the old boot, or "" */
	const struct kernel *kernel; /* the running one, if that is the same build; or NULL */
	u64 anchor; /* where that has the run's anchor */
	bool is_new_firmware;
};

struct box_names;

/* Borrows all three. */
struct box_names *box_names_new(const struct box_run *run, const struct box_kinship *kinship,
				struct dict *dict);
void box_names_free(struct box_names *names);

/* These are of the sample that the run's block has just given. */
u32 box_names_task(struct box_names *names);
u32 box_names_stack(struct box_names *names);

#endif
