/* SPDX-License-Identifier: GPL-2.0 */
/* source/source.h: samples and counts, from the module or from perf_event_open. */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "event/event.h"
#include "fieldprof_netlink.h"
#include "fieldprof_record.h"
#include "source/totals.h"

/* What to count: whole CPUs or, if there are any threads, those. */
struct scope {
	struct cpuset cpus;
	u32_vec tids;
	bool inherit; /* also the threads and children that they start */
	bool on_exec; /* from their next exec */
};

enum switch_detail {
	SWITCHES_NONE,
	SWITCHES_TIMED,
	SWITCHES_WITH_STACKS,
};

enum thread_detail {
	THREAD_STATE,
	THREAD_STACKS_WARILY, /* a lock of its process may be held for good */
	THREAD_STACKS,
};

struct source_config {
	const event_vec *events;
	const struct scope *scope;
	int epoll_fd; /* is made readable when drain() has work */

	/* Takes whole records that are 8-byte aligned. It must check their sizes and events. */
	void (*take_samples)(void *context, int cpu, const void *records, size_t len);
	/*
	 * Takes the periods that tasks have counted without getting a sample, from a source that has
	 * to give each task a counter of its own. It is called during a flush, and may be NULL.
	 */
	void (*take_unsampled)(void *context, int cpu, u32 event, u32 period, u64 nr_periods);
	/* Is called in a flush that takes several rounds, and may give commands. May be NULL. */
	void (*between_batches)(void *context);
	void *context;
	/* Unless this is 0, it is to hold out at about this rate for a minute of not being read. */
	u32 lasting_hz;
	bool stacks;
	bool prompt; /* in smaller batches, which show a flood sooner */
	bool times; /* of samples in user code too */
	bool feeds_box; /* the module's black box, if there is one */
	bool args; /* samples name their processes' command lines */
	/*
	 * Adds records with a struct fieldprof_switch, and totals for their event: those say how many
	 * were lost, and count nothing else.
	 */
	enum switch_detail switches;
	/* Unless this is NULL, samples have to name their tasks and files, whichever of these they ran on. */
	const struct cpuset *all_cpus;
	struct warnings *notes; /* for what keeps them from it */
};

/* For take_samples(): moves past the next sample, and returns it; or NULL unless it is whole. */
const struct fieldprof_sample *source_next_sample(const void **records, size_t *len);

struct source {
	const struct source_ops *ops;
	u64 started_ns; /* CLOCK_MONOTONIC; 0 if the source cannot tell */
	bool counts_by_samples; /* some totals are no finer than a period */
	/* What its records of scheduling tell, as of the first flush. */
	bool tells_delays;
	bool tells_wakers;
	bool tells_outsiders; /* the switches of tasks that are not followed */
};

struct source_ops {
	const char *name;

	/* Starts counting. The config is copied, and its events are borrowed. */
	struct source *(*open)(const struct source_config *config, struct error *err);
	void (*close)(struct source *source);
	/* Hands over the samples that are waiting. */
	int (*drain)(struct source *source, struct error *err);
	/* Hands over every sample taken before *@time_ns, and gives the sums since the start. */
	int (*flush)(struct source *source, total_vec *totals, u64 *time_ns, struct error *err);
	/* Returns false if the period has to stay as it is. */
	bool (*set_period)(struct source *source, u32 event, u32 period);
	/*
	 * Opens a file that a sample has named, and gives its path, to free(). Returns a descriptor;
	 * -ENOENT if there is only the path; or -EAGAIN or -ESTALE, as FIELDPROF_CMD_OPEN does.
	 */
	int (*open_file)(struct source *source, u32 id, char **path);
	/*
	 * Offers an unwind table, or NULL if there will be none. Fails as FIELDPROF_CMD_TABLE does. NULL
	 * if the source walks no stacks.
	 */
	int (*take_table)(struct source *source, u32 file, u32 part,
			  const struct fieldprof_table *table);
	/* As FIELDPROF_CMD_EXPECT. Returns false if it is refused. May be NULL. */
	bool (*expect_file)(struct source *source, int fd, u32 *id, bool *has_tables);
	/*
	 * Counts again on @cpus, which have come online since @since_ns. NULL if that happens by itself.
	 */
	void (*renew_cpus)(struct source *source, const struct cpuset *cpus, u64 since_ns);
	/*
	 * Hands over a FIELDPROF_SWITCH_FOUND for each of @tids that is off its CPU, with as much of its
	 * stack as can be had. It neither stops nor wakes any. May be NULL.
	 */
	int (*find_threads)(struct source *source, const u32_vec *tids, struct error *err);
	/*
	 * Gives one such record, to free(), instead of handing it over. Fails with -ESRCH if there is
	 * no such thread, and with -EBUSY if it has a CPU, or may have.
	 */
	int (*describe_thread)(struct source *source, u32 tid, enum thread_detail detail,
			       struct fieldprof_sample **record);
	/* Ends the counting. A last flush may follow. */
	int (*stop)(struct source *source, struct error *err);
};

extern const struct source_ops kmod_source, perf_source;

/*
 * Takes over the samples that the module has kept since the boot: see FIELDPROF_CMD_TAKE_BOOT.
 * @config's one event stands for cpu-clock. Each flush goes a step further. Fails with -ENODATA if
 * there are none, and so does a flush where they end.
 */
struct source *kmod_take_boot(const struct source_config *config, u32 *period, struct error *err);
/* Whether the module is loaded, and this process may use it. */
int kmod_check(struct error *err);
/* Whether the module counts the event with its own e500 driver, which perf_event_open cannot use. */
bool kmod_drives(const struct event *event);
bool kmod_drives_any(const event_vec *events);
/* For such an event, whether the core has it. If this user may not ask, the answer is yes. */
bool kmod_can_count(const struct event *event);

/* Asks the kernel, without counting anything. If this user may not ask, the answer is yes. */
bool source_can_count(const struct event *event);
/* Whether perf_event_open lets this user count in the kernel too. */
bool perf_may_count_kernel(void);

static inline enum fieldprof_trigger event_trigger(const struct event *event)
{
	return fieldprof_trigger(event->type, event->config[0]);
}

/* Holds events to the limits that both sources share. */
int source_check_events(const event_vec *events, struct error *err);
/* A bit for the index of each event that @leader leads, itself included. */
u32 source_group(const event_vec *events, const struct event *leader);
/* The CPUs on which @event is counted, unless it follows threads. Returns false if it does. */
bool source_event_cpus(const struct scope *scope, const struct event *event, struct cpuset *cpus);

#endif
