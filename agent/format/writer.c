// SPDX-License-Identifier: GPL-2.0
#include "format/encoder.h"
#include "format/writer.h"

struct writer {
	struct output *output;
	struct block_packer *packer;
	struct encoder encoder;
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
	encoder_init(&writer->encoder, dict, writer->packer);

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
	encoder_free(&writer->encoder);
	block_packer_free(writer->packer);
	vec_free(&writer->blocks);
	free(writer);
}

void writer_renumber(struct writer *writer)
{
	encoder_free(&writer->encoder);
	encoder_init(&writer->encoder, writer->encoder.ids.dict, writer->packer);
}

int writer_add_anchor(struct writer *writer, const struct anchor *anchor, struct error *err)
{
	return encoder_put_anchor(&writer->encoder, anchor, &writer->blocks, err);
}

int writer_add_window(struct writer *writer, const struct window *window, struct error *err)
{
	return encoder_put_window(&writer->encoder, window, &writer->blocks, err) ?:
		       flush(writer, err);
}

u64 writer_bytes(const struct writer *writer)
{
	return writer->written;
}
