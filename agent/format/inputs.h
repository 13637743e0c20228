/* SPDX-License-Identifier: GPL-2.0 */
/* format/inputs.h: turns the files, folders and pipes that a user names into files to read twice. */
#ifndef FORMAT_INPUTS_H
#define FORMAT_INPUTS_H

#include "base/error.h"

struct input {
	char *path;
	int fd; /* holds what came from a pipe or may leave its folder, or is -1 */
	bool named; /* by the user, rather than found in a folder */
};

typedef VEC(struct input) input_vec;

/* "-" is standard input. Folders are searched to any depth, without following links to others. */
int inputs_add(input_vec *inputs, const char *path, struct error *err);
void inputs_free(input_vec *inputs);

/* Returns a descriptor to close(), and the file's size. */
int input_open(const struct input *input, u64 *size, struct error *err);

#endif
