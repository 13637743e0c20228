// SPDX-License-Identifier: GPL-2.0
#include "folder/encoded_window.h"
#include "format/window_codec.h"
#include "format/window_ids.h"

static void export(void *encoder, u32 task, enum dict_table places, u32 place)
{
	dict_encoder_export(encoder, DICT_TASK, task);
	dict_encoder_export(encoder, places, place);
}

static void fit(bytes *buffer)
{
	buffer->at = mem_check(realloc(buffer->at, buffer->len));
	buffer->cap = buffer->len;
}

void encoded_window_init(struct encoded_window *encoded, const struct window *window,
			 const struct dict *dict)
{
	struct dict_encoder encoder;

	*encoded = (struct encoded_window){};
	dict_encoder_init(&encoder, dict);
	window_visit_ids(window, export, &encoder);
	dict_encode(&encoder, &encoded->names);
	window_encode(window, &encoder, &encoded->payload);
	dict_encoder_free(&encoder);
	fit(&encoded->names);
	fit(&encoded->payload);
}

void encoded_window_free(struct encoded_window *encoded)
{
	vec_free(&encoded->names);
	vec_free(&encoded->payload);
}

static struct cursor cursor_at(const bytes *buffer)
{
	return (struct cursor){ buffer->at, buffer->at + buffer->len, false };
}

bool encoded_window_read(const struct encoded_window *encoded, struct window *window,
			 struct dict *dict)
{
	struct cursor names, payload;
	struct dict_decoder decoder;
	bool sound;

	if (!encoded->payload.len)
		return false;
	names = cursor_at(&encoded->names);
	payload = cursor_at(&encoded->payload);
	dict_decoder_init(&decoder, dict);
	sound = dict_decode(&decoder, &names) &&
		window_decode(window, WANT_WAITS | WANT_TRACE, &decoder, &payload);
	dict_decoder_reset(&decoder);
	return sound;
}
