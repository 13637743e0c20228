/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_switch_reader.h: turns one CPU's switch events into records of scheduling. */
#ifndef SOURCE_PERF_SWITCH_READER_H
#define SOURCE_PERF_SWITCH_READER_H

#include "source/perf_naming.h"
#include "source/perf_ring.h"
#include "source/perf_stacks.h"
#include "source/perf_tracepoints.h"

/* What ends each of the kernel's records, and begins each of its samples. */
#define PERF_SWITCH_SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct perf_switch_record {
	struct fieldprof_sample sample;
	struct fieldprof_switch change;
	u8 sections[FIELDPROF_MAX_TASK_BYTES + PERF_STACKS_MAX_BYTES + PERF_NAMING_MAX_BYTES];
};

/* The owner fills in the first part. */
struct perf_switch_reader {
	const struct source_config *config;
	struct perf_naming *naming;
	int cpu;
	struct perf_ring *switches;
	struct perf_ring *stacks; /* may be NULL */
	const struct perf_tracepoints *tracepoints; /* whose samples are among the switches */
	bool sees_all; /* of the CPU's tasks, and not only those that are followed */
	bool tells_outsiders;

	bool is_fresh; /* nothing has happened since @running's time */
	bool is_occupied; /* by @running */
	struct perf_origin running; /* its time is that of the last change */
	enum fieldprof_thread_state next_state; /* of @running, if a tracepoint has told; or 0 */
	u64 last_ns; /* of the last record that was handed over */
	u64 lost; /* of the kernel's records, of which a switch has two */
};

/* Must follow enabling the events, at @time_ns. */
void perf_switch_reader_start(struct perf_switch_reader *reader, u64 time_ns);
/* Hands over the switches up to @until_ns. */
void perf_switch_reader_drain(struct perf_switch_reader *reader, u64 until_ns);
/*
 * Hands over a FIELDPROF_SWITCH_RUNNING, after a drain up to @time_ns. On a CPU that has yet to
 * switch, only a sample shows who runs: @sampled is one of that CPU's, or has no time.
 */
void perf_switch_reader_flush(struct perf_switch_reader *reader, u64 time_ns,
			      const struct perf_origin *sampled);

/* Starts a record of the task and the time of @origin. The caller may add stacks to it. */
void perf_switch_reader_begin(struct perf_switch_reader *reader, struct perf_switch_record *record,
			      enum fieldprof_switch_kind kind, const struct perf_origin *origin);
/* @stack is the record's user stack, or NULL. */
void perf_switch_reader_send(struct perf_switch_reader *reader, struct perf_switch_record *record,
			     const struct perf_origin *origin, const struct fieldprof_stack *stack);

static inline void *perf_switch_record_end(struct perf_switch_record *record)
{
	return (u8 *)record + record->sample.size;
}

#endif
