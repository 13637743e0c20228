/* SPDX-License-Identifier: GPL-2.0 */
/* format/row_codec.h: the end of a window block: its rows and, if it is thinned, its leaves. */
#ifndef FORMAT_ROW_CODEC_H
#define FORMAT_ROW_CODEC_H

#include "profile/window.h"
#include "format/dict_codec.h"

void rows_encode(const struct window *window, struct dict_encoder *encoder, bytes *out);
/* Adds to @window, which has its events already. */
void rows_decode(struct window *window, bool thinned, struct dict_decoder *decoder,
		 struct cursor *in);

static inline u32 get_event_index(const struct window *window, struct cursor *in)
{
	in->bad |= !window->events.len;
	return get_bounded(in, window->events.len - 1);
}

#endif
