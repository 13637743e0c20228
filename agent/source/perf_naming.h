/* SPDX-License-Identifier: GPL-2.0 */
/*
 * source/perf_naming.h: names the task and the files of perf_event_open's samples, as the module does
 * its own, by following every fork, exec and mapping.
 */
#ifndef SOURCE_PERF_NAMING_H
#define SOURCE_PERF_NAMING_H

#include "source/source.h"

#define PERF_NAMING_MAX_MAPPINGS 400
#define PERF_NAMING_MAX_BYTES                \
	(sizeof(struct fieldprof_mappings) + \
	 PERF_NAMING_MAX_MAPPINGS * sizeof(struct fieldprof_mapping))

/* A task runs on a little after it has been reaped. The kernel then gives this for its IDs. */
#define PERF_REAPED_ID U32_MAX

struct perf_naming;

/* Whose sample it is, and from when, as the kernel lays that out. */
struct perf_origin {
	u32 pid;
	u32 tid;
	u64 time_ns;
};

/* Whether the ID 0 means the idle task, and not any task outside our PID namespace as well. */
bool perf_pid_0_is_idle(void);

/* Borrows @config. It must come before the counters, so that no sample is older. */
struct perf_naming *perf_naming_open(const struct source_config *config, struct error *err);
/* Takes NULL. */
void perf_naming_close(struct perf_naming *naming);

/* Reads all news that any sample already in a ring can depend on. */
void perf_naming_follow(struct perf_naming *naming);
/* No sample from before @time_ns is left. */
void perf_naming_forget(struct perf_naming *naming, u64 time_ns);
/* As the source's operation. */
void perf_naming_renew_cpus(struct perf_naming *naming, const struct cpuset *cpus, u64 since_ns);
int perf_naming_open_file(struct perf_naming *naming, u32 id, char **path);

/* Whether it can pick the scope's processes and their descendants out of all that a CPU runs. */
bool perf_naming_can_filter(const struct perf_naming *naming);
bool perf_naming_is_in_scope(struct perf_naming *naming, const struct perf_origin *origin);

/* Whether the thread had begun its exit by then. It is known only with a config's switches. */
bool perf_naming_has_exited(struct perf_naming *naming, const struct perf_origin *origin);

struct fieldprof_task perf_naming_task(struct perf_naming *naming,
				       const struct perf_origin *origin);
/* Puts the sections that follow the task's at @out. Returns their bytes. */
size_t perf_naming_lineage(struct perf_naming *naming, const struct perf_origin *origin, void *out);
u64 perf_naming_frame(struct perf_naming *naming, const struct perf_origin *origin, u64 address);
/* For a stack that was interrupted at @pc. Returns the bytes that it has put at @out. */
size_t perf_naming_mappings(struct perf_naming *naming, const struct perf_origin *origin, u64 pc,
			    struct fieldprof_mappings *out);

#endif
