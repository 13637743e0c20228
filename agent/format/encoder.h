/* SPDX-License-Identifier: GPL-2.0 */
/* format/encoder.h: turns windows and anchors into blocks, under one numbering of their IDs. */
#ifndef FORMAT_ENCODER_H
#define FORMAT_ENCODER_H

#include "profile/window.h"
#include "format/block.h"
#include "format/dict_codec.h"
#include "format/run_codec.h"

struct encoder {
	struct block_packer *packer;
	struct dict_encoder ids;
	u32 numbering;
};

/* Borrows @dict and @packer. */
void encoder_init(struct encoder *encoder, const struct dict *dict, struct block_packer *packer);
void encoder_free(struct encoder *encoder);

int encoder_put_anchor(struct encoder *encoder, const struct anchor *anchor, bytes *out,
		       struct error *err);
int encoder_put_run(struct encoder *encoder, const struct run_entry *run, bytes *out,
		    struct error *err);
/* Appends the window, behind the dictionary entries that it is the first to use. */
int encoder_put_window(struct encoder *encoder, const struct window *window, bytes *out,
		       struct error *err);
/* The same for 1 to SERIES_MAX_WINDOWS that series_may_hold() together, as one block. */
int encoder_put_series(struct encoder *encoder, const struct window *windows, size_t count,
		       bytes *out, struct error *err);

#endif
