/* SPDX-License-Identifier: GPL-2.0 */
/* format/trace_codec.h: the section of a window block that has each sample and span. */
#ifndef FORMAT_TRACE_CODEC_H
#define FORMAT_TRACE_CODEC_H

#include "profile/trace.h"
#include "format/dict_codec.h"
#include "format/precedent.h"

/* Of samples, and of spans. What a trace has beyond that is stored as dropped. */
#define TRACE_MAX_STORED (1U << 20)

/* Takes @window's samples and spans in any order. @precedent is NULL outside a series. */
void trace_encode(const struct window *window, struct precedent *precedent,
		  struct dict_encoder *encoder, bytes *out);
/* Gives samples by time and spans by end. @window has its times and events. Never returns NULL. */
struct trace *trace_decode(const struct window *window, struct precedent *precedent,
			   struct dict_decoder *decoder, struct cursor *in);

/* What a span is, apart from its times. */
void span_encode(const struct span *span, struct dict_encoder *encoder, bytes *out);
struct span span_decode(struct dict_decoder *decoder, struct cursor *in);

#endif
