/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/proc_value.h: single values of /proc and /sys. Each @path is relative to @root. */
#ifndef DOCTOR_PROC_VALUE_H
#define DOCTOR_PROC_VALUE_H

#include "base/types.h"

#define SYSCTL(name) "proc/sys/kernel/" name

bool proc_value_exists(const char *root, const char *path);
/* It may be negative. Returns @otherwise if the file holds no number. */
s64 proc_value_number(const char *root, const char *path, s64 otherwise);
/* Whether the file can be read, and has @part somewhere. */
bool proc_value_has(const char *root, const char *path, const char *part);

#endif
