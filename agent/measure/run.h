/* SPDX-License-Identifier: GPL-2.0 */
/* measure/run.h: what is being measured, and for how long: the command, the signals, the clock. */
#ifndef MEASURE_RUN_H
#define MEASURE_RUN_H

#include "source/source.h"

struct target {
	bool whole_cpus; /* -a or -C */
	bool some_cpus;
	struct cpuset cpus; /* if @some_cpus */
	u32_vec pids;
	u32_vec tids;
	u64 duration_ns; /* 0 for no limit */
	char **command; /* NULL for none. With any of the above it only sets the time. */
};

struct run;

/*
 * Takes over SIGINT, SIGTERM and SIGHUP, and forks the command, which waits for run_start().
 * With @spare_stdout, the command's standard output goes to standard error.
 */
struct run *run_prepare(const struct target *target, bool spare_stdout, struct error *err);
/* Sources add their descriptors to it. */
int run_epoll_fd(const struct run *run);
/* Whether only the command is measured, so that no other process matters. */
bool run_is_of_command(const struct run *run);

/* Fills in a zeroed or earlier @scope with the CPUs, or with the threads as they are now. */
int run_scope(const struct run *run, const struct machine *machine, struct scope *scope,
	      struct error *err);
/* Opens the source for @config, whose scope is @scope, so that no thread is missed or doubled. */
struct source *run_attach(const struct run *run, const struct source_ops *ops,
			  const struct source_config *config, struct scope *scope,
			  struct warnings *warnings, struct error *err);

/* From now on this signal does not end the run or the program, but only wakes run_wait(). */
void run_heed(struct run *run, int number);
/* Whether a heeded signal has come since the last call. */
bool run_signalled(struct run *run, int number);

/* Starts the command and the clock. */
int run_start(struct run *run, struct error *err);
/* Sleeps until there is work, or until @until_ns on CLOCK_MONOTONIC. Returns false at the end. */
bool run_wait(struct run *run, u64 until_ns);
/* Ends a command that is still running, and frees @run. Returns the exit status to pass on. */
int run_finish(struct run *run, struct warnings *warnings);

#endif
