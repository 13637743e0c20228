// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>

#include "base/id_table.h"
#include "base/units.h"
#include "source/perf_naming.h"
#include "source/sideband.h"
#include "track/images.h"
#include "track/proc.h"

#define INITIAL_PID_NS_INODE 0xeffffffcU
#define LONGEST_EXIT_NS (10 * NS_PER_S)

_Static_assert(COMM_BYTES == FIELDPROF_COMM_BYTES, "names are copied whole");

/* The span in which an ID stands for a thread that has begun its exit. */
struct exit {
	u32 tid;
	u64 since_ns;
	u64 until_ns;
};

struct perf_naming {
	struct warnings *notes;
	struct sideband *sideband;
	struct tracker *tracker;
	struct images images;
	u32 command_pid; /* until its exec */
	bool args;
	bool keeps_exits;
	struct id_table exits;
};

bool perf_pid_0_is_idle(void)
{
	struct stat ns;

	return stat("/proc/self/ns/pid", &ns) || ns.st_ino == INITIAL_PID_NS_INODE;
}

struct perf_naming *perf_naming_open(const struct source_config *config, struct error *err)
{
	struct perf_naming *naming = mem_new(struct perf_naming);

	naming->notes = config->notes;
	naming->tracker = tracker_new();
	naming->args = config->args;
	if (naming->args)
		tracker_unread_commands(naming->tracker);
	naming->keeps_exits = config->switches;
	id_table_init(&naming->exits, sizeof(u32), sizeof(struct exit));
	images_init(&naming->images, FIELDPROF_FIRST_FILE);
	/* In this order, so that whatever changes is either in the scan or in the news. */
	naming->sideband =
		sideband_open(config->all_cpus, config->scope, config->args, config->epoll_fd, err);
	if (!naming->sideband) {
		perf_naming_close(naming);
		return NULL;
	}
	if (config->scope->on_exec) {
		naming->command_pid = config->scope->tids.at[0];
		/* Switches name every task that has had a CPU. */
		if (config->switches && perf_naming_can_filter(naming))
			proc_scan(naming->tracker, 0);
		else
			proc_scan_lineage(naming->tracker, naming->command_pid);
		return naming;
	}
	proc_scan(naming->tracker, 0);
	vec_for_each(tid, &config->scope->tids)
		if (tracker_knows(naming->tracker, *tid))
			tracker_follow(naming->tracker, 0, *tid);
	return naming;
}

void perf_naming_close(struct perf_naming *naming)
{
	if (!naming)
		return;
	sideband_close(naming->sideband);
	id_table_free(&naming->exits);
	images_free(&naming->images);
	tracker_free(naming->tracker);
	free(naming);
}

static void follow_command(struct perf_naming *naming, u64 time_ns)
{
	if (naming->command_pid)
		tracker_follow(naming->tracker, time_ns, naming->command_pid);
	naming->command_pid = 0;
}

static struct exit *find_exit(const struct perf_naming *naming, u32 tid)
{
	u32 number = id_table_find(&naming->exits, &tid);

	return number == ID_TABLE_ABSENT ? NULL : id_table_at(&naming->exits, number);
}

/* An ID lives again after a fork, and after the exec of a set-ID program, which begins as an exit. */
static void follow_exits(struct perf_naming *naming, const struct sideband_record *news)
{
	struct exit *exit = find_exit(naming, news->tid);

	if (news->kind == NEWS_EXIT)
		*(struct exit *)id_table_entry(&naming->exits, &news->tid) =
			(struct exit){ news->tid, news->time_ns, U64_MAX };
	else if (exit)
		exit->until_ns = MIN(exit->until_ns, news->time_ns);
}

static void forget_exits(struct perf_naming *naming, u64 time_ns)
{
	struct id_table old = naming->exits;

	id_table_init(&naming->exits, sizeof(u32), sizeof(struct exit));
	for (u32 i = 0; i < old.len; i++) {
		const struct exit *exit = id_table_at(&old, i);

		if (exit->since_ns + LONGEST_EXIT_NS > time_ns)
			*(struct exit *)id_table_entry(&naming->exits, exit) = *exit;
	}
	id_table_free(&old);
}

bool perf_naming_has_exited(struct perf_naming *naming, const struct perf_origin *origin)
{
	const struct exit *exit = find_exit(naming, origin->tid);

	return origin->tid == PERF_REAPED_ID ||
	       (exit && exit->since_ns <= origin->time_ns && origin->time_ns < exit->until_ns);
}

static void take_news(void *context, const struct sideband_record *news)
{
	struct perf_naming *naming = context;
	struct tracker *tracker = naming->tracker;

	if (naming->keeps_exits)
		follow_exits(naming, news);
	switch (news->kind) {
	case NEWS_FORK:
		tracker_fork(tracker, news->time_ns, news->pid, news->tid, news->parent_pid,
			     news->parent_tid);
		break;
	case NEWS_EXEC:
		tracker_exec(tracker, news->time_ns, news->pid, news->name);
		if (news->pid == naming->command_pid)
			follow_command(naming, news->time_ns);
		break;
	case NEWS_RENAME:
		tracker_rename(tracker, news->time_ns, news->pid, news->tid, news->name);
		break;
	case NEWS_MAP:
		tracker_revive(tracker, news->tid);
		tracker_map(tracker, news->pid,
			    &(struct mapping){ .start = news->start,
					       .end = news->end,
					       .offset = news->offset,
					       .inode = news->inode,
					       .device = news->device,
					       .is_data = news->is_data,
					       .since_ns = news->time_ns,
					       .path = news->name });
		break;
	case NEWS_EXIT:
		tracker_exit(tracker, news->time_ns, news->tid);
		break;
	}
}

