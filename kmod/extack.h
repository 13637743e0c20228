/* SPDX-License-Identifier: GPL-2.0 */
/* extack.h: sets the text of netlink's extended ack, which tells why a command was refused. */
#ifndef FIELDPROF_EXTACK_H
#define FIELDPROF_EXTACK_H

#include <linux/netlink.h>

/* Takes a NULL @ack. */
void extack_set_text(struct netlink_ext_ack *ack, const char *text);

/* Sets the extended ack's text, a string literal, and yields @err. */
#define refuse(ack, err, text) (extack_set_text(ack, "" text), (err))

#endif
