// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "base/vec.h"
#include "fieldprof_table.h"
#include "track/tracker.h"

#ifdef __powerpc__
#define HAS_BSS_PLTS true
#else
#define HAS_BSS_PLTS false
#endif

#define BUCKETS 1024
/* A thread goes on running in the kernel after the news of its exit. */
#define EXIT_GRACE_NS (2 * NS_PER_S)

/* What one ID stood for, from some time on. In a bucket the newest comes first. */
struct version {
	struct version *next;
	u32 id;
	u64 since_ns;
	u64 ended_ns;
	u64 doubted_ns;
};

struct thread_version {
	struct version version;
	u32 pid;
	struct thread thread;
};

/* Shared between a parent and the children that it forks. */
struct shared_mapping {
	struct mapping mapping;
	unsigned int users;
	unsigned int bytes;
	char path[];
};

struct address_space {
	struct version version;
	VEC(struct shared_mapping *) mappings; /* the oldest first */
	size_t bytes; /* of those */
	size_t nr_pruned; /* mappings that have been checked for hiding older ones */
	bool threaded;
	bool in_use;
	bool is_followed;
};

struct tracker {
	struct version *threads[BUCKETS];
	struct version *spaces[BUCKETS];
	size_t size;
	bool wants_commands;
	u32_vec unread;
};

#define for_each_version(version, buckets)                     \
	for (size_t bucket_ = 0; bucket_ < BUCKETS; bucket_++) \
		for (struct version *version = (buckets)[bucket_]; version; version = version->next)

/* The version comes first in both, so NULL stays NULL. */
static struct thread_version *as_thread(struct version *version)
{
	return (struct thread_version *)version;
}

static struct address_space *as_space(struct version *version)
{
	return (struct address_space *)version;
}

static struct version *find_last_known(struct version **buckets, u32 id, u64 time_ns)
{
	for (struct version *version = buckets[id % BUCKETS]; version; version = version->next)
		if (version->id == id && version->since_ns <= time_ns)
			return version;
	return NULL;
}

static struct version *find(struct version **buckets, u32 id, u64 time_ns)
{
	struct version *version = find_last_known(buckets, id, time_ns);

	return version && version->doubted_ns > time_ns ? version : NULL;
}

static struct version *newest(struct version **buckets, u32 id)
{
	return find(buckets, id, U64_MAX - 1);
}

static void end_version(struct version *version, u64 time_ns)
{
	if (version)
		version->ended_ns = MIN(version->ended_ns, MAX(time_ns, version->since_ns));
}

static void push(struct tracker *tracker, struct version **buckets, struct version *version, u32 id,
		 u64 time_ns)
{
	end_version(newest(buckets, id), time_ns);
	*version = (struct version){ buckets[id % BUCKETS], id, time_ns, U64_MAX, U64_MAX };
	buckets[id % BUCKETS] = version;
	tracker->size++;
}

static struct lineage *lineage_of(struct version *version)
{
	return version ? as_thread(version)->thread.lineage : NULL;
}

/* A process that has not called exec counts as its parent, while it has the same name. */
static struct lineage *inherit(struct lineage *base, u32 pid, u64 time_ns, const char *comm)
{
	if (base && !strncmp(base->at->name, comm, COMM_BYTES - 1))
		return lineage_get(base);
	return lineage_new(base, pid, time_ns, comm, false);
}

/* Takes @lineage over. */
static void add_thread(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid, const char *comm,
		       const char *process, struct lineage *lineage)
{
	struct thread_version *added = mem_new(struct thread_version);
	struct address_space *space = as_space(newest(tracker->spaces, pid));

	process = pid == tid ? comm : process;
	added->pid = pid;
	added->thread.started_ns = space ? space->version.since_ns : 0;
	added->thread.lineage = lineage;
	memcpy(added->thread.comm, comm, strnlen(comm, COMM_BYTES - 1));
	memcpy(added->thread.process, process, strnlen(process, COMM_BYTES - 1));
	if (tracker->wants_commands && pid == tid) {
		lineage_doubt_command(lineage_of(newest(tracker->threads, pid)), pid, time_ns);
		vec_push(&tracker->unread, pid);
	}
	push(tracker, tracker->threads, &added->version, tid, time_ns);
	if (space && pid != tid)
		space->threaded = true;
}

u32_vec *tracker_unread_commands(struct tracker *tracker)
{
	tracker->wants_commands = true;
	return &tracker->unread;
}

