/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record_log.h: what a capture without a socket would have sent, in order, up to a limit. Memory is
 * taken as it is needed, and all CPUs share it.
 *
 * Context: process.
 */
#ifndef FIELDPROF_RECORD_LOG_H
#define FIELDPROF_RECORD_LOG_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

/* In place of a CPU: the entry holds the attributes of a reply to FIELDPROF_CMD_FLUSH. */
#define RECORD_LOG_FLUSH (-1)

struct log_entry {
	struct list_head link;
	int cpu;
	u32 bytes;
	u64 data[];
};

struct record_log {
	struct mutex lock;
	struct list_head entries;
	size_t bytes;
	size_t max_bytes;
	size_t unflushed_bytes;
	struct delayed_work *flusher; /* is hurried if those are many; NULL while it cannot run */
	bool has_ended; /* an entry found no room, and none is taken after it */
};

#define DEFINE_RECORD_LOG(name) \
	struct record_log name = { __MUTEX_INITIALIZER(name.lock), LIST_HEAD_INIT(name.entries) }

void record_log_set_flusher(struct record_log *log, struct delayed_work *flusher);
/* Copies @data, or ends the log. */
void record_log_add(struct record_log *log, int cpu, const void *data, u32 bytes);

/* Blanks the addresses of kernel code that is about to be freed, since other code may get them. */
void record_log_forget_code(struct record_log *log, const void *start, size_t bytes);

/* For one reader at a time. The oldest entry, or NULL; it stays until record_log_drop(). */
struct log_entry *record_log_peek(struct record_log *log);
void record_log_drop(struct record_log *log, struct log_entry *entry);

#endif
