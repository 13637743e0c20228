/* SPDX-License-Identifier: GPL-2.0 */
/*
 * capture.h: all that one START command creates: counters, rings, file IDs and unwind tables. The
 * socket that sent the command is the capture's owner. The counters are renewed after CPU hotplug.
 *
 * Context: process.
 */
#ifndef FIELDPROF_CAPTURE_H
#define FIELDPROF_CAPTURE_H

#include "request.h"
#include "unwind_tables.h"
#include "waiting_thread.h"

struct capture;

int capture_hotplug_init(void);
void capture_hotplug_exit(void);

/* Returns a running capture, which pins the module, or an ERR_PTR() with @ack set. */
struct capture *capture_start(const struct capture_request *request, struct netlink_ext_ack *ack);
void capture_stop(struct capture *capture);
void capture_free(struct capture *capture);

int capture_set_period(struct capture *capture, u32 index, u32 period, struct netlink_ext_ack *ack);

/* As file_ids_open(). */
char *capture_open_file(struct capture *capture, u32 id, struct file **opened);
int capture_take_table(struct capture *capture, const struct table_piece *piece,
		       struct netlink_ext_ack *ack);

/* As waiting_thread_find(), after filling in what @thread has of the capture. */
int capture_find_thread(struct capture *capture, u32 tid, struct waiting_thread *thread,
			struct netlink_ext_ack *ack);

/* Sends what the rings hold, and adds up to capture_flush_bytes() of attributes to @reply. */
int capture_flush(struct capture *capture, struct sk_buff *reply);
size_t capture_flush_bytes(const struct capture *capture);

#endif
