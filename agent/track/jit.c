// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "track/jit.h"
#include "track/perf_map.h"
#include "track/proc.h"

#define MAX_PROCESSES 64
#define MAX_BYTES (16 << 20) /* of all maps together */
#define MAX_READ_BYTES (256 << 20) /* for one process */
#define SEARCH_INTERVAL_NS (100 * NS_PER_MS)
#define IDLE_NS (120 * NS_PER_S)
#define DATE_SLACK_NS (2 * NS_PER_S) /* some file systems keep no finer dates */

/* Older toolchains know nothing of openat2(). This is its number everywhere but on MIPS and Alpha. */
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#define IN_ROOT 0x10

struct process {
	u32 pid;
	int fd; /* kept, since the last samples come after the process has gone */
	u64 started_ns; /* CLOCK_BOOTTIME */
	u64 searched_ns;
	u64 used_ns;
	u64 file_bytes;
	u64 read_bytes;
	struct perf_map map;
};

struct jit {
	VEC(struct process) processes;
	u64 now_ns; /* as of the last refresh */
	bool changed;
};

struct jit *jit_new(void)
{
	struct jit *jit = mem_new(struct jit);

	jit->now_ns = clock_ns(CLOCK_MONOTONIC);
	return jit;
}

static void forget_lines(struct process *process)
{
	perf_map_drop(&process->map);
	process->map = (struct perf_map){};
	process->file_bytes = 0;
}

static void close_map(struct process *process)
{
	if (process->fd >= 0)
		close(process->fd);
	process->fd = -1;
	forget_lines(process);
}

