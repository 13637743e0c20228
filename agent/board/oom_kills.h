/* SPDX-License-Identifier: GPL-2.0 */
/* board/oom_kills.h: notices when the kernel kills a process for lack of memory. */
#ifndef BOARD_OOM_KILLS_H
#define BOARD_OOM_KILLS_H

#include "board/statistics.h"

#define PROCESS_NAME_BYTES 16

struct oom_watch {
	const char *root;
	struct level kills; /* since boot */
	int log_fd; /* of the kernel's log; -1 if this user may not read it */
};

struct oom_news {
	u32 kills;
	char victim[PROCESS_NAME_BYTES]; /* the latest; empty if it is not known */
};

/* @root is "" for this machine, and is borrowed. */
void oom_watch_start(struct oom_watch *watch, const char *root);
/* What has happened since the last call. */
void oom_watch_poll(struct oom_watch *watch, struct oom_news *news);
void oom_watch_stop(struct oom_watch *watch);

#endif
