/* SPDX-License-Identifier: GPL-2.0 */
/* extack.h: sets the text of netlink's extended ack, which tells why a command was refused. */
#ifndef FIELDPROF_EXTACK_H
#define FIELDPROF_EXTACK_H

#include <linux/netlink.h>

/* Sets the extended ack's text, a string literal, and yields @err. */
#define refuse(ack, err, text)             \
	({                                 \
		NL_SET_ERR_MSG(ack, text); \
		(err);                     \
	})

#endif
