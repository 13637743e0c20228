/* SPDX-License-Identifier: GPL-2.0 */
/* extack.h: every refusal says why. */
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
