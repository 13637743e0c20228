/* SPDX-License-Identifier: GPL-2.0 */
/*
 * netlink.h: the generic netlink family. It checks the sender's rights, and passes each command to
 * the capture that the sender's socket owns. fieldprof_netlink.h describes the protocol.
 */
#ifndef FIELDPROF_KMOD_NETLINK_H
#define FIELDPROF_KMOD_NETLINK_H

int fieldprof_netlink_init(void);
void fieldprof_netlink_exit(void);

#endif
