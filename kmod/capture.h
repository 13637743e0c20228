/* SPDX-License-Identifier: GPL-2.0 */
/*
 * capture.h: all that one START command creates: counters, rings, file IDs and unwind tables. The
 * socket that sent the command is the capture's owner. A resident capture is the module's own, and
 * has none. The counters are renewed after CPU hotplug.
 *
 * Context: process.
 */
#ifndef FIELDPROF_CAPTURE_H
#define FIELDPROF_CAPTURE_H

#include "delivery.h"
#include "unwind_tables.h"
#include "waiting_thread.h"

struct capture;

int capture_hotplug_init(void);
void capture_hotplug_exit(void);

/* Returns a running capture, or an ERR_PTR() with @ack set. One with an owner pins the module. */
struct capture *capture_start(const struct capture_request *request, struct netlink_ext_ack *ack);
void capture_stop(struct capture *capture);
void capture_free(struct capture *capture);
bool capture_is_resident(const struct capture *capture);

int capture_set_period(struct capture *capture, u32 index, u32 period, struct netlink_ext_ack *ack);

/* Which records may have a copy of the user's stack from now on. */
void capture_limit_copies(struct capture *capture, enum ring_copies copies);

/* Whether it has FIELDPROF_CAPTURE_BLACK_BOX, and an event that samples whole CPUs. */
bool capture_offers_feed(const struct capture *capture);
/* The first such event feeds the black box, until the capture stops or another is chosen. */
void capture_feed_box(struct capture *capture);

/* As file_ids_open(). */
char *capture_open_file(struct capture *capture, u32 id, struct file **opened);
/* As file_ids_expect(). */
int capture_expect_file(struct capture *capture, int fd, bool *has_tables,
			struct netlink_ext_ack *ack);
int capture_take_table(struct capture *capture, const struct table_piece *piece,
		       struct netlink_ext_ack *ack);

/* As waiting_thread_find(), after filling in what @thread has of the capture. */
int capture_find_thread(struct capture *capture, u32 tid, struct waiting_thread *thread,
			struct netlink_ext_ack *ack);

/* Sends what the rings hold, and adds up to capture_flush_bytes() of attributes to @reply. */
int capture_flush(struct capture *capture, struct sk_buff *reply);
size_t capture_flush_bytes(const struct capture *capture);

#endif