struct lineage *tracker_living(struct tracker *tracker, u32 pid)
{
	struct version *thread = newest(tracker->threads, pid);

	return thread && thread->ended_ns == U64_MAX ? lineage_of(thread) : NULL;
}

bool tracker_knows(struct tracker *tracker, u32 pid)
{
	return find_last_known(tracker->spaces, pid, U64_MAX);
}

bool tracker_follows(struct tracker *tracker, u32 pid, u64 time_ns)
{
	const struct address_space *space =
		as_space(find_last_known(tracker->spaces, pid, time_ns));

	return space && space->is_followed;
}

/* It succeeds the space of @origin_pid, by a fork or an exec. */
static struct address_space *add_space(struct tracker *tracker, u64 time_ns, u32 pid,
				       u32 origin_pid)
{
	struct address_space *space = mem_new(struct address_space);

	space->is_followed = tracker_follows(tracker, origin_pid, U64_MAX);
	push(tracker, tracker->spaces, &space->version, pid, time_ns);
	return space;
}

void tracker_follow(struct tracker *tracker, u64 time_ns, u32 pid)
{
	struct address_space *space = as_space(newest(tracker->spaces, pid));

	(space ?: add_space(tracker, time_ns, pid, pid))->is_followed = true;
}

void tracker_fork(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid, u32 parent_pid,
		  u32 parent_tid)
{
	const struct thread_version *parent = as_thread(newest(tracker->threads, parent_tid));
	struct lineage *base = parent ? parent->thread.lineage : NULL;
	const char *comm = parent ? parent->thread.comm : "";

	if (pid != parent_pid) {
		const struct address_space *inherited =
			as_space(newest(tracker->spaces, parent_pid));
		struct address_space *space = add_space(tracker, time_ns, pid, parent_pid);

		for (size_t i = 0; inherited && i < inherited->mappings.len; i++) {
			inherited->mappings.at[i]->users++;
			vec_push(&space->mappings, inherited->mappings.at[i]);
			space->bytes += inherited->mappings.at[i]->bytes;
		}
	}
	add_thread(tracker, time_ns, pid, tid, comm, parent ? parent->thread.process : "",
		   pid == tid && base ? inherit(base, pid, time_ns, comm) : lineage_get(base));
}

static void start_program(struct tracker *tracker, u64 time_ns, u32 pid, const char *comm,
			  struct lineage *lineage)
{
	const struct address_space *old = as_space(newest(tracker->spaces, pid));

	/* A thread that execs takes its process's ID, and its own goes without an exit. */
	if (old && old->threaded)
		for_each_version(version, tracker->threads)
			if (as_thread(version)->pid == pid)
				end_version(version, time_ns);
	add_space(tracker, time_ns, pid, pid);
	add_thread(tracker, time_ns, pid, pid, comm, comm, lineage);
}

void tracker_exec(struct tracker *tracker, u64 time_ns, u32 pid, const char *comm)
{
	const struct lineage *base = lineage_of(newest(tracker->threads, pid));

	start_program(tracker, time_ns, pid, comm, lineage_new(base, pid, time_ns, comm, false));
}

void tracker_add_running(struct tracker *tracker, u64 time_ns, u32 pid, const char *comm,
			 u32 parent_pid, bool has_called_exec)
{
	struct lineage *base = lineage_of(newest(tracker->threads, parent_pid));

	start_program(tracker, time_ns, pid, comm,
		      base && !has_called_exec ?
			      inherit(base, pid, time_ns, comm) :
			      lineage_new(base, pid, time_ns, comm, !parent_pid));
}

void tracker_rename(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid, const char *comm)
{
	const struct thread_version *kin =
		as_thread(newest(tracker->threads, pid) ?: newest(tracker->threads, tid));
	struct lineage *base = kin ? kin->thread.lineage : NULL;

	add_thread(tracker, time_ns, pid, tid, comm, kin ? kin->thread.process : "",
		   pid == tid ? inherit(base, pid, time_ns, comm) : lineage_get(base));
}

static bool overlap(const struct mapping *a, const struct mapping *b)
{
	return a->start < b->end && b->start < a->end;
}

static void put_mapping(struct address_space *space, struct shared_mapping *shared)
{
	space->bytes -= shared->bytes;
	if (!--shared->users)
		free(shared);
}

