// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "track/proc.h"

#define MAX_MAPS_BYTES (8 << 20)
#define MAX_ANCESTORS 64
#define PF_FORKNOEXEC 0x40
/* An exec tells of itself before it has set up the arguments. */
#define LONGEST_EXEC_NS NS_PER_S

/* Of /proc/PID/stat, counted from the name. */
enum {
	STAT_PARENT = 2,
	STAT_FLAGS = 7,
	STAT_START = 20
};

typedef VEC(struct mapping) mapping_vec;

static bool list_ids(const char *folder, u32_vec *ids)
{
	string_vec names = {};
	bool listed = file_list(folder, &names);
	u64 id;

	vec_for_each(name, &names)
		if (parse_u64(*name, &id))
			vec_push(ids, id);
	string_vec_free(&names);
	return listed;
}

bool proc_threads(u32 pid, u32_vec *tids)
{
	char folder[32];

	snprintf(folder, sizeof(folder), "/proc/%u/task", pid);
	return list_ids(folder, tids);
}

bool proc_is_running(u32 id)
{
	char *status = file_text("/proc/%u/status", id);
	/* A main thread that has ended stays a zombie while the others run. */
	bool running = status &&
		       !(strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n"));

	free(status);
	return running;
}

static u32 last_number_of(const char *status, const char *key, u32 otherwise)
{
	const char *line = strstr(status, key), *last;

	if (!line)
		return otherwise;
	last = memrchr(line, '\t', strchrnul(line + 1, '\n') - line);
	return last ? strtoul(last, NULL, 10) : otherwise;
}

bool proc_stat(u32 pid, struct proc_stat *stat)
{
	char *text = file_kernel_text("/proc/%u/stat", pid);
	char *name = text ? strchr(text, '(') : NULL, *at = name ? strrchr(name, ')') : NULL;
	u64 fields[STAT_START + 1];
	bool found;

	*stat = (struct proc_stat){};
	if (at)
		memcpy(stat->name, name + 1, MIN(at - name - 1, COMM_BYTES - 1));
	for (int i = 1; at && i <= STAT_START; i++) {
		at = strchr(at + 1, ' ');
		if (at && (i == STAT_PARENT || i == STAT_FLAGS || i == STAT_START))
			fields[i] = strtoull(at, NULL, 10);
	}
	if (at) {
		stat->parent_pid = fields[STAT_PARENT];
		stat->has_called_exec = !(fields[STAT_FLAGS] & PF_FORKNOEXEC);
		stat->started_ns = fields[STAT_START] * (NS_PER_S / sysconf(_SC_CLK_TCK));
	}
	found = at;
	free(text);
	return found;
}

size_t proc_command(u32 pid, char *text, size_t room)
{
	char path[32];
	ssize_t bytes;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/cmdline", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	bytes = read(fd, text, room);
	close(fd);
	return MAX(bytes, 0);
}

bool proc_identify(u32 pid, struct proc_identity *identity)
{
	char *status = file_text("/proc/%u/status", pid);
	struct proc_stat stat;
	bool found = status && proc_stat(pid, &stat);

	if (found)
		*identity = (struct proc_identity){
			.own_pid = last_number_of(status, "\nNStgid:", pid),
			.uid = last_number_of(status, "\nUid:", 0),
			.started_ns = stat.started_ns,
		};
	free(status);
	return found;
}

/* "start-end permissions offset device inode path" */
static void parse_mapping(char *line, mapping_vec *mappings)
{
	struct mapping mapping = {};
	const char *fields[5];

	array_for_each(field, fields)
		*field = strsep(&line, " ");
	if (!line || !strchr(fields[0], '-') || !strchr(fields[1], 'x') || !strchr(fields[3], ':'))
		return;
	mapping.start = strtoull(fields[0], NULL, 16);
	mapping.end = strtoull(strchr(fields[0], '-') + 1, NULL, 16);
	mapping.offset = strtoull(fields[2], NULL, 16);
	mapping.device = makedev(strtoul(fields[3], NULL, 16),
				 strtoul(strchr(fields[3], ':') + 1, NULL, 16));
	mapping.inode = strtoull(fields[4], NULL, 10);
	mapping.is_data = strchr(fields[1], 'w') && strchr(fields[1], 'p');
	mapping.path = mem_strdup(text_trim(line));
	vec_push(mappings, mapping);
}

/* A process may have 65,530 mappings, and their paths here have no limit. */
static void read_mappings(u32 pid, u32 tid, mapping_vec *mappings)
{
	char path[64], *line = NULL;
	size_t size = 0, left = MAX_MAPS_BYTES;
	ssize_t len;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/maps", pid, tid);
	maps = fopen(path, "re");
	if (!maps)
		return;
	for (; (len = getline(&line, &size, maps)) > 0 && (size_t)len <= left; left -= len)
		parse_mapping(line, mappings);
	free(line);
	fclose(maps);
}

/* Whether each mapping either was there at @time_ns or lies where none was, and some were there. */
static bool runs_same_program(struct tracker *tracker, u32 pid, const mapping_vec *mappings,
			      u64 time_ns)
{
	if (!mappings->len)
		return tracker_thread(tracker, pid, pid, time_ns);
	vec_for_each(now, mappings) {
		const struct mapping *then = tracker_mapping(tracker, pid, now->start, time_ns);

		if (then ? then->inode != now->inode : now == mappings->at)
			return false;
	}
	return true;
}

/* For a process whose fork was in news that was lost. */
static bool has_followed_ancestor(struct tracker *tracker, u32 pid)
{
	for (int depth = 0; pid && !tracker_knows(tracker, pid) && depth < MAX_ANCESTORS; depth++) {
		char *status = file_text("/proc/%u/status", pid);

		pid = status ? last_number_of(status, "\nPPid:", 0) : 0;
		free(status);
	}
	return tracker_follows(tracker, pid, U64_MAX);
}

static void scan_process(struct tracker *tracker, u32 pid, const struct proc_stat *stat, u64 gap_ns)
{
	u64 since_ns = gap_ns ? clock_ns(CLOCK_MONOTONIC) : 0;
	mapping_vec mappings = {};
	u32_vec tids = {};

	proc_threads(pid, &tids);
	for (size_t i = 0; i < MIN(tids.len, 2) && !mappings.len; i++)
		read_mappings(pid, tids.at[i], &mappings);
	if (gap_ns && runs_same_program(tracker, pid, &mappings, gap_ns - 1))
		since_ns = gap_ns;
	if (gap_ns && !tracker_knows(tracker, pid) && has_followed_ancestor(tracker, pid))
		tracker_follow(tracker, gap_ns, pid);

	tracker_add_running(tracker, since_ns, pid, stat->name, stat->parent_pid,
			    stat->has_called_exec);
	vec_for_each(mapping, &mappings) {
		mapping->since_ns = since_ns;
		tracker_map(tracker, pid, mapping);
		free((char *)mapping->path);
	}
	vec_for_each(tid, &tids) {
		char *comm = *tid == pid ? NULL : file_text("/proc/%u/task/%u/comm", pid, *tid);

		if (comm)
			tracker_rename(tracker, since_ns, pid, *tid, comm);
		free(comm);
	}
	vec_free(&mappings);
	vec_free(&tids);
}

/* Ancestors come first. Those that @tracker has since its last doubt have been scanned. */
static void scan_line(struct tracker *tracker, u32 pid, u64 gap_ns, bool wholly, int depth)
{
	struct proc_stat stat;

	if (!pid || depth > MAX_ANCESTORS || tracker_living(tracker, pid) || !proc_stat(pid, &stat))
		return;
	scan_line(tracker, stat.parent_pid, gap_ns, wholly, depth + 1);
	if (wholly)
		scan_process(tracker, pid, &stat, gap_ns);
	else
		tracker_add_running(tracker, 0, pid, stat.name, stat.parent_pid,
				    stat.has_called_exec);
}

void proc_scan_lineage(struct tracker *tracker, u32 pid)
{
	scan_line(tracker, pid, 0, false, 0);
}

void proc_scan(struct tracker *tracker, u64 gap_ns)
{
	u32_vec pids = {};

	if (gap_ns)
		tracker_doubt(tracker, gap_ns);
	list_ids("/proc", &pids);
	vec_for_each(pid, &pids)
		scan_line(tracker, *pid, gap_ns, true, 0);
	vec_free(&pids);
}

bool proc_read_commands(struct tracker *tracker)
{
	u32_vec *pids = tracker_unread_commands(tracker);
	char text[FIELDPROF_MAX_COMMAND_BYTES + 1];
	bool has_read = false;
	size_t kept = 0;

	vec_for_each(pid, pids) {
		struct lineage *lineage = tracker_living(tracker, *pid);
		const struct thread *thread = tracker_thread(tracker, *pid, *pid, U64_MAX - 1);
		size_t bytes;

		if (!lineage || !thread || lineage->command)
			continue;
		bytes = proc_command(*pid, text, sizeof(text));
		if (bytes)
			lineage_set_command(lineage, *pid, text, bytes);
		else if (thread->started_ns + LONGEST_EXEC_NS > clock_ns(CLOCK_MONOTONIC))
			pids->at[kept++] = *pid;
		has_read |= bytes > 0;
	}
	pids->len = kept;
	return has_read;
}
