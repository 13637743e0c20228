/* SPDX-License-Identifier: GPL-2.0 */
/* collect/file_hook.h: runs the user's command for each finished file, one at a time, with no shell. */
#ifndef COLLECT_FILE_HOOK_H
#define COLLECT_FILE_HOOK_H

#include <sys/types.h>

#include "base/error.h"
#include "base/units.h"

#define HOOK_MAX_WAITING 64
#define HOOK_MAX_RUN_NS (600 * NS_PER_S)

/* A zeroed one is idle. */
struct hook {
	string_vec waiting; /* paths, the oldest first */
	pid_t pid;
	u64 started_ns;
};

void hook_add(struct hook *hook, const char *path, struct warnings *notes);
/*
 * Reaps a command that has ended, kills one that takes too long, and starts the next: @words, and
 * then the path. It never waits. Returns whether one is running.
 */
bool hook_tend(struct hook *hook, const string_vec *words, u64 now_ns, struct warnings *notes);
/* Gives the commands a few seconds, leaves one that is still running to itself, and frees the rest. */
void hook_finish(struct hook *hook, const string_vec *words, struct warnings *notes);

#endif
