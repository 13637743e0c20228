// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "format/encoder.h"
#include "format/series.h"
#include "format/window_ids.h"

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

int encoder_put_run(struct encoder *encoder, const struct run_entry *run, bytes *out,
		    struct error *err)
{
	bytes payload = {};

	run_encode(run, encoder->ids.dict, &payload);
	return pack(encoder, BLOCK_RUN, &payload, out, err);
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

/* Writes the dictionary entries that a window needs, in blocks of bounded size. */
struct exporter {
	struct encoder *encoder;
	bytes *out;
	struct error *err;
	int ret;
};

static void export(void *context, u32 task, enum dict_table places, u32 place)
{
	struct exporter *exporter = context;
	struct encoder *encoder = exporter->encoder;

	if (exporter->ret)
		return;
	dict_encoder_export(&encoder->ids, DICT_TASK, task);
	dict_encoder_export(&encoder->ids, places, place);
	exporter->ret =
		put_dictionary_above(encoder, DICTIONARY_BLOCK_BYTES, exporter->out, exporter->err);
}

static int put_dictionary(struct encoder *encoder, const struct window *windows, size_t count,
			  bytes *out, struct error *err)
{
	struct exporter exporter = { encoder, out, err, 0 };

	for (size_t i = 0; i < count; i++) {
		dict_encoder_export(&encoder->ids, DICT_PROPERTY, windows[i].origin);
		window_visit_ids(&windows[i], export, &exporter);
	}
	return exporter.ret ?: put_dictionary_above(encoder, 0, out, err);
}

/*
 * A series, or a trace with a coarse clock, can repeat itself so well that readers would take it for
 * forged. They count @more_bytes besides the payload.
 */
static int pack_regular(struct encoder *encoder, enum block_type type, bytes *payload,
			size_t more_bytes, bytes *out, struct error *err)
{
	size_t start = out->len,
	       least = (payload->len + more_bytes) / (BLOCK_MAX_EXPANSION / 8 * 7);
	int ret = block_pack(encoder->packer, out, type, encoder->numbering, payload, err);

	if (ret || out->len - start >= least) {
		vec_free(payload);
		return ret;
	}
	window_encode_filler(least - (out->len - start), payload);
	out->len = start;
	return pack(encoder, type, payload, out, err);
}

int encoder_put_series(struct encoder *encoder, const struct window *windows, size_t count,
		       bytes *out, struct error *err)
{
	size_t nr_ranges = 0;
	bytes payload = {};

	if (put_dictionary(encoder, windows, count, out, err))
		return err->code;
	for (size_t i = 0; i < count; i++)
		nr_ranges += windows[i].id.ranges.len;
	series_encode(windows, count, &encoder->ids, &payload);
	return pack_regular(encoder, BLOCK_SERIES, &payload, nr_ranges * BLOCK_RANGE_BYTES, out,
			    err);
}

int encoder_put_window(struct encoder *encoder, const struct window *window, bytes *out,
		       struct error *err)
{
	bytes payload = {};

	if (series_kind_of(window, encoder->ids.dict) != SERIES_PLAIN)
		return encoder_put_series(encoder, window, 1, out, err);
	if (put_dictionary(encoder, window, 1, out, err))
		return err->code;
	window_encode(window, &encoder->ids, &payload);
	return window->trace ? pack_regular(encoder, BLOCK_WINDOW, &payload, 0, out, err) :
			       pack(encoder, BLOCK_WINDOW, &payload, out, err);
}
