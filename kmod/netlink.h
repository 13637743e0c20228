/* SPDX-License-Identifier: GPL-2.0 */
/* netlink.h: the commands, and who may give them. fieldprof_netlink.h has the protocol. */
#ifndef FIELDPROF_KMOD_NETLINK_H
#define FIELDPROF_KMOD_NETLINK_H

int fieldprof_netlink_init(void);
void fieldprof_netlink_exit(void);

#endif