void jit_free(struct jit *jit)
{
	vec_for_each(process, &jit->processes)
		close_map(process);
	vec_free(&jit->processes);
	free(jit);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* /tmp is often a link, which must not lead out of a container. */
static int open_tmp(const char *root)
{
	u64 how[] = { O_PATH | O_DIRECTORY | O_CLOEXEC, 0, IN_ROOT };
	int root_fd = open(root, (int)how[0]), fd;
	struct stat theirs, ours;

	if (root_fd < 0)
		return -1;
	fd = (int)syscall(SYS_openat2, root_fd, "tmp", how, sizeof(how));
	if (fd < 0 && errno != ENOENT) {
		bool shared = !fstat(root_fd, &theirs) && !stat("/", &ours) &&
			      is_same_file(&theirs, &ours);

		fd = openat(root_fd, "tmp", (int)how[0] | (shared ? 0 : O_NOFOLLOW));
	}
	close(root_fd);
	return fd;
}

/* Anyone may write to /tmp, and an earlier process with the same ID may have left its map there. */
static bool is_map_of(const struct stat *status, const struct proc_identity *owner)
{
	s64 age_ns = (s64)(clock_ns(CLOCK_REALTIME) - file_modified_ns(status));

	return S_ISREG(status->st_mode) && status->st_nlink == 1 &&
	       (!status->st_uid || status->st_uid == owner->uid) &&
	       age_ns < (s64)(clock_ns(CLOCK_BOOTTIME) - owner->started_ns + DATE_SLACK_NS);
}

/* O_PATH, so that nothing but a regular file is ever really opened. */
static int open_map(const char *root, const struct proc_identity *owner)
{
	int tmp_fd = open_tmp(root), path_fd, fd = -1;
	struct stat status;
	char path[32];

	if (tmp_fd < 0)
		return -1;
	snprintf(path, sizeof(path), "perf-%u.map", owner->own_pid);
	path_fd = openat(tmp_fd, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	close(tmp_fd);
	if (path_fd < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", path_fd);
	if (!fstat(path_fd, &status) && is_map_of(&status, owner))
		fd = file_open_regular(path);
	close(path_fd);
	return fd;
}

/* Notices a map that is new or was replaced, and an ID that has passed to another process. */
static void search(struct jit *jit, struct process *process)
{
	struct proc_identity owner;
	struct stat old, new;
	char root[32];
	int fd;

	process->searched_ns = jit->now_ns;
	if (!proc_identify(process->pid, &owner))
		return;
	if (owner.started_ns != process->started_ns) {
		jit->changed |= process->fd >= 0;
		close_map(process);
		process->started_ns = owner.started_ns;
		process->read_bytes = 0;
	}
	snprintf(root, sizeof(root), "/proc/%u/root", process->pid);
	fd = open_map(root, &owner);
	if (fd < 0)
		return;
	if (process->fd >= 0 && !fstat(process->fd, &old) && !fstat(fd, &new) &&
	    is_same_file(&old, &new)) {
		close(fd);
		return;
	}
	close_map(process);
	process->fd = fd;
	jit->changed = true;
}

/* Of a process that went unseen, only a map of ours that is as new as it is can be trusted. */
static void search_after_exit(struct process *process, u64 started_ns)
{
	u64 age_ns = clock_ns(CLOCK_MONOTONIC) - started_ns;
	struct proc_identity owner = { process->pid, geteuid(), clock_ns(CLOCK_BOOTTIME) - age_ns };

	if (started_ns)
		process->fd = open_map("/", &owner);
}

static void keep_within_memory(struct jit *jit)
{
	for (;;) {
		struct process *idlest = NULL;
		size_t bytes = 0;

		vec_for_each(process, &jit->processes) {
			bytes += perf_map_bytes(&process->map);
			if (process->map.entries.len &&
			    (!idlest || process->used_ns < idlest->used_ns))
				idlest = process;
		}
		if (!idlest || bytes <= MAX_BYTES)
			return;
		perf_map_drop(&idlest->map);
	}
}

static void read_growth(struct jit *jit, struct process *process)
{
	struct stat status;

	if (process->fd < 0 || fstat(process->fd, &status) ||
	    (u64)status.st_size == process->file_bytes)
		return;
	if ((u64)status.st_size < process->file_bytes)
		forget_lines(process);
	process->read_bytes += MIN(status.st_size - process->file_bytes, MAX_BYTES);
	process->file_bytes = status.st_size;
	if (process->read_bytes > MAX_READ_BYTES)
		perf_map_drop(&process->map);
	else
		perf_map_read(&process->map, process->fd, process->file_bytes, MAX_BYTES);
	keep_within_memory(jit);
	jit->changed = true;
}

static void remove_process(struct jit *jit, struct process *process)
{
	close_map(process);
	*process = *vec_last(&jit->processes);
	jit->processes.len--;
}

bool jit_refresh(struct jit *jit)
{
	bool changed;

	if (!jit->processes.len)
		return false;
	jit->now_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t i = jit->processes.len; i--;) {
		struct process *process = &jit->processes.at[i];

		if (jit->now_ns - process->used_ns > IDLE_NS) {
			remove_process(jit, process);
			jit->changed = true;
			continue;
		}
		if (jit->now_ns - process->searched_ns >= SEARCH_INTERVAL_NS)
			search(jit, process);
		read_growth(jit, process);
	}
	changed = jit->changed;
	jit->changed = false;
	return changed;
}

static struct process *add_process(struct jit *jit, u32 pid, u64 started_ns)
{
	struct process *process = jit->processes.at;

	if (jit->processes.len == MAX_PROCESSES) {
		vec_for_each(other, &jit->processes)
			if (other->used_ns < process->used_ns)
				process = other;
		remove_process(jit, process);
	}
	jit->now_ns = clock_ns(CLOCK_MONOTONIC);
	vec_push(&jit->processes, (struct process){ .pid = pid, .fd = -1, .used_ns = jit->now_ns });
	process = vec_last(&jit->processes);
	search(jit, process);
	if (process->fd < 0 && !proc_is_running(pid))
		search_after_exit(process, started_ns);
	read_growth(jit, process);
	return process;
}

const char *jit_find(struct jit *jit, u32 pid, u64 started_ns, u64 address)
{
	vec_for_each(process, &jit->processes) {
		if (process->pid == pid) {
			process->used_ns = jit->now_ns;
			return perf_map_find(&process->map, address);
		}
	}
	return perf_map_find(&add_process(jit, pid, started_ns)->map, address);
}
