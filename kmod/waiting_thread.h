/* SPDX-License-Identifier: GPL-2.0 */
/*
 * waiting_thread.h: makes the record of a thread that is off its CPU, for FIELDPROF_CMD_FIND. A
 * thread that never runs again would otherwise have none.
 *
 * Context: process.
 */
#ifndef FIELDPROF_WAITING_THREAD_H
#define FIELDPROF_WAITING_THREAD_H

#include "fieldprof_record.h"

struct file_ids;
struct netlink_ext_ack;
struct pid_namespace;

struct waiting_thread {
	/* What is asked for. */
	struct fieldprof_sample
		*record; /* with room for @stack_bytes and FIELDPROF_FOUND_EXTRA_BYTES */
	bool has_stacks;
	u32 stack_bytes;

	/* The capture's. */
	struct file_ids *files;
	struct pid_namespace *pid_ns;
	u32 flags;
	u8 event;

	u32 cpu; /* that it last ran on */
};

/* Fills in @thread's record and CPU, or returns an errno with @ack set. */
int waiting_thread_find(struct waiting_thread *thread, u32 tid, struct netlink_ext_ack *ack);

#endif