/* The index after the mappings from @first on that take @bytes. */
static size_t skip_bytes(const struct address_space *space, size_t first, size_t bytes)
{
	for (size_t sum = 0; sum < bytes && first < space->mappings.len; first++)
		sum += space->mappings.at[first]->bytes;
	return first;
}

/*
 * The kernel tells of no munmap(), so a process may gain mappings for ever. Its first ones are its
 * libraries, and stay. The next go, and with them any that they hid, which must not show again.
 */
static void shed_mappings(struct address_space *space)
{
	struct shared_mapping **all = space->mappings.at;
	size_t first = skip_bytes(space, 0, TRACKER_MAX_SPACE_BYTES / 16);
	size_t end = skip_bytes(space, first, TRACKER_MAX_SPACE_BYTES / 4);

	/* From the newest, since one that goes for being hidden may have hidden others. */
	for (size_t i = first; i--;) {
		bool hidden = false;

		for (size_t k = first; k < end && !hidden; k++)
			hidden = overlap(&all[i]->mapping, &all[k]->mapping);
		if (hidden) {
			struct shared_mapping *gone = all[i];

			memmove(&all[i], &all[i + 1],
				(--first - i) * sizeof(struct shared_mapping *));
			all[first] = gone;
		}
	}
	for (size_t i = first; i < end; i++)
		put_mapping(space, all[i]);
	memmove(&all[first], &all[end],
		(space->mappings.len - end) * sizeof(struct shared_mapping *));
	space->mappings.len -= end - first;
	space->nr_pruned = MIN(space->nr_pruned, MAX(space->nr_pruned, end) - (end - first));
}

static void add_mapping(struct tracker *tracker, u32 pid, const struct mapping *mapping)
{
	struct address_space *space = as_space(newest(tracker->spaces, pid));
	size_t path_bytes = strlen(mapping->path) + 1;
	struct shared_mapping *shared = mem_zalloc(1, sizeof(*shared) + path_bytes);

	shared->mapping = *mapping;
	shared->mapping.path = memcpy(shared->path, mapping->path, path_bytes);
	shared->users = 1;
	shared->bytes = sizeof(*shared) + path_bytes;
	if (!space)
		space = add_space(tracker, mapping->since_ns, pid, pid);
	if (space->bytes > TRACKER_MAX_SPACE_BYTES)
		shed_mappings(space);
	vec_push(&space->mappings, shared);
	space->bytes += shared->bytes;
}

void tracker_map(struct tracker *tracker, u32 pid, const struct mapping *mapping)
{
	const struct mapping *data;
	struct mapping plt;

	add_mapping(tracker, pid, mapping);
	if (!HAS_BSS_PLTS || mapping->inode)
		return;
	data = tracker_mapping(tracker, pid, mapping->start - 1, mapping->since_ns);
	if (!data || !data->inode || !data->is_data)
		return;
	plt = *data;
	plt.start = mapping->start;
	plt.end = MIN(mapping->end, plt.start + FIELDPROF_BSS_PLT_BYTES);
	plt.offset += plt.start - data->start;
	plt.since_ns = mapping->since_ns;
	plt.is_data = false;
	add_mapping(tracker, pid, &plt);
}

void tracker_exit(struct tracker *tracker, u64 time_ns, u32 tid)
{
	struct version *thread = newest(tracker->threads, tid);

	lineage_doubt_command(lineage_of(thread), tid, time_ns);
	end_version(thread, time_ns);
}

void tracker_revive(struct tracker *tracker, u32 tid)
{
	struct version *thread = newest(tracker->threads, tid);

	if (thread)
		thread->ended_ns = U64_MAX;
}

static void doubt_all(struct version **buckets, u64 time_ns)
{
	for_each_version(version, buckets) {
		version->doubted_ns = MIN(version->doubted_ns, time_ns);
		end_version(version, time_ns);
	}
}

void tracker_doubt(struct tracker *tracker, u64 time_ns)
{
	for_each_version(version, tracker->threads)
		lineage_doubt_command(lineage_of(version), 0, time_ns);
	doubt_all(tracker->threads, time_ns);
	doubt_all(tracker->spaces, time_ns);
}

const struct thread *tracker_thread(struct tracker *tracker, u32 pid, u32 tid, u64 time_ns)
{
	const struct thread_version *found = as_thread(find(tracker->threads, tid, time_ns));

	return found && found->pid == pid ? &found->thread : NULL;
}

