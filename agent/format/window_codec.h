/* SPDX-License-Identifier: GPL-2.0 */
/* format/window_codec.h: the payloads of window and anchor blocks. Decoders fail on bad input. */
#ifndef FORMAT_WINDOW_CODEC_H
#define FORMAT_WINDOW_CODEC_H

#include "profile/window.h"
#include "format/dict_codec.h"
#include "format/precedent.h"

/* What may follow a window's rows. Recordings store these values. */
enum section {
	SECTION_FILLER,
	SECTION_WAITS,
	SECTION_TRACE,
};

/* A series keeps like fields together, for zstd's sake. A window block has all in the first. */
enum window_payload_part {
	WINDOW_PART_IDS,
	WINDOW_PART_NAMES,
	WINDOW_PART_NUMBERS,
	WINDOW_PART_ROWS,
	WINDOW_PART_SECTIONS,
	WINDOW_PARTS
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

/* The same for a window of a series. Without a @precedent they are as above, and use one part. */
void window_encode_after(const struct window *window, struct precedent *precedent,
			 struct dict_encoder *encoder, bytes *parts);
bool window_decode_after(struct window *window, struct precedent *precedent, u32 wanted,
			 struct dict_decoder *decoder, struct cursor *parts);
/* Reads only the start of the first part. */
bool window_decode_id(struct window_id *id, struct precedent *precedent, struct cursor *in);
void precedent_free(struct precedent *precedent);

void anchor_encode(const struct anchor *anchor, const struct dict *dict, bytes *out);
bool anchor_decode(struct anchor *anchor, struct dict *dict, struct cursor *in);

#endif
