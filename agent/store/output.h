/* SPDX-License-Identifier: GPL-2.0 */
/*
 * store/output.h: where a new recording goes: a file, or standard output for "-".
 *
 * A file is made under a temporary name, so that a run which fails to start replaces nothing.
 */
#ifndef STORE_OUTPUT_H
#define STORE_OUTPUT_H

#include "base/error.h"

struct output;

struct output *output_open(const char *path, struct error *err);
/* Gives the file its name. What had the name before becomes NAME.old. */
int output_commit(struct output *output, struct error *err);
/* Appends and syncs. Fails with -ENOSPC rather than take the file system's last free space. */
int output_write(struct output *output, const void *data, size_t len, struct error *err);
/* Removes a file that was never committed. Takes NULL. */
void output_close(struct output *output);

#endif
