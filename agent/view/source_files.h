/* SPDX-License-Identifier: GPL-2.0 */
/* view/source_files.h: finds source files, which may have moved since they were compiled. */
#ifndef VIEW_SOURCE_FILES_H
#define VIEW_SOURCE_FILES_H

#include "base/error.h"
#include "base/strtab.h"

struct source_files {
	const name_vec *folders;
	struct warnings *warnings;
	struct strtab paths;
	VEC(string_vec) files; /* as @paths: their lines */
};

/* Borrows its arguments. */
void source_files_init(struct source_files *sources, const name_vec *folders,
		       struct warnings *warnings);
void source_files_free(struct source_files *sources);

/*
 * Returns a line's text, trimmed and without tabs, or "". Looks for @path below each folder, then
 * on this machine, and then for ever shorter ends of it below each folder.
 */
const char *source_files_line(struct source_files *sources, const char *path, u32 line);

#endif
