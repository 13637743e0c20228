// SPDX-License-Identifier: GPL-2.0
/* dump_box [drop]: writes out the black box as the module found it, and then has it dropped. */
#include <stdio.h>

#include "fieldprof_blackbox.h"
#include "fieldprof_netlink.h"
#include "source/genl.h"

static void write_piece(void *context, const struct nlmsghdr *message)
{
	const struct nlattr *data = mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN);

	*(u32 *)context +=
		fwrite(mnl_attr_get_payload(data), 1, mnl_attr_get_payload_len(data), stdout);
}

int main(int argc, char **argv)
{
	struct error err = {};
	struct genl *genl = genl_open(0, NULL, NULL, &err);
	u32 offset = 0, before;
	int result;

	if (!genl)
		goto fail;
	do {
		before = offset;
		mnl_attr_put_u32(genl_begin(genl, FIELDPROF_CMD_BOX_READ), FIELDPROF_A_OFFSET,
				 offset);
		result = genl_call(genl, write_piece, &offset, &err);
	} while (!result && offset > before);
	if (!result && argc > 1) {
		genl_begin(genl, FIELDPROF_CMD_BOX_DROP);
		result = genl_call(genl, NULL, NULL, &err);
	}
	genl_close(genl);
	if (!result)
		return 0;
fail:
	fprintf(stderr, "dump_box: %s\n", err.cause);
	return 1;
}
