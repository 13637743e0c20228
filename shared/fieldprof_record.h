/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records that fieldprof.ko sends. They are in the machine's byte order, and the same for
 * either word size, so that a 32-bit agent can run on a 64-bit kernel.
 */
#ifndef FIELDPROF_RECORD_H
#define FIELDPROF_RECORD_H

#include <linux/types.h>

/* What the CPU was doing. Recordings store these values. */
enum fieldprof_context {
	FIELDPROF_CONTEXT_USER,
	FIELDPROF_CONTEXT_KERNEL,
	FIELDPROF_CONTEXT_SOFTIRQ,
	FIELDPROF_CONTEXT_HARDIRQ,
	FIELDPROF_CONTEXT_IDLE,
};

struct fieldprof_sample {
	__u16 size; /* a multiple of 8, with the sections that follow these fields */
	__u8 event;
	__u8 context;
	__u32 period; /* of the interval that this sample ends, without jitter */
	__u32 pid; /* in the owner's PID namespace; 0 for a task outside it */
	__u32 tid;
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u64 ip;
};

enum fieldprof_section_kind {
	FIELDPROF_SECTION_COUNTS = 1,
};

/* Begins each optional part of a sample. A reader skips the kinds that it does not know. */
struct fieldprof_section {
	__u16 kind;
	__u16 bytes; /* a multiple of 8, with this header */
};

/* How much each event of a group has grown since its last sample on this CPU, lost or not. */
struct fieldprof_counts {
	struct fieldprof_section section;
	__u32 events; /* a bit for the index of each, the leader's too */
	__u64 growth[]; /* by rising index */
};

#endif
