// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "format/row_codec.h"
#include "format/trace_codec.h"
#include "format/waits_codec.h"
#include "format/window_codec.h"

#define MAX_WINDOW_NUMBER (1ULL << 62)
/* Is stored among the keys. */
#define THINNED (1U << 6)

/* One window on its way out, or in. */
struct coder {
	struct precedent *precedent; /* NULL outside a series */
	size_t places[NUMBER_LISTS];
	union {
		bytes *outs;
		struct cursor *ins;
	};
};

static bytes *out_for(const struct coder *coder, enum window_payload_part part)
{
	return &coder->outs[coder->precedent ? part : 0];
}

static struct cursor *in_for(const struct coder *coder, enum window_payload_part part)
{
	return &coder->ins[coder->precedent ? part : 0];
}

void precedent_free(struct precedent *precedent)
{
	array_for_each(list, precedent->numbers)
		vec_free(list);
	id_table_free(&precedent->threads);
}

/* The number that had the next place of @list before, or NULL. */
static u64 *next_previous(struct coder *coder, enum number_list list)
{
	return coder->precedent ?
		       vec_reach(&coder->precedent->numbers[list], coder->places[list]++) :
		       NULL;
}

static void put_after(bytes *out, u64 *previous, u64 value)
{
	if (previous)
		put_delta(out, previous, value);
	else
		put_varint(out, value);
}

static u64 get_after(struct cursor *in, u64 *previous)
{
	return previous ? get_delta(in, previous) : get_varint(in);
}

static void put_number(struct coder *coder, enum number_list list, u64 value)
{
	put_after(out_for(coder, WINDOW_PART_NUMBERS), next_previous(coder, list), value);
}

static u64 get_number(struct coder *coder, enum number_list list)
{
	return get_after(in_for(coder, WINDOW_PART_NUMBERS), next_previous(coder, list));
}

static void encode_id(const struct window_id *id, struct precedent *precedent, bytes *out)
{
	u64 next = 0;

	put_after(out, precedent ? &precedent->stream : NULL, id->stream);
	put_varint(out, id->ranges.len);
	vec_for_each(range, &id->ranges) {
		put_after(out, precedent && !next ? &precedent->next_number : NULL,
			  range->first - next);
		put_varint(out, range->last - range->first);
		next = range->last + 1;
	}
	if (precedent)
		precedent->next_number = next;
}

bool window_decode_id(struct window_id *id, struct precedent *precedent, struct cursor *in)
{
	u64 next = 0;

	id->stream = get_after(in, precedent ? &precedent->stream : NULL);
	id->ranges.len = 0;
	for (size_t count = get_bounded(in, WINDOW_MAX_RANGES);
	     count && !in->bad && next <= MAX_WINDOW_NUMBER; count--) {
		u64 gap = get_after(in, precedent && !next ? &precedent->next_number : NULL);
		struct range range = { .first = next + gap };

		in->bad |= gap > MAX_WINDOW_NUMBER;
		range.last = range.first + get_bounded(in, MAX_WINDOW_NUMBER);
		vec_push(&id->ranges, range);
		next = range.last + 1;
	}
	if (precedent)
		precedent->next_number = next;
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
static void encode_events(const struct window *window, const struct dict *dict, struct coder *coder)
{
	bytes *out = out_for(coder, WINDOW_PART_NAMES);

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
		put_number(coder, NUMBERS_COUNTERS, counter->growth);
	}
}

static void decode_events(struct window *window, struct dict *dict, struct coder *coder)
{
	struct cursor *in = in_for(coder, WINDOW_PART_NAMES);

	for (size_t count = get_bounded(in, WINDOW_MAX_EVENTS); count; count--) {
		struct window_event event = { .name = get_name(dict, in) };

		event.meaning = get_name(dict, in);
		event.pmu = get_name(dict, in);
		event.core = get_name(dict, in);
		vec_push(&window->events, event);
	}

	for (size_t count = get_bounded(in, WINDOW_MAX_COUNTERS); count && !in->bad; count--) {
		struct window_counter counter = { .name = get_name(dict, in) };

		counter.growth = get_number(coder, NUMBERS_COUNTERS);
		vec_push(&window->counters, counter);
	}
}

static void encode_totals(const struct window *window, struct coder *coder)
{
	bytes *out = out_for(coder, WINDOW_PART_NAMES);

	put_varint(out, window->totals.len);
	vec_for_each(total, &window->totals) {
		put_varint(out, total->event);
		put_varint(out, total->cpu + 1); /* WINDOW_ANY_CPU becomes 0 */
		put_number(coder, NUMBERS_TOTALS, total->recorded);
		put_number(coder, NUMBERS_TOTALS, total->lost);
		put_number(coder, NUMBERS_TOTALS, total->throttled);
		put_number(coder, NUMBERS_TOTALS, total->count);
		put_number(coder, NUMBERS_TOTALS, total->enabled_ns);
		put_number(coder, NUMBERS_TOTALS, total->running_ns);
	}
}

