/* SPDX-License-Identifier: GPL-2.0 */
/* format/window_codec.h: the payloads of window and anchor blocks. Decoders fail on bad input. */
#ifndef FORMAT_WINDOW_CODEC_H
#define FORMAT_WINDOW_CODEC_H

#include "profile/window.h"
#include "format/dict_codec.h"

/* What may follow a window's rows. Recordings store these values. */
enum section {
	SECTION_FILLER,
	SECTION_WAITS,
	SECTION_TRACE,
};

#define WANT_WAITS (1U << SECTION_WAITS)
#define WANT_TRACE (1U << SECTION_TRACE)

/* The dictionary must have encoded every ID that the window uses. */
void window_encode(const struct window *window, struct dict_encoder *encoder, bytes *out);
/* Appends to a window's payload about @len bytes that mean nothing, and do not compress. */
void window_encode_filler(size_t len, bytes *out);
/* Replaces what @window held. Skips, unchecked, the sections that are not @wanted. */
bool window_decode(struct window *window, u32 wanted, struct dict_decoder *decoder,
		   struct cursor *in);
/* Reads only the start of the payload. */
bool window_decode_id(struct window_id *id, struct cursor *in);

void anchor_encode(const struct anchor *anchor, const struct dict *dict, bytes *out);
bool anchor_decode(struct anchor *anchor, struct dict *dict, struct cursor *in);

#endif
