/* SPDX-License-Identifier: GPL-2.0 */
/*
 * long_waits.h: finds the threads of programs that have stayed off their CPU from one look to the
 * next. Nothing tells at a switch whether the wait will be worth a copy of the stack.
 *
 * Context: process.
 */
#ifndef FIELDPROF_LONG_WAITS_H
#define FIELDPROF_LONG_WAITS_H

#include <linux/types.h>

#define LONG_WAITS_SLOTS 1024
#define LONG_WAITS_AT_ONCE 32

/* Starts out zeroed. Live threads that share a slot are never found. */
struct long_waits {
	struct seen_thread {
		pid_t pid;
		u16 nr_switches;
		bool was_found;
	} slots[LONG_WAITS_SLOTS];
	pid_t found[LONG_WAITS_AT_ONCE]; /* in the initial namespace */
};

/* Fills in @waits->found, and returns how many. Each wait is found once. */
unsigned int long_waits_look(struct long_waits *waits);

#endif
