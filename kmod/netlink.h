/* SPDX-License-Identifier: GPL-2.0 */
/* netlink.h: the commands, and who may give them. fieldprof_netlink.h has the protocol. */
#ifndef FIELDPROF_KMOD_NETLINK_H
#define FIELDPROF_KMOD_NETLINK_H

#include <net/genetlink.h>

/* Sets the extended ack's text, a string literal, and yields @err. */
#define refuse(ack, err, text)             \
	({                                 \
		NL_SET_ERR_MSG(ack, text); \
		(err);                     \
	})

extern struct genl_family fieldprof_family;

int fieldprof_netlink_init(void);
void fieldprof_netlink_exit(void);

#endif
