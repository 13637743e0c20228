// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "store/block.h"
#include "store/window_codec.h"
#include "store/writer.h"

#define DICTIONARY_BLOCK_BYTES (4 << 20)

struct writer {
	struct output *output;
	struct block_packer *packer;
	struct dict_encoder encoder;
	u32 dictionary;
	bytes payload;
	bytes blocks;
	u64 written;
};

static int flush(struct writer *writer, struct error *err)
{
	int ret = output_write(writer->output, writer->blocks.at, writer->blocks.len, err);

	if (!ret)
		writer->written += writer->blocks.len;
	writer->blocks.len = 0;
	return ret;
}

struct writer *writer_new(struct output *output, const struct dict *dict, struct error *err)
{
	struct writer *writer = mem_new(struct writer);

	writer->output = output;
	writer->packer = block_packer_new();
	writer->dictionary = hash_unique();
	dict_encoder_init(&writer->encoder, dict);

	block_put_file_header(&writer->blocks);
	if (!flush(writer, err))
		return writer;
	writer_free(writer);
	return NULL;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	block_packer_free(writer->packer);
	dict_encoder_free(&writer->encoder);
	vec_free(&writer->payload);
	vec_free(&writer->blocks);
	free(writer);
}

static int pack(struct writer *writer, enum block_type type, struct error *err)
{
	int ret = block_pack(writer->packer, &writer->blocks, type, writer->dictionary,
			     &writer->payload, err);

	writer->payload.len = 0;
	return ret;
}

int writer_add_anchor(struct writer *writer, const struct anchor *anchor, struct error *err)
{
	anchor_encode(anchor, writer->encoder.dict, &writer->payload);
	return pack(writer, BLOCK_ANCHOR, err);
}

static int pack_dictionary_above(struct writer *writer, size_t pending_bytes, struct error *err)
{
	if (writer->encoder.pending_bytes <= pending_bytes)
		return 0;
	dict_encode(&writer->encoder, &writer->payload);
	return pack(writer, BLOCK_DICTIONARY, err);
}

int writer_add_window(struct writer *writer, const struct window *window, struct error *err)
{
	struct dict_encoder *encoder = &writer->encoder;
	int ret = 0;

	dict_encoder_export(encoder, DICT_PROPERTY, window->origin);
	for (u32 i = 0; !ret && i < window->rows.len; i++) {
		dict_encoder_export(encoder, DICT_TASK, window_row(window, i)->key.task);
		dict_encoder_export(encoder, DICT_STACK, window_row(window, i)->key.stack);
		ret = pack_dictionary_above(writer, DICTIONARY_BLOCK_BYTES, err);
	}
	ret = ret ?: pack_dictionary_above(writer, 0, err);
	if (ret)
		return ret;

	window_encode(window, encoder, &writer->payload);
	return pack(writer, BLOCK_WINDOW, err) ?: flush(writer, err);
}

u64 writer_bytes(const struct writer *writer)
{
	return writer->written;
}
