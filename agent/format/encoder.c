// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "format/encoder.h"
#include "format/window_codec.h"

#define DICTIONARY_BLOCK_BYTES (4 << 20)

void encoder_init(struct encoder *encoder, const struct dict *dict, struct block_packer *packer)
{
	encoder->packer = packer;
	encoder->numbering = hash_unique();
	dict_encoder_init(&encoder->ids, dict);
}

void encoder_free(struct encoder *encoder)
{
	dict_encoder_free(&encoder->ids);
}

/* Frees @payload. */
static int pack(struct encoder *encoder, enum block_type type, bytes *payload, bytes *out,
		struct error *err)
{
	int ret = block_pack(encoder->packer, out, type, encoder->numbering, payload, err);

	vec_free(payload);
	return ret;
}

int encoder_put_anchor(struct encoder *encoder, const struct anchor *anchor, bytes *out,
		       struct error *err)
{
	bytes payload = {};

	anchor_encode(anchor, encoder->ids.dict, &payload);
	return pack(encoder, BLOCK_ANCHOR, &payload, out, err);
}

static int put_dictionary_above(struct encoder *encoder, size_t pending_bytes, bytes *out,
				struct error *err)
{
	bytes payload = {};

	if (encoder->ids.pending_bytes <= pending_bytes)
		return 0;
	dict_encode(&encoder->ids, &payload);
	return pack(encoder, BLOCK_DICTIONARY, &payload, out, err);
}

int encoder_put_window(struct encoder *encoder, const struct window *window, bytes *out,
		       struct error *err)
{
	struct dict_encoder *ids = &encoder->ids;
	u32 mark = dict_find_property(ids->dict, window->origin, "mark");
	bool marked = mark >= ID_FIRST_FREE;
	bytes payload = {};
	int ret = 0;

	dict_encoder_export(ids, DICT_PROPERTY, window->origin);
	for (u32 i = 0; !ret && i < window->rows.len; i++) {
		dict_encoder_export(ids, DICT_TASK, window_row(window, i)->key.task);
		dict_encoder_export(ids, DICT_STACK, window_row(window, i)->key.stack);
		ret = put_dictionary_above(encoder, DICTIONARY_BLOCK_BYTES, out, err);
	}
	for (u32 i = 0; !ret && i < window->leaves.len; i++) {
		dict_encoder_export(ids, DICT_TASK, rows_at(&window->leaves, i)->key.task);
		dict_encoder_export(ids, DICT_FRAME, rows_at(&window->leaves, i)->key.frame);
		ret = put_dictionary_above(encoder, DICTIONARY_BLOCK_BYTES, out, err);
	}
	ret = ret ?: put_dictionary_above(encoder, 0, out, err);
	if (ret)
		return ret;

	if (marked)
		put_string(&payload, dict_string(ids->dict, mark));
	window_encode(window, ids, &payload);
	return pack(encoder, marked ? BLOCK_MARKED : BLOCK_WINDOW, &payload, out, err);
}
