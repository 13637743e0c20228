/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profile/thread_snapshot.h: the form of the window that says what each thread was doing at a mark.
 *
 * It lasts no time, and has one event. A row's samples are its threads, and its context is their
 * state: CONTEXT_USER if running, CONTEXT_PREEMPTED if runnable, CONTEXT_DORMANT for a kernel
 * thread without work, or that of a wait. A row without a thread's ID counts threads that were left
 * out.
 */
#ifndef PROFILE_THREAD_SNAPSHOT_H
#define PROFILE_THREAD_SNAPSHOT_H

#define SNAPSHOT_EVENT "threads"
/* A property whose value is 1, or 2 for a window that replaces that one. */
#define SNAPSHOT_PROPERTY "threads"
/* A property that counts the threads of which not even the state was read. */
#define SNAPSHOT_UNSEEN_PROPERTY "threads_unseen"
/* The innermost frame of a stack that has only the user's part. */
#define NO_KERNEL_FRAMES_NAME "[no kernel frames]"

#endif
