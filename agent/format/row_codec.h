/* SPDX-License-Identifier: GPL-2.0 */
/* format/row_codec.h: the rows of a window block and, if it is thinned, its leaves. */
#ifndef FORMAT_ROW_CODEC_H
#define FORMAT_ROW_CODEC_H

#include "profile/window.h"
#include "format/dict_codec.h"

#define MAX_TIME_NS (1ULL << 62)

void rows_encode(const struct window *window, struct dict_encoder *encoder, bytes *out);
/* Adds to @window, which has its events already. */
void rows_decode(struct window *window, bool thinned, struct dict_decoder *decoder,
		 struct cursor *in);

static inline u32 get_event_index(const struct window *window, struct cursor *in)
{
	in->bad |= !window->events.len;
	return get_bounded(in, window->events.len - 1);
}

static inline void put_id(bytes *out, struct dict_encoder *encoder, enum dict_table table, u32 id)
{
	put_varint(out, dict_encoder_export(encoder, table, id));
}

static inline u32 get_id(struct cursor *in, struct dict_decoder *decoder, enum dict_table table)
{
	return dict_decoder_import(decoder, table, get_varint(in));
}

#endif
