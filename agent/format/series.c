// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "base/units.h"
#include "format/series.h"

static u32 property_of(const struct window *window, const struct dict *dict, const char *key)
{
	return dict_find_property(dict, window->origin, key);
}

enum series_kind series_kind_of(const struct window *window, const struct dict *dict)
{
	if (property_of(window, dict, "mark") < ID_FIRST_FREE)
		return SERIES_PLAIN;
	return window_is_snapshot(window, dict) ? SERIES_SNAPSHOT : SERIES_MARKED;
}

bool series_may_hold(const struct window *a, const struct window *b, const struct dict *dict)
{
	return series_kind_of(a, dict) == series_kind_of(b, dict) &&
	       property_of(a, dict, "mark") == property_of(b, dict, "mark") &&
	       property_of(a, dict, "mark_ns") == property_of(b, dict, "mark_ns");
}

void series_encode(const struct window *windows, size_t count, struct dict_encoder *encoder,
		   bytes *out)
{
	const struct dict *dict = encoder->dict;
	enum series_kind kind = series_kind_of(windows, dict);
	struct precedent precedent = {};
	bytes parts[WINDOW_PARTS] = {};
	u64 mark_ns;

	put_varint(out, kind);
	if (kind != SERIES_PLAIN) {
		put_string(out, dict_string(dict, property_of(windows, dict, "mark")));
		if (!parse_u64(dict_string(dict, property_of(windows, dict, "mark_ns")), &mark_ns))
			mark_ns = 0;
		put_varint(out, mark_ns);
	}
	put_varint(out, count);
	for (size_t i = 0; i < count; i++)
		window_encode_after(&windows[i], &precedent, encoder, parts);
	array_for_each(part, parts) {
		put_part(out, part);
		vec_free(part);
	}
	precedent_free(&precedent);
}

void series_open(struct series *series, const struct block *block)
{
	struct cursor in = block->payload;

	series_free(series);
	series->is_single = block->type != BLOCK_SERIES;
	series->kind = series->is_single ? block->type == BLOCK_MARKED : get_varint(&in);
	if (series->kind >= SERIES_KINDS)
		return;
	if (series->kind != SERIES_PLAIN)
		series->mark = get_string(&in);
	if (series->is_single) {
		series->count = 1;
		series->parts[0] = in;
		return;
	}
	if (series->kind != SERIES_PLAIN)
		series->mark_ns = get_varint(&in);
	series->count = get_bounded(&in, SERIES_MAX_WINDOWS);
	array_for_each(part, series->parts)
		*part = get_part(&in);
	series->bad = in.bad;
}

void series_free(struct series *series)
{
	free(series->mark);
	precedent_free(&series->precedent);
	*series = (struct series){};
}

static struct precedent *precedent_of(struct series *series)
{
	return series->is_single ? NULL : &series->precedent;
}

bool series_next_id(struct series *series, struct window_id *id)
{
	series->next++;
	series->bad = series->bad || !window_decode_id(id, precedent_of(series), series->parts);
	return !series->bad;
}

bool series_next(struct series *series, struct window *window, u32 wanted,
		 struct dict_decoder *decoder)
{
	series->next++;
	series->bad = series->bad || !window_decode_after(window, precedent_of(series), wanted,
							  decoder, series->parts);
	return !series->bad;
}
