// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fieldprof_netlink.h"
#include "source/genl.h"
#include "source/kmod_box.h"

static void take_piece(void *context, const struct nlmsghdr *message)
{
	struct kmod_box *box = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) != FIELDPROF_A_DATA)
			continue;
		box->piece_bytes = MIN(mnl_attr_get_payload_len(attr), sizeof(box->piece));
		memcpy(box->piece, mnl_attr_get_payload(attr), box->piece_bytes);
	}
}

struct kmod_box *kmod_box_open(struct error *err)
{
	struct genl *genl = genl_open(0, NULL, NULL, err);
	struct kmod_box *box;

	if (!genl)
		return NULL;
	box = mem_new(struct kmod_box);
	box->genl = genl;
	genl_begin(genl, FIELDPROF_CMD_BOX_INFO);
	if (genl_call(genl, take_piece, box, err)) {
		kmod_box_close(box);
		return NULL;
	}
	memcpy(&box->info, box->piece, sizeof(box->info));
	box->piece_bytes = 0;
	return box;
}

void kmod_box_close(struct kmod_box *box)
{
	genl_close(box->genl);
	free(box);
}

static int fetch_piece(struct kmod_box *box, u32 offset, struct error *err)
{
	box->piece_offset = offset;
	box->piece_bytes = 0;
	mnl_attr_put_u32(genl_begin(box->genl, FIELDPROF_CMD_BOX_READ), FIELDPROF_A_OFFSET, offset);
	if (genl_call(box->genl, take_piece, box, err))
		return err->code;
	return box->piece_bytes ? 0 : error_set(err, -ENODATA, "the black box ends early");
}

int kmod_box_read(struct kmod_box *box, u32 offset, void *to, size_t len, struct error *err)
{
	while (len) {
		size_t skipped, taken;

		if (offset - box->piece_offset >= box->piece_bytes && fetch_piece(box, offset, err))
			return err->code;
		skipped = offset - box->piece_offset;
		taken = MIN(len, box->piece_bytes - skipped);
		to = mempcpy(to, box->piece + skipped, taken);
		offset += taken;
		len -= taken;
	}
	return 0;
}

int kmod_box_drop(struct kmod_box *box, struct error *err)
{
	genl_begin(box->genl, FIELDPROF_CMD_BOX_DROP);
	return genl_call(box->genl, NULL, NULL, err);
}

int kmod_box_note(struct kmod_box *box, const void *notes, size_t len, struct error *err)
{
	mnl_attr_put(genl_begin(box->genl, FIELDPROF_CMD_BOX_NOTE), FIELDPROF_A_DATA, len, notes);
	return genl_call(box->genl, NULL, NULL, err);
}
