/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box_file.h: describes a file for the black box from within the handler. A program may hog the CPU
 * from its start, and then no worker ever gets to it.
 */
#ifndef FIELDPROF_BOX_FILE_H
#define FIELDPROF_BOX_FILE_H

#include <linux/sizes.h>

#include "fieldprof_blackbox.h"
#include "file_ids.h"

#define BOX_FILE_SCRATCH_BYTES SZ_4K

/*
 * Fills in a zeroed @object, but for its ID. Returns false if the file is being forgotten.
 *
 * Context: an overflow handler, whose sample has a frame in @file.
 */
bool box_file_describe(struct fieldprof_box_object *object, const struct code_file *file,
		       void *scratch);

#endif
