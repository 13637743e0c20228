/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/check_rootfs.h: examines every program and library of a board's root file system. */
#ifndef DOCTOR_CHECK_ROOTFS_H
#define DOCTOR_CHECK_ROOTFS_H

#include "base/error.h"
#include "doctor/check_binary.h"

struct flawed_file {
	char *path; /* as on the board */
	flaw_vec flaws;
};

struct rootfs {
	size_t nr_binaries;
	VEC(struct flawed_file) flawed; /* in the order of their paths */
};

/*
 * Examines the first of @folders, without following its links. Copies with symbols may be in any
 * of them. What cannot be read goes to @warnings, unless it is one of @folders itself.
 */
int rootfs_examine(struct rootfs *rootfs, const name_vec *folders, struct warnings *warnings,
		   struct error *err);
void rootfs_free(struct rootfs *rootfs);

#endif
