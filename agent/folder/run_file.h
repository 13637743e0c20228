/* SPDX-License-Identifier: GPL-2.0 */
/*
 * folder/run_file.h: the file that says whether a folder's latest run has ended, and the blocks that
 * keep the memory of earlier runs that did not. Strings are of @dict.
 */
#ifndef FOLDER_RUN_FILE_H
#define FOLDER_RUN_FILE_H

#include "folder/folder.h"
#include "format/run_codec.h"

/* As for struct run_entry, or 0 if there is no run file. */
u64 folder_run_home(const struct folder *folder);
/* Whether the run file tells of a run that has not ended. If so, also finds what it has stored. */
bool folder_find_open_run(const struct folder *folder, struct dict *dict, struct run_entry *run);
/* Overwrites and syncs the run file, and sets run->home: to 0 if that fails. */
void folder_write_run(struct folder *folder, const struct dict *dict, struct run_entry *run);

/* Stores at once that the open @run was cut off, as @next has found. */
void folder_add_cut_off(struct folder *folder, const struct dict *dict, struct run_entry *run,
			const struct run_entry *next);

#endif
