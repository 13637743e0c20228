/* SPDX-License-Identifier: GPL-2.0 */
/* support/fake_source.h: a source that opens files of the test's folder, and notes its tables. */
#ifndef SUPPORT_FAKE_SOURCE_H
#define SUPPORT_FAKE_SOURCE_H

#include "source/source.h"

struct fake_file {
	const char *path; /* NULL for an ID that has been forgotten */
	int refusal; /* -ENOENT, -EAGAIN or -ESTALE; or 0 to open what has the path */
	unsigned int opens;
	unsigned int tables; /* that it was given */
	unsigned int withheld; /* times that it was told that there will be none */
};

struct fake_source {
	struct source source;
	VEC(struct fake_file) files; /* by ID */
	/* Optional. It runs during each request, as the module's samples arrive during one. */
	void (*meanwhile)(struct fake_source *fake);
};

/* One that @walks_stacks takes tables, as the module does. */
void fake_source_init(struct fake_source *fake, bool walks_stacks);
void fake_source_free(struct fake_source *fake);
/* Borrows @path, and returns a new ID for it. */
u32 fake_source_add(struct fake_source *fake, const char *path);

#endif
