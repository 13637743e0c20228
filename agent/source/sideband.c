// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/units.h"
#include "source/permission_advice.h"
#include "source/perf_set.h"
#include "source/sideband.h"

#define CPU_RING_BYTES (256 << 10)
/* Leaves the samples' rings room in what an ordinary user may lock. */
#define THREAD_RING_BYTES (128 << 10)

struct task_record {
	struct perf_event_header header;
	u32 pid, parent_pid, tid, parent_tid;
};

struct comm_record {
	struct perf_event_header header;
	u32 pid, tid;
	char name[];
};

struct mmap_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, len, offset;
	u32 major, minor;
	u64 inode, generation;
	u32 protection, flags;
	char path[];
};

#define MAX_RECORD_BYTES (sizeof(struct mmap_record) + PATH_MAX + 64)

struct sideband {
	struct perf_set set;
};

struct sideband *sideband_open(const struct cpuset *cpus, const struct scope *scope, bool is_prompt,
			       int epoll_fd, struct error *err)
{
	struct sideband *sideband = mem_new(struct sideband);
	struct perf_set *set = &sideband->set;
	int ret;

	set->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.mmap2 = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	set->is_prompt = is_prompt;
	set->epoll_fd = epoll_fd;
	set->ring_bytes = CPU_RING_BYTES;
	ret = perf_set_open(set, cpus, err);
	if (ret == -EACCES && scope->tids.len) {
		perf_set_copy_tids(set, &scope->tids);
		set->attr.inherit = 1;
		set->ring_bytes = THREAD_RING_BYTES;
		ret = perf_set_open(set, cpus, err);
	}
	if (!ret)
		return sideband;

	source_advise(err);
	error_prefix(err, "cannot follow processes");
	sideband_close(sideband);
	return NULL;
}

bool sideband_has_whole_cpus(const struct sideband *sideband)
{
	return !sideband->set.tids.len;
}

void sideband_close(struct sideband *sideband)
{
	if (!sideband)
		return;
	perf_set_free(&sideband->set);
	free(sideband);
}

/* The one field that sample_id_all adds ends every record. */
static u64 record_time(const struct perf_event_header *record)
{
	return *(const u64 *)((const u8 *)record + record->size - sizeof(u64));
}

static bool translate(const struct perf_event_header *record, struct sideband_record *news)
{
	const struct task_record *task = (const void *)record;
	const struct comm_record *comm = (const void *)record;
	const struct mmap_record *map = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*news = (struct sideband_record){
			.kind = record->type == PERF_RECORD_FORK ? NEWS_FORK : NEWS_EXIT,
			.pid = task->pid,
			.tid = task->tid,
			.parent_pid = task->parent_pid,
			.parent_tid = task->parent_tid,
		};
		break;
	case PERF_RECORD_COMM:
		*news = (struct sideband_record){
			.kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? NEWS_EXEC : NEWS_RENAME,
			.pid = comm->pid,
			.tid = comm->tid,
			.name = comm->name,
		};
		break;
	case PERF_RECORD_MMAP2:
		*news = (struct sideband_record){
			.kind = NEWS_MAP,
			.pid = map->pid,
			.tid = map->tid,
			.name = map->path,
			.start = map->start,
			.end = map->start + map->len,
			.offset = map->offset,
			.inode = map->inode,
			.device = makedev(map->major, map->minor),
			.is_data = map->protection & PROT_WRITE && map->flags & MAP_PRIVATE,
		};
		break;
	default:
		return false;
	}
	news->time_ns = record_time(record);
	/* Tasks outside our PID namespace all have the ID 0. */
	return news->pid && news->pid != U32_MAX;
}

static struct perf_ring *ring_with_oldest(struct sideband *sideband, u64 until_ns)
{
	struct perf_ring *oldest = NULL;

	vec_for_each(lane, &sideband->set.lanes) {
		const struct perf_event_header *record = perf_ring_peek(&lane->ring);

		if (record && record_time(record) <= until_ns) {
			until_ns = record_time(record);
			oldest = &lane->ring;
		}
	}
	return oldest;
}

/*
 * The kernel reports a loss only with the next record that fits, by when samples might have been
 * misnamed. So a ring too full for the largest record counts as having lost what came after.
 */
static u64 time_of_overflow(struct perf_ring *ring)
{
	u64 read_until = ring->tail, last_ns = 0;
	const struct perf_event_header *record;

	perf_ring_refresh(ring);
	if (!ring->control ||
	    ring->head - ring->released + MIN(MAX_RECORD_BYTES, ring->bytes / 2) < ring->bytes)
		return 0;
	for (ring->tail = ring->released; (record = perf_ring_peek(ring));) {
		last_ns = record_time(record);
		perf_ring_consume(ring, record);
	}
	ring->tail = read_until;
	return last_ns;
}

static u64 earlier(u64 a_ns, u64 b_ns)
{
	return a_ns && b_ns ? MIN(a_ns, b_ns) : a_ns | b_ns;
}

u64 sideband_drain(struct sideband *sideband, news_handler *handle, void *context)
{
	/* News from after this may lack its cause, written to a ring that we have passed. */
	u64 until_ns = clock_ns(CLOCK_MONOTONIC), gap_ns = 0;
	struct perf_ring *ring;

	vec_for_each(lane, &sideband->set.lanes)
		perf_ring_refresh(&lane->ring);
	while ((ring = ring_with_oldest(sideband, until_ns))) {
		const struct perf_event_header *record = perf_ring_peek(ring);
		struct sideband_record news;

		if (translate(record, &news))
			handle(context, &news);
		perf_ring_consume(ring, record);
	}

	vec_for_each(lane, &sideband->set.lanes) {
		gap_ns = earlier(gap_ns, time_of_overflow(&lane->ring));
		perf_ring_release(&lane->ring);
	}
	return gap_ns;
}

void sideband_renew_cpu(struct sideband *sideband, int cpu)
{
	struct error err;

	vec_for_each(lane, &sideband->set.lanes)
		if (lane->cpu == cpu && sideband_has_whole_cpus(sideband))
			perf_set_reopen(&sideband->set, lane, &err);
}