struct mapping *tracker_mapping(struct tracker *tracker, u32 pid, u64 address, u64 time_ns)
{
	const struct address_space *space = as_space(find(tracker->spaces, pid, time_ns));

	for (size_t i = space ? space->mappings.len : 0; i--;) {
		struct mapping *mapping = &space->mappings.at[i]->mapping;

		if (address >= mapping->start && address < mapping->end &&
		    mapping->since_ns <= time_ns)
			return mapping;
	}
	return NULL;
}

static bool is_overlapped(const struct address_space *space, size_t index, u64 time_ns)
{
	for (size_t i = index + 1; i < space->mappings.len; i++)
		if (space->mappings.at[i]->mapping.since_ns <= time_ns &&
		    overlap(&space->mappings.at[i]->mapping, &space->mappings.at[index]->mapping))
			return true;
	return false;
}

size_t tracker_mappings(struct tracker *tracker, u32 pid, u64 time_ns, struct mapping **list,
			size_t room, bool *is_complete)
{
	const struct address_space *space = as_space(find(tracker->spaces, pid, time_ns));
	size_t count = 0;

	*is_complete = !space || space->mappings.len <= room;
	for (size_t i = space ? space->mappings.len : 0; i-- && count < room;) {
		struct mapping *mapping = &space->mappings.at[i]->mapping;

		if (mapping->since_ns <= time_ns &&
		    (*is_complete || (mapping->inode && !is_overlapped(space, i, time_ns))))
			list[count++] = mapping;
	}
	return count;
}

static void free_space(struct version *version)
{
	vec_for_each(shared, &as_space(version)->mappings)
		put_mapping(as_space(version), *shared);
	vec_free(&as_space(version)->mappings);
	free(version);
}

/* A program that loads and unloads a library, again and again, maps the same place each time. */
static void prune_mappings(struct address_space *space, u64 time_ns)
{
	struct shared_mapping **all = space->mappings.at;

	while (space->nr_pruned < space->mappings.len &&
	       all[space->nr_pruned]->mapping.since_ns < time_ns) {
		const struct mapping *cover = &all[space->nr_pruned]->mapping;
		size_t kept = 0, older = space->nr_pruned;

		for (size_t i = 0; i < space->mappings.len; i++) {
			if (i < older && all[i]->mapping.start >= cover->start &&
			    all[i]->mapping.end <= cover->end) {
				put_mapping(space, all[i]);
				space->nr_pruned--;
			} else {
				all[kept++] = all[i];
			}
		}
		space->mappings.len = kept;
		space->nr_pruned++;
	}
}

static bool forget_thread(struct tracker *tracker, struct version *version, u64 time_ns)
{
	struct address_space *space;

	if (time_ns > EXIT_GRACE_NS && version->ended_ns <= time_ns - EXIT_GRACE_NS) {
		lineage_put(lineage_of(version));
		free(version);
		return true;
	}
	space = as_space(newest(tracker->spaces, as_thread(version)->pid));
	if (space)
		space->in_use = true;
	return false;
}

static bool forget_space(struct tracker *tracker, struct version *version, u64 time_ns)
{
	struct address_space *space = as_space(version);
	bool abandoned = !space->in_use && version->ended_ns == U64_MAX;

	if ((abandoned ? version->since_ns : version->ended_ns) < time_ns) {
		free_space(version);
		return true;
	}
	space->in_use = false;
	prune_mappings(space, time_ns);
	return false;
}

/* Unlinks each version that @forget frees. */
static void sweep(struct tracker *tracker, struct version **buckets, u64 time_ns,
		  bool (*forget)(struct tracker *, struct version *, u64))
{
	for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
		for (struct version **link = &buckets[bucket]; *link;) {
			struct version *next = (*link)->next;

			if (forget(tracker, *link, time_ns)) {
				*link = next;
				tracker->size--;
			} else {
				link = &(*link)->next;
			}
		}
	}
}

void tracker_forget(struct tracker *tracker, u64 time_ns)
{
	sweep(tracker, tracker->threads, time_ns, forget_thread);
	sweep(tracker, tracker->spaces, time_ns, forget_space);
}

struct tracker *tracker_new(void)
{
	return mem_new(struct tracker);
}

void tracker_free(struct tracker *tracker)
{
	tracker_doubt(tracker, 0);
	tracker_forget(tracker, U64_MAX);
	vec_free(&tracker->unread);
	free(tracker);
}

size_t tracker_size(const struct tracker *tracker)
{
	return tracker->size;
}
