/* SPDX-License-Identifier: GPL-2.0 */
/*
 * tables/path_list.h: orders the paths of a firmware's binaries by how much their tables are worth
 * having in the module before they run.
 */
#ifndef TABLES_PATH_LIST_H
#define TABLES_PATH_LIST_H

#include "base/strtab.h"
#include "elf/code.h"

struct path_list {
	VEC(struct listed_path) paths;
	struct strtab names; /* of libraries */
	u32_vec users; /* by name: how many binaries need it */
};

void path_list_init(struct path_list *list);
void path_list_free(struct path_list *list);

/* Borrows @path. @rank is the place of the user's argument that led to it. */
void path_list_add(struct path_list *list, const char *path, struct code *code, u32 rank);
/*
 * Returns a line for each, to free(). Libraries that others need come first, as no stack is whole
 * without them; then the rest by rank, the smallest first.
 */
char *path_list_text(struct path_list *list);

#endif
