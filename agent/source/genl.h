/* SPDX-License-Identifier: GPL-2.0 */
/* source/genl.h: a generic netlink conversation with the module. */
#ifndef SOURCE_GENL_H
#define SOURCE_GENL_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "base/error.h"

struct genl;

/* Takes a message, which lives until it returns. */
typedef void genl_handler(void *context, const struct nlmsghdr *message);

/*
 * Returns NULL with -ENOENT if the module is not loaded. No message may be longer than
 * @reply_bytes or a batch of samples. Those that answer no request go to @unasked.
 */
struct genl *genl_open(size_t reply_bytes, genl_handler *unasked, void *context, struct error *err);
void genl_close(struct genl *genl);
int genl_fd(const struct genl *genl);

/* Starts the one request that can be under way, with room for GENL_REQUEST_BYTES. */
#define GENL_REQUEST_BYTES (48 << 10)
struct nlmsghdr *genl_begin(struct genl *genl, u8 command);
/* Sends it, and waits for the reply, or for the acknowledgement if @reply is NULL. */
int genl_call(struct genl *genl, genl_handler *reply, void *context, struct error *err);
/* After a refusal, the offset in the request of the attribute at fault, or 0. */
u32 genl_bad_offset(const struct genl *genl);
/* After a refusal, whether it was of a command, attribute or flag that the module lacks. */
bool genl_module_is_older(const struct genl *genl);

/* Handles the messages that are waiting. */
int genl_drain(struct genl *genl, struct error *err);

#endif
