/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/files.h: what lies behind the IDs by which a source names files. */
#ifndef RESOLVE_FILES_H
#define RESOLVE_FILES_H

#include "resolve/preloader.h"

struct user_file {
	u32 id;
	bool is_pending; /* files_open_pending() will ask the source for it */
	bool is_awaited; /* it has no path, but is likely to get one */
	u64 failed_ns; /* when it was first asked for in vain */
	char *path; /* NULL until the source has told it */
	char identity[IDENTITY_BYTES]; /* empty if it could not be read */
	struct code_image *image; /* NULL then too, and without stacks */
	u32 binary; /* the interner's; starts as 0 */

	u64 used; /* the count of look-ups at its last */
	VEC(u64) offered_ns; /* by part: when the source was last given its table */
};

struct files;

/* @tables is NULL without stacks. Its way to open a file again is filled in here. */
struct files *files_new(const struct table_store_config *tables);
void files_free(struct files *files);
/* Forgets every ID. @source is borrowed until the next call. */
void files_set_source(struct files *files, struct source *source);
/* NULL without stacks. */
struct table_store *files_tables(const struct files *files);
/* Has the source take tables before their files run, if it can. That lasts until it is replaced. */
void files_start_preloading(struct files *files);
/* NULL unless it does. */
struct preloader *files_preloader(const struct files *files);

/* A file that has no path yet is pending afterwards. It stays in place until files_trim(). */
struct user_file *files_find(struct files *files, u32 id);
/*
 * Finds the table for @offset in a file that has a path, and sees that the source gets it too.
 * @was_lacking says that the source's own walk stopped for want of it.
 */
struct table_answer files_table(struct files *files, struct user_file *file, u32 offset,
				bool was_lacking);
/* Unless the file is huge, files_fetch_wanted() is to get the source all of its tables. */
void files_want_all_tables(struct files *files, struct user_file *file);
void files_forget_binaries(struct files *files);

/* Context for the rest: outside the source's callbacks. More samples come in during the call. */

bool files_are_pending(const struct files *files);
/* Returns how many are awaited no longer. */
unsigned int files_open_pending(struct files *files);
/* Returns a descriptor, or a negative number. That of a vDSO can be had in any context. */
int files_reopen(struct files *files, u32 id);
/* Whether the source walks stacks itself, and has been given every table that it should have. */
bool files_source_has_tables(const struct files *files);
/* Asks for the tables of files that are wanted whole. Returns whether any is still to come. */
bool files_fetch_wanted(struct files *files);
/* Gives the source one of the tables that it should have. Returns false if there was none. */
bool files_offer_table(struct files *files);
/* Forgets the files longest unused, if there are too many. No sample may be waiting. */
void files_trim(struct files *files);

#endif
