// SPDX-License-Identifier: GPL-2.0
#include "extack.h"

/* NL_SET_ERR_MSG() would give each text a symbol, and each refusal a test of its own. */
void extack_set_text(struct netlink_ext_ack *ack, const char *text)
{
	if (ack)
		ack->_msg = text;
}