static void follow_news(struct perf_naming *naming)
{
	u64 gap_ns = sideband_drain(naming->sideband, take_news, naming);

	if (!gap_ns)
		return;
	warn(naming->notes,
	     "the kernel's records of new processes overflowed, so some short-lived ones are "
	     "missing or [unknown]");
	follow_command(naming, gap_ns);
	id_table_clear(&naming->exits);
	proc_scan(naming->tracker, gap_ns);
}

void perf_naming_follow(struct perf_naming *naming)
{
	follow_news(naming);
	if (naming->args && proc_read_commands(naming->tracker))
		follow_news(naming);
}

void perf_naming_forget(struct perf_naming *naming, u64 time_ns)
{
	tracker_forget(naming->tracker, time_ns);
	if (naming->keeps_exits)
		forget_exits(naming, time_ns);
}

void perf_naming_renew_cpus(struct perf_naming *naming, const struct cpuset *cpus, u64 since_ns)
{
	perf_naming_follow(naming);
	for_each_cpu(cpu, cpus)
		sideband_renew_cpu(naming->sideband, cpu);
	warn(naming->notes,
	     "a CPU came online, so some short-lived processes may be missing or [unknown]");
	proc_scan(naming->tracker, since_ns);
}

int perf_naming_open_file(struct perf_naming *naming, u32 id, char **path)
{
	return images_open(&naming->images, id, path);
}

bool perf_naming_can_filter(const struct perf_naming *naming)
{
	return sideband_has_whole_cpus(naming->sideband);
}

bool perf_naming_is_in_scope(struct perf_naming *naming, const struct perf_origin *origin)
{
	return tracker_follows(naming->tracker, origin->pid, origin->time_ns);
}

static struct fieldprof_task living_task(struct perf_naming *naming,
					 const struct perf_origin *origin)
{
	const struct thread *thread =
		tracker_thread(naming->tracker, origin->pid, origin->tid, origin->time_ns);
	struct fieldprof_task task = {
		.section = { FIELDPROF_SECTION_TASK, sizeof(task) },
		.pid = origin->pid,
		.tid = origin->tid,
	};

	if (thread) {
		task.started_ns = thread->started_ns;
		memcpy(task.comm, thread->comm, sizeof(task.comm));
		memcpy(task.process, thread->process, sizeof(task.process));
	}
	return task;
}

struct fieldprof_task perf_naming_task(struct perf_naming *naming, const struct perf_origin *origin)
{
	static const char exited[FIELDPROF_COMM_BYTES] = "[exited]";
	u32 pid = origin->pid == PERF_REAPED_ID ? 0 : origin->pid;
	struct fieldprof_task task;

	if (origin->tid != PERF_REAPED_ID)
		return living_task(naming, origin);
	task = living_task(naming, &(struct perf_origin){ pid, pid, origin->time_ns });
	task.tid = 0;
	memcpy(task.comm, exited, sizeof(exited));
	if (!pid)
		memcpy(task.process, exited, sizeof(exited));
	return task;
}

size_t perf_naming_lineage(struct perf_naming *naming, const struct perf_origin *origin, void *out)
{
	const struct thread *thread = tracker_thread(
		naming->tracker, origin->pid,
		origin->tid == PERF_REAPED_ID ? origin->pid : origin->tid, origin->time_ns);

	return thread ? lineage_write(thread->lineage, naming->args, out) : 0;
}

/* The frame of the mapping's first byte. */
static u64 first_frame(struct perf_naming *naming, u32 pid, struct mapping *mapping)
{
	u32 number;

	/* A 64-bit process has it beside its stack, far above 4 GiB. */
	if (!mapping->inode && !strcmp(mapping->path, "[vdso]"))
		return fieldprof_frame(mapping->start > U32_MAX ? FIELDPROF_FILE_VDSO_64 :
								  FIELDPROF_FILE_VDSO_32,
				       0);
	if (!mapping->inode && !strcmp(mapping->path, "[vectors]"))
		return mapping->start;
	number = images_number(&naming->images, pid, mapping);
	if (number == IMAGE_GENERATED)
		return FIELDPROF_FRAME_GENERATED | mapping->start;
	if (!mapping->inode)
		return fieldprof_frame(number, 0);
	if (mapping->offset + (mapping->end - mapping->start) > U32_MAX)
		return mapping->start;
	return fieldprof_frame(number, mapping->offset);
}

u64 perf_naming_frame(struct perf_naming *naming, const struct perf_origin *origin, u64 address)
{
	struct mapping *mapping =
		tracker_mapping(naming->tracker, origin->pid, address, origin->time_ns);

	return mapping ? first_frame(naming, origin->pid, mapping) + (address - mapping->start) :
			 address & FIELDPROF_FRAME_ADDRESS;
}

size_t perf_naming_mappings(struct perf_naming *naming, const struct perf_origin *origin, u64 pc,
			    struct fieldprof_mappings *out)
{
	struct mapping *all[PERF_NAMING_MAX_MAPPINGS];
	struct mapping *innermost =
		tracker_mapping(naming->tracker, origin->pid, pc, origin->time_ns);
	bool is_complete;
	size_t count = tracker_mappings(naming->tracker, origin->pid, origin->time_ns, all,
					ARRAY_SIZE(all) - 1, &is_complete);

	if (!is_complete && innermost)
		all[count++] = innermost;
	*out = (struct fieldprof_mappings){
		{ FIELDPROF_SECTION_MAPPINGS, sizeof(*out) + count * sizeof(*out->at) }, is_complete
	};
	for (size_t i = 0; i < count; i++)
		out->at[i] = (struct fieldprof_mapping){ all[i]->start,
							 first_frame(naming, origin->pid, all[i]),
							 all[i]->end - all[i]->start };
	return out->section.bytes;
}
