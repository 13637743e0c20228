// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "store/window_codec.h"

#define MAX_WINDOW_NUMBER (1ULL << 62)
#define MAX_TIME_NS (1ULL << 62)

/* The columns of a run of rows, in the order of the file and of its sorting. */
enum column {
	COLUMN_CPU,
	COLUMN_CONTEXT,
	COLUMN_TASK,
	COLUMN_STACK,
	COLUMNS
};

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

static u32 get_event(const struct window *window, struct cursor *in)
{
	in->bad |= !window->events.len;
	return get_bounded(in, window->events.len - 1);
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
		struct window_total total = { .event = get_event(window, in) };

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

static u32 column_value(const struct row_key *key, enum column column)
{
	const u32 values[COLUMNS] = { key->cpu, key->context, key->task, key->stack };

	return values[column];
}

static int compare_runs(const struct row *a, const struct row *b)
{
	return COMPARE(a->key.event, b->key.event) ?: COMPARE(a->key.period, b->key.period);
}

static const struct sort_key row_order[] = {
	SORT_KEY(struct row, key.event), SORT_KEY(struct row, key.period),
	SORT_KEY(struct row, key.cpu),	 SORT_KEY(struct row, key.context),
	SORT_KEY(struct row, key.task),	 SORT_KEY(struct row, key.stack),
};

static void encode_run(const struct row *rows, size_t count, bytes *out)
{
	put_varint(out, count);
	put_varint(out, rows->key.event);
	put_varint(out, rows->key.period);
	for (int column = 0; column < COLUMNS; column++) {
		u64 previous = 0;

		for (size_t i = 0; i < count; i++)
			put_delta(out, &previous, column_value(&rows[i].key, column));
	}
	for (size_t i = 0; i < count; i++)
		put_varint(out, rows[i].samples);
	for (size_t i = 0; i < count && !rows->key.period; i++)
		put_varint(out, rows[i].own_count);
}

static void encode_rows(const struct window *window, struct dict_encoder *encoder, bytes *out)
{
	VEC(struct row) rows = {};

	vec_reserve(&rows, window->rows.len);
	for (u32 i = 0; i < window->rows.len; i++) {
		struct row row = *window_row(window, i);

		row.key.task = dict_encoder_export(encoder, DICT_TASK, row.key.task);
		row.key.stack = dict_encoder_export(encoder, DICT_STACK, row.key.stack);
		vec_push(&rows, row);
	}
	sort_by_keys(rows.at, rows.len, sizeof(*rows.at), row_order, ARRAY_SIZE(row_order));

	for (size_t start = 0, end = 0; start < rows.len; start = end) {
		while (end < rows.len && !compare_runs(&rows.at[start], &rows.at[end]))
			end++;
		encode_run(&rows.at[start], end - start, out);
	}
	put_varint(out, 0);
	vec_free(&rows);
}

/* Returns a cursor at the column that @in is at, and moves @in past it. */
static struct cursor take_column(struct cursor *in, size_t count)
{
	struct cursor column = *in;

	while (count--)
		get_varint(in);
	return column;
}

static void decode_run(struct window *window, struct dict_decoder *decoder, size_t count,
		       struct cursor *in)
{
	struct row_key key = { .event = get_event(window, in) };
	struct cursor columns[COLUMNS], samples, counts;
	u64 values[COLUMNS] = {};

	key.period = get_varint(in);
	array_for_each(column, columns)
		*column = take_column(in, count);
	samples = take_column(in, count);
	counts = take_column(in, key.period ? 0 : count);

	while (count-- && !in->bad) {
		struct row *row;

		for (int column = 0; column < COLUMNS; column++)
			get_delta(&columns[column], &values[column]);
		key.cpu = values[COLUMN_CPU];
		key.context = values[COLUMN_CONTEXT];
		key.task = dict_decoder_import(decoder, DICT_TASK, values[COLUMN_TASK]);
		key.stack = dict_decoder_import(decoder, DICT_STACK, values[COLUMN_STACK]);

		/* Rows whose IDs were lost fall together. */
		row = table_entry(&window->rows, &key);
		in->bad |=
			__builtin_add_overflow(row->samples, get_varint(&samples), &row->samples);
		if (!key.period)
			in->bad |= __builtin_add_overflow(row->own_count, get_varint(&counts),
							  &row->own_count);
	}
}

void window_encode(const struct window *window, struct dict_encoder *encoder, bytes *out)
{
	encode_id(&window->id, out);
	put_varint(out, dict_encoder_export(encoder, DICT_PROPERTY, window->origin));
	put_varint(out, window->keys);
	put_varint(out, window->start_ns);
	put_varint(out, window->end_ns - window->start_ns);
	encode_events(window, encoder->dict, out);
	encode_totals(window, out);
	encode_rows(window, encoder, out);
}

bool window_decode(struct window *window, struct dict_decoder *decoder, struct cursor *in)
{
	size_t count;

	window->events.len = window->counters.len = window->totals.len = 0;
	table_clear(&window->rows);
	if (!window_decode_id(&window->id, in))
		return false;

	window->origin = dict_decoder_import(decoder, DICT_PROPERTY, get_varint(in));
	window->keys = get_bounded(in, U32_MAX);
	window->start_ns = get_bounded(in, MAX_TIME_NS);
	window->end_ns = window->start_ns + get_bounded(in, MAX_TIME_NS - window->start_ns);
	decode_events(window, decoder->dict, in);
	decode_totals(window, in);
	while ((count = get_count(in, COLUMNS + 1)))
		decode_run(window, decoder, count, in);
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
