/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/doctor_rootfs.h: 'doctor --sysroot', which checks a firmware on the workstation. */
#ifndef CMD_DOCTOR_ROOTFS_H
#define CMD_DOCTOR_ROOTFS_H

#include "base/error.h"

/* Returns the exit status. Its address is NULL in a build with FIELD_ONLY=1. */
int doctor_rootfs(const name_vec *folders, struct warnings *warnings) __attribute__((weak));

#endif
