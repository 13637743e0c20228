/* SPDX-License-Identifier: GPL-2.0 */
/* source/sideband.h: the kernel's news of forks, execs, mappings and exits, in order of time. */
#ifndef SOURCE_SIDEBAND_H
#define SOURCE_SIDEBAND_H

#include "source/source.h"

enum news_kind {
	NEWS_FORK,
	NEWS_EXEC,
	NEWS_RENAME,
	NEWS_MAP,
	NEWS_EXIT
};

struct sideband_record {
	enum news_kind kind;
	u64 time_ns;
	u32 pid;
	u32 tid;
	u32 parent_pid; /* of a fork */
	u32 parent_tid;
	const char *name; /* the new name, or the path of a mapping of code */
	u64 start;
	u64 end;
	u64 offset;
	u64 inode;
	u64 device;
	bool is_data; /* private and writable */
};

typedef void news_handler(void *context, const struct sideband_record *news);

struct sideband;

/* Follows all @cpus if this process may, and otherwise the threads of @scope. */
struct sideband *sideband_open(const struct cpuset *cpus, const struct scope *scope, bool is_prompt,
			       int epoll_fd, struct error *err);
bool sideband_has_whole_cpus(const struct sideband *sideband);
/* Takes NULL. */
void sideband_close(struct sideband *sideband);

/*
 * Hands over all news from before the call, which is all that any sample already received can
 * depend on. Returns the time from which some may have been lost, or 0 if none was.
 */
u64 sideband_drain(struct sideband *sideband, news_handler *handle, void *context);
/* Follows a CPU again after it has been offline. Drain first. */
void sideband_renew_cpu(struct sideband *sideband, int cpu);

#endif
