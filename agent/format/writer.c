// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "format/encoder.h"
#include "format/writer.h"

/* A little under a second, so that windows of a second are each synced. */
#define SYNC_NS (900 * NS_PER_MS)

struct writer {
	struct output *output;
	struct block_packer *packer;
	struct encoder encoder;
	bytes blocks;
	u64 written;
	u64 next_sync_ns; /* by the ends of windows */
	bool unsynced;
};

static int flush(struct writer *writer, bool sync, struct error *err)
{
	int ret = output_write(writer->output, writer->blocks.at, writer->blocks.len, sync, err);

	writer->unsynced = !ret && !sync;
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
	if (!flush(writer, true, err))
		return writer;
	writer_free(writer);
	return NULL;
}

int writer_sync(struct writer *writer, struct error *err)
{
	return writer->unsynced || writer->blocks.len ? flush(writer, true, err) : 0;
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

void writer_use_dict(struct writer *writer, const struct dict *dict)
{
	encoder_free(&writer->encoder);
	encoder_init(&writer->encoder, dict, writer->packer);
}

void writer_renumber(struct writer *writer)
{
	writer_use_dict(writer, writer->encoder.ids.dict);
}

int writer_add_anchor(struct writer *writer, const struct anchor *anchor, struct error *err)
{
	return encoder_put_anchor(&writer->encoder, anchor, &writer->blocks, err);
}

int writer_add_run(struct writer *writer, const struct run_entry *run, struct error *err)
{
	return encoder_put_run(&writer->encoder, run, &writer->blocks, err);
}

int writer_add_window(struct writer *writer, const struct window *window, struct error *err)
{
	bool sync = window->end_ns >= writer->next_sync_ns;

	if (sync)
		writer->next_sync_ns = window->end_ns + SYNC_NS;
	return encoder_put_window(&writer->encoder, window, &writer->blocks, err) ?:
		       flush(writer, sync, err);
}

u64 writer_bytes(const struct writer *writer)
{
	return writer->written;
}
