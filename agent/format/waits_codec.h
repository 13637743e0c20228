/* SPDX-License-Identifier: GPL-2.0 */
/* format/waits_codec.h: the section of a window block that has its longest waits and its delays. */
#ifndef FORMAT_WAITS_CODEC_H
#define FORMAT_WAITS_CODEC_H

#include "profile/waits.h"
#include "format/dict_codec.h"

void waits_encode(const struct waits *waits, struct dict_encoder *encoder, bytes *out);
/* Never returns NULL. */
struct waits *waits_decode(struct dict_decoder *decoder, struct cursor *in);

#endif
