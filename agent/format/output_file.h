/* SPDX-License-Identifier: GPL-2.0 */
/*
 * format/output_file.h: where a new recording goes: a file, or standard output for "-".
 *
 * A file is made under a temporary name, so that a run which fails to start replaces nothing.
 * Of runs that overlap, one gets the name, and the others the first free of NAME.1, NAME.2...
 */
#ifndef FORMAT_OUTPUT_FILE_H
#define FORMAT_OUTPUT_FILE_H

#include <stdio.h>

#include "base/error.h"

struct output;

struct output *output_open(const char *path, struct error *err);
/* Gives the file its name. A recording that was finished before this one was opened becomes NAME.old. */
int output_commit(struct output *output, struct error *err);
/* The name that the committed file got because another run had its own, or NULL. */
const char *output_other_name(const struct output *output);
/* Appends, and with @sync syncs all so far. Fails with -ENOSPC rather than take the file system's last free space. */
int output_write(struct output *output, const void *data, size_t len, bool sync, struct error *err);
/* Removes a file that was never committed. Takes NULL. */
void output_close(struct output *output);

/*
 * For what is no recording: writes over the file in place, as fopen() does, unless another run is
 * writing it. *@other_name is as above, and to free(). Sets errno on failure.
 */
FILE *output_open_plain(const char *path, char **other_name);

#endif
