// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "format/row_codec.h"
#include "format/trace_codec.h"
#include "format/waits_codec.h"
#include "format/window_codec.h"

#define MAX_WINDOW_NUMBER (1ULL << 62)
/* Is stored among the keys. */
#define THINNED (1U << 6)

static void encode_id(const struct window_id *id, bytes *out)
{
	u64 next = 0;

	put_varint(out, id->stream);
	put_varint(out, id->ranges.len);
	vec_for_each(range, &id->ranges) {
		put_varint(out, range->first - next);
		put_varint(out, range->last - range->first);
		next = range->last + 1;
	}
}

bool window_decode_id(struct window_id *id, struct cursor *in)
{
	u64 next = 0;

	id->stream = get_varint(in);
	id->ranges.len = 0;
	for (size_t count = get_bounded(in, WINDOW_MAX_RANGES);
	     count && !in->bad && next <= MAX_WINDOW_NUMBER; count--) {
		struct range range = { .first = next + get_bounded(in, MAX_WINDOW_NUMBER) };

		range.last = range.first + get_bounded(in, MAX_WINDOW_NUMBER);
		vec_push(&id->ranges, range);
		next = range.last + 1;
	}
	return !in->bad && id->ranges.len && next <= MAX_WINDOW_NUMBER;
}

static u32 get_name(struct dict *dict, struct cursor *in)
{
	char *text = get_string(in);
	u32 id = dict_add_string(dict, text);

	free(text);
	return id;
}

/* Names here are spelt out, so that a window keeps its totals when the dictionary is lost. */
static void encode_events(const struct window *window, const struct dict *dict, bytes *out)
{
	put_varint(out, window->events.len);
	vec_for_each(event, &window->events) {
		put_string(out, dict_string(dict, event->name));
		put_string(out, dict_string(dict, event->meaning));
		put_string(out, dict_string(dict, event->pmu));
		put_string(out, dict_string(dict, event->core));
	}

	put_varint(out, window->counters.len);
	vec_for_each(counter, &window->counters) {
		put_string(out, dict_string(dict, counter->name));
		put_varint(out, counter->growth);
	}
}

static void decode_events(struct window *window, struct dict *dict, struct cursor *in)
{
	for (size_t count = get_bounded(in, WINDOW_MAX_EVENTS); count; count--) {
		struct window_event event = { .name = get_name(dict, in) };

		event.meaning = get_name(dict, in);
		event.pmu = get_name(dict, in);
		event.core = get_name(dict, in);
		vec_push(&window->events, event);
	}

	for (size_t count = get_bounded(in, WINDOW_MAX_COUNTERS); count && !in->bad; count--) {
		struct window_counter counter = { .name = get_name(dict, in) };

		counter.growth = get_varint(in);
		vec_push(&window->counters, counter);
	}
}

static void encode_totals(const struct window *window, bytes *out)
{
	put_varint(out, window->totals.len);
	vec_for_each(total, &window->totals) {
		put_varint(out, total->event);
		put_varint(out, total->cpu + 1); /* WINDOW_ANY_CPU becomes 0 */
		put_varint(out, total->recorded);
		put_varint(out, total->lost);
		put_varint(out, total->throttled);
		put_varint(out, total->count);
		put_varint(out, total->enabled_ns);
		put_varint(out, total->running_ns);
	}
}

static void decode_totals(struct window *window, struct cursor *in)
{
	for (size_t count = get_count(in, 8); count; count--) {
		struct window_total total = { .event = get_event_index(window, in) };

		total.cpu = get_bounded(in, U32_MAX) - 1;
		total.recorded = get_varint(in);
		total.lost = get_varint(in);
		total.throttled = get_varint(in);
		total.count = get_varint(in);
		total.enabled_ns = get_varint(in);
		total.running_ns = get_varint(in);
		vec_push(&window->totals, total);
	}
}

/* Frees @content. */
static void put_section(bytes *out, enum section section, bytes *content)
{
	put_varint(out, section);
	put_part(out, content);
	vec_free(content);
}

static void encode_sections(const struct window *window, struct dict_encoder *encoder, bytes *out)
{
	bytes content = {};

	if (window->waits) {
		waits_encode(window->waits, encoder, &content);
		put_section(out, SECTION_WAITS, &content);
	}
	if (window->trace) {
		trace_encode(window->trace, encoder, &content);
		put_section(out, SECTION_TRACE, &content);
	}
}

void window_encode_filler(size_t len, bytes *out)
{
	u64 noise = hash_unique();
	bytes content = {};

	while (content.len < len) {
		noise = hash_fnv(HASH_FNV_START, &noise, sizeof(noise));
		put_raw(&content, &noise, sizeof(noise));
	}
	put_section(out, SECTION_FILLER, &content);
}

static void decode_sections(struct window *window, u32 wanted, struct dict_decoder *decoder,
			    struct cursor *in)
{
	while (!in->bad && in->at < in->end) {
		u64 section = get_varint(in);
		struct cursor content = get_part(in);

		if (section == SECTION_WAITS && wanted & WANT_WAITS && !window->waits)
			window->waits = waits_decode(decoder, &content);
		if (section == SECTION_TRACE && wanted & WANT_TRACE && !window->trace)
			window->trace = trace_decode(window, decoder, &content);
		in->bad |= content.bad;
	}
}

void window_encode(const struct window *window, struct dict_encoder *encoder, bytes *out)
{
	encode_id(&window->id, out);
	put_id(out, encoder, DICT_PROPERTY, window->origin);
	put_varint(out, window->keys | (window->leaves.len ? THINNED : 0));
	put_varint(out, window->start_ns);
	put_varint(out, window->end_ns - window->start_ns);
	encode_events(window, encoder->dict, out);
	encode_totals(window, out);
	rows_encode(window, encoder, out);
	encode_sections(window, encoder, out);
}

bool window_decode(struct window *window, u32 wanted, struct dict_decoder *decoder,
		   struct cursor *in)
{
	u32 keys;

	window->events.len = window->counters.len = window->totals.len = 0;
	id_table_clear(&window->rows);
	id_table_clear(&window->leaves);
	window_drop_detail(window);
	if (!window_decode_id(&window->id, in))
		return false;

	window->origin = get_id(in, decoder, DICT_PROPERTY);
	keys = get_bounded(in, U32_MAX);
	window->keys = keys & ~THINNED;
	window->start_ns = get_bounded(in, MAX_TIME_NS);
	window->end_ns = window->start_ns + get_bounded(in, MAX_TIME_NS - window->start_ns);
	decode_events(window, decoder->dict, in);
	decode_totals(window, in);
	rows_decode(window, keys & THINNED, decoder, in);
	decode_sections(window, wanted, decoder, in);
	return !in->bad;
}

void anchor_encode(const struct anchor *anchor, const struct dict *dict, bytes *out)
{
	put_string(out, dict_string(dict, anchor->boot));
	put_varint(out, anchor->boottime_ns);
	put_varint(out, anchor->realtime_ns);
}

bool anchor_decode(struct anchor *anchor, struct dict *dict, struct cursor *in)
{
	anchor->boot = get_name(dict, in);
	anchor->boottime_ns = get_bounded(in, MAX_TIME_NS);
	anchor->realtime_ns = (s64)get_bounded(in, MAX_TIME_NS - 1);
	return !in->bad;
}
