/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/run_log.h: notes in the folder that a run has begun, and then that it has ended. A run
 * that finds only the first of those stores that the one before it was cut off.
 */
#ifndef COLLECT_RUN_LOG_H
#define COLLECT_RUN_LOG_H

#include "collect/settings.h"
#include "folder/folder.h"

struct run_log;

/* Borrows @folder. */
struct run_log *run_log_begin(struct folder *folder, const struct settings *settings);
/* Writes only if the note is missing or outdated, as in a folder that was read-only or removed. */
void run_log_tend(struct run_log *log, const struct settings *settings);
/* Flushes the folder first. Takes NULL. */
void run_log_end(struct run_log *log);

#endif
