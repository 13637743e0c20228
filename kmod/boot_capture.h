/* SPDX-License-Identifier: GPL-2.0 */
/*
 * boot_capture.h: the capture that the parameter "boot" starts. The module owns it, and logs what
 * it would send, until one socket takes it over with FIELDPROF_CMD_TAKE_BOOT.
 *
 * Context: process.
 */
#ifndef FIELDPROF_BOOT_CAPTURE_H
#define FIELDPROF_BOOT_CAPTURE_H

#include "capture.h"

/* Starts sampling, if that was asked for. It needs nothing of the network's code. */
void boot_capture_start(void);
/* Must follow, once there can be socket buffers. */
void boot_capture_init(void);
void boot_capture_exit(void);

/* Returns the capture, which then pins the module, or an ERR_PTR() with @ack set. */
struct capture *boot_capture_take(const struct recipient *taker, struct netlink_ext_ack *ack);

/* The rest is for the taker. */

/* Adds the attributes of the reply to FIELDPROF_CMD_TAKE_BOOT, which take up to this much. */
int boot_capture_describe(struct sk_buff *reply);
#define BOOT_CAPTURE_DESCRIPTION_BYTES (2 * nla_total_size(sizeof(u64)))

/* As capture_flush(), but for the oldest flush in the log. Returns -ENODATA after the last. */
int boot_capture_flush(struct sk_buff *reply);
/* In place of capture_free(). */
void boot_capture_release(void);

#endif
