/* SPDX-License-Identifier: GPL-2.0 */
/*
 * resolve/preloader.h: gives a source the unwind tables that exist, before their files run. A program
 * that starts by keeping the agent from running then has whole stacks all the same.
 *
 * It goes in rounds through the files that have run on this board, and then the prepared ones. Later
 * rounds come ever more seldom, and find what has been mounted, replaced or pushed out since.
 */
#ifndef RESOLVE_PRELOADER_H
#define RESOLVE_PRELOADER_H

#include "source/source.h"
#include "tables/table_store.h"

struct preloader;

/* Borrows both. */
struct preloader *preloader_new(struct source *source, struct table_store *tables);
/* Takes NULL. */
void preloader_free(struct preloader *preloader);

/* A sample has named the file at @path, which has tables if @has_tables or they were preloaded. */
void preloader_note_use(struct preloader *preloader, u32 id, const char *path, bool has_tables);

/* When it next has work, by CLOCK_MONOTONIC. */
u64 preloader_due_ns(const struct preloader *preloader);
/* Opens one file, or sends one table. Context: outside the source's callbacks. */
void preloader_step(struct preloader *preloader, u64 now_ns);

#endif
