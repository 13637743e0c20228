/* SPDX-License-Identifier: GPL-2.0 */
/* source/kmod_box.h: the module's commands for the black box. None needs a capture. */
#ifndef SOURCE_KMOD_BOX_H
#define SOURCE_KMOD_BOX_H

#include "base/error.h"
#include "fieldprof_blackbox.h"

struct kmod_box {
	struct genl *genl;
	struct fieldprof_box_info info;
	/* The piece that was read last. */
	u32 piece_offset;
	u32 piece_bytes;
	u8 piece[FIELDPROF_BOX_PIECE_BYTES];
};

/* Fails with -ENOENT if the module is not loaded, and with -ENODEV if it has no box. */
struct kmod_box *kmod_box_open(struct error *err);
void kmod_box_close(struct kmod_box *box);

/* Of the RAM as the module found it. Fails with -ENODATA past its end. */
int kmod_box_read(struct kmod_box *box, u32 offset, void *to, size_t len, struct error *err);
/* Has the module forget that. */
int kmod_box_drop(struct kmod_box *box, struct error *err);
/* Replaces the notes of this boot. */
int kmod_box_note(struct kmod_box *box, const void *notes, size_t len, struct error *err);

#endif
