/* SPDX-License-Identifier: GPL-2.0 */
/* format/trace_codec.h: the section of a window block that has each sample and span. */
#ifndef FORMAT_TRACE_CODEC_H
#define FORMAT_TRACE_CODEC_H

#include "profile/trace.h"
#include "format/dict_codec.h"

/* Of samples, and of spans. What a trace has beyond that is stored as dropped. */
#define TRACE_MAX_STORED (1U << 20)

/* Takes samples and spans in any order. */
void trace_encode(const struct trace *trace, struct dict_encoder *encoder, bytes *out);
/* Gives samples by time and spans by end. @window has its events already. Never returns NULL. */
struct trace *trace_decode(const struct window *window, struct dict_decoder *decoder,
			   struct cursor *in);

/* What a span is, apart from its times. */
void span_encode(const struct span *span, struct dict_encoder *encoder, bytes *out);
struct span span_decode(struct dict_decoder *decoder, struct cursor *in);

#endif