static void decode_totals(struct window *window, struct coder *coder)
{
	struct cursor *in = in_for(coder, WINDOW_PART_NAMES);
	const struct cursor *numbers = in_for(coder, WINDOW_PART_NUMBERS);

	for (size_t count = get_count(in, 2); count && !numbers->bad; count--) {
		struct window_total total = { .event = get_event_index(window, in) };

		total.cpu = get_bounded(in, U32_MAX) - 1;
		total.recorded = get_number(coder, NUMBERS_TOTALS);
		total.lost = get_number(coder, NUMBERS_TOTALS);
		total.throttled = get_number(coder, NUMBERS_TOTALS);
		total.count = get_number(coder, NUMBERS_TOTALS);
		total.enabled_ns = get_number(coder, NUMBERS_TOTALS);
		total.running_ns = get_number(coder, NUMBERS_TOTALS);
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

static void encode_sections(const struct window *window, struct precedent *precedent,
			    struct dict_encoder *encoder, bytes *out)
{
	bytes content = {};

	if (window->waits) {
		waits_encode(window->waits, encoder, &content);
		put_section(out, SECTION_WAITS, &content);
	}
	if (window->trace) {
		trace_encode(window, precedent, encoder, &content);
		put_section(out, SECTION_TRACE, &content);
	}
}

void window_encode_filler(size_t len, bytes *out)
{
	u64 noise = out->len;
	bytes content = {};

	while (content.len < len) {
		noise = hash_fnv(HASH_FNV_START, &noise, sizeof(noise));
		put_raw(&content, &noise, sizeof(noise));
	}
	put_section(out, SECTION_FILLER, &content);
}

static void decode_sections(struct window *window, struct precedent *precedent, u32 wanted,
			    struct dict_decoder *decoder, struct cursor *in)
{
	while (!in->bad && in->at < in->end) {
		u64 section = get_varint(in);
		struct cursor content = get_part(in);

		if (section == SECTION_WAITS && wanted & WANT_WAITS && !window->waits)
			window->waits = waits_decode(decoder, &content);
		if (section == SECTION_TRACE && wanted & WANT_TRACE && !window->trace)
			window->trace = trace_decode(window, precedent, decoder, &content);
		in->bad |= content.bad;
	}
}

void window_encode_after(const struct window *window, struct precedent *precedent,
			 struct dict_encoder *encoder, bytes *parts)
{
	struct coder coder = { precedent, .outs = parts };
	bytes *names = out_for(&coder, WINDOW_PART_NAMES), sections = {};

	encode_id(&window->id, precedent, parts);
	put_id(names, encoder, DICT_PROPERTY, window->origin);
	put_varint(names, window->keys | (window->leaves.len ? THINNED : 0));
	put_after(out_for(&coder, WINDOW_PART_NUMBERS), precedent ? &precedent->end_ns : NULL,
		  window->start_ns);
	put_number(&coder, NUMBERS_DURATION, window->end_ns - window->start_ns);
	encode_events(window, encoder->dict, &coder);
	encode_totals(window, &coder);
	rows_encode(window, encoder, out_for(&coder, WINDOW_PART_ROWS));
	encode_sections(window, precedent, encoder, precedent ? &sections : parts);
	if (!precedent)
		return;
	precedent->end_ns = window->end_ns;
	put_part(&parts[WINDOW_PART_SECTIONS], &sections);
	vec_free(&sections);
}

void window_encode(const struct window *window, struct dict_encoder *encoder, bytes *out)
{
	window_encode_after(window, NULL, encoder, out);
}

static void decode_times(struct window *window, struct coder *coder)
{
	struct cursor *in = in_for(coder, WINDOW_PART_NUMBERS);
	struct precedent *precedent = coder->precedent;
	u64 duration_ns;

	window->start_ns = get_after(in, precedent ? &precedent->end_ns : NULL);
	duration_ns = get_number(coder, NUMBERS_DURATION);
	in->bad |= window->start_ns > MAX_TIME_NS || duration_ns > MAX_TIME_NS - window->start_ns;
	window->end_ns = window->start_ns + duration_ns;
	if (precedent)
		precedent->end_ns = window->end_ns;
}

bool window_decode_after(struct window *window, struct precedent *precedent, u32 wanted,
			 struct dict_decoder *decoder, struct cursor *parts)
{
	struct coder coder = { precedent, .ins = parts };
	struct cursor *names = in_for(&coder, WINDOW_PART_NAMES), sections;
	u32 keys;

	window->events.len = window->counters.len = window->totals.len = 0;
	id_table_clear(&window->rows);
	id_table_clear(&window->leaves);
	window_drop_detail(window);
	if (!window_decode_id(&window->id, precedent, parts))
		return false;

	window->origin = get_id(names, decoder, DICT_PROPERTY);
	keys = get_bounded(names, U32_MAX);
	window->keys = keys & ~THINNED;
	decode_times(window, &coder);
	decode_events(window, decoder->dict, &coder);
	decode_totals(window, &coder);
	rows_decode(window, keys & THINNED, decoder, in_for(&coder, WINDOW_PART_ROWS));
	if (precedent)
		sections = get_part(&parts[WINDOW_PART_SECTIONS]);
	decode_sections(window, precedent, wanted, decoder, precedent ? &sections : parts);
	for (int part = 0; part < WINDOW_PARTS; part++)
		if (in_for(&coder, part)->bad)
			return false;
	return !precedent || !sections.bad;
}

bool window_decode(struct window *window, u32 wanted, struct dict_decoder *decoder,
		   struct cursor *in)
{
	return window_decode_after(window, NULL, wanted, decoder, in);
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
