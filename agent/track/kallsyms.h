/* SPDX-License-Identifier: GPL-2.0 */
/* track/kallsyms.h: what /proc/kallsyms lists for the kernel, or for one module. */
#ifndef TRACK_KALLSYMS_H
#define TRACK_KALLSYMS_H

#include "base/vec.h"

#ifdef __arm__
#define THUMB_BIT 1ULL
#else
#define THUMB_BIT 0ULL
#endif

struct kallsym {
	u64 address;
	u32 name; /* an offset in the table's names */
	bool is_code;
	bool is_marker; /* as "_stext" and "init_module" are: any other name is better */
};

/* A zeroed one is empty. */
struct kallsyms {
	VEC(struct kallsym) symbols;
	VEC(char) names;
	u64 stext; /* 0 if it is not listed */
};

/* Returns the table for @module's symbols, or NULL to skip them. The kernel's have no @module. */
typedef struct kallsyms *kallsyms_chooser(void *context, const char *module);

/* Reads proc/kallsyms below @root. Finish each table afterwards. */
void kallsyms_read(const char *root, kallsyms_chooser *choose, void *context);
/* Sorts it, and numbers the functions that share a name, as NAMESAKE_NUMBER shows. */
void kallsyms_finish(struct kallsyms *table);
void kallsyms_free(struct kallsyms *table);

/*
 * The function at @address if it starts at @floor or above, or NULL. No sizes are listed, so it
 * reaches to the next symbol, and the last has no end.
 */
const char *kallsyms_find(const struct kallsyms *table, u64 floor, u64 address);

#endif
