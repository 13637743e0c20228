// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "format/row_codec.h"

/* A spread is stored with three bits of mantissa, which compress well. */
#define SPREAD_STEPS 8
#define MAX_SPREAD_CODE (128 * SPREAD_STEPS)

/* The columns of a run of rows, in the order of the file and of its sorting. */
enum column {
	COLUMN_CPU,
	COLUMN_CONTEXT,
	COLUMN_TASK,
	COLUMN_STACK,
	COLUMNS
};

/* Rows of one event and period that are all exact, or all estimates. */
struct run {
	size_t count;
	struct row_key key;
	struct cursor columns[COLUMNS];
	struct cursor samples;
	struct cursor counts;
	struct cursor spreads;
};

/* The row's grain in samples, as a small floating-point number. */
static u64 encode_spread(const struct row *row)
{
	double spread = row_grain(row) / (double)(row->key.period ?: 1) * SPREAD_STEPS;
	u64 code = 0;

	while (spread >= 2 * SPREAD_STEPS && code < MAX_SPREAD_CODE - 2 * SPREAD_STEPS) {
		spread /= 2;
		code += SPREAD_STEPS;
	}
	return code + (u64)(MIN(spread, 2 * SPREAD_STEPS) + 0.5);
}

static double decode_variance(const struct row *row, u64 code)
{
	double unit = (double)(row->key.period ?: 1) / SPREAD_STEPS;

	for (; code >= 2 * SPREAD_STEPS; code -= SPREAD_STEPS)
		unit *= 2;
	return (double)code * unit * u128_to_double(row_count(row));
}

static u32 column_value(const struct row_key *key, enum column column)
{
	const u32 values[COLUMNS] = { key->cpu, key->context, key->task, key->stack };

	return values[column];
}

struct sorted_row {
	u64 period;
	u32 columns[COLUMNS];
	u16 event;
	u16 estimated;
	u32 number;
};

static const struct sort_member row_order[] = {
	SORT_MEMBER(struct sorted_row, event),
	SORT_MEMBER(struct sorted_row, period),
	SORT_MEMBER(struct sorted_row, estimated),
	SORT_MEMBER(struct sorted_row, columns[COLUMN_CPU]),
	SORT_MEMBER(struct sorted_row, columns[COLUMN_CONTEXT]),
	SORT_MEMBER(struct sorted_row, columns[COLUMN_TASK]),
	SORT_MEMBER(struct sorted_row, columns[COLUMN_STACK]),
};

static bool share_a_run(const struct sorted_row *a, const struct sorted_row *b)
{
	return a->event == b->event && a->period == b->period && a->estimated == b->estimated;
}

static void encode_run(const struct id_table *rows, const struct sorted_row *run, size_t count,
		       bytes *out, bytes *estimates)
{
	put_varint(out, count);
	put_varint(out, run->event);
	put_varint(out, run->period);
	for (int column = 0; column < COLUMNS; column++) {
		u64 previous = 0;

		for (size_t i = 0; i < count; i++)
			put_delta(out, &previous, run[i].columns[column]);
	}
	for (size_t i = 0; i < count; i++)
		put_varint(out, rows_at(rows, run[i].number)->samples);
	for (size_t i = 0; i < count && !run->period; i++)
		put_varint(out, rows_at(rows, run[i].number)->own_count);

	put_varint(estimates, run->estimated);
	for (size_t i = 0; i < count && run->estimated; i++)
		put_varint(estimates, encode_spread(rows_at(rows, run[i].number)));
}

/* @places is the table of key.stack. Which runs are estimates follows only if there are leaves. */
static void encode_table(const struct id_table *rows, enum dict_table places, bool thinned,
			 struct dict_encoder *encoder, bytes *out)
{
	struct sorted_row *sorted = mem_zalloc(rows->len + 1, sizeof(*sorted));
	bytes estimates = {};

	for (u32 i = 0; i < rows->len; i++) {
		struct row_key key = rows_at(rows, i)->key;

		key.task = dict_encoder_export(encoder, DICT_TASK, key.task);
		key.stack = dict_encoder_export(encoder, places, key.stack);
		sorted[i] = (struct sorted_row){ key.period, {}, key.event, key.estimated, i };
		for (int column = 0; column < COLUMNS; column++)
			sorted[i].columns[column] = column_value(&key, column);
	}
	sort_by_members(sorted, rows->len, sizeof(*sorted), row_order, ARRAY_SIZE(row_order));

	for (size_t start = 0, end = 0; start < rows->len; start = end) {
		while (end < rows->len && share_a_run(&sorted[start], &sorted[end]))
			end++;
		encode_run(rows, &sorted[start], end - start, out, &estimates);
	}
	put_varint(out, 0);
	if (thinned && estimates.len)
		put_raw(out, estimates.at, estimates.len);
	vec_free(&estimates);
	free(sorted);
}

void rows_encode(const struct window *window, struct dict_encoder *encoder, bytes *out)
{
	encode_table(&window->rows, DICT_STACK, window->leaves.len, encoder, out);
	if (window->leaves.len)
		encode_table(&window->leaves, DICT_FRAME, true, encoder, out);
}

static bool take_run(struct run *run, const struct window *window, struct cursor *in)
{
	*run = (struct run){ .count = get_count(in, COLUMNS + 1) };
	if (!run->count)
		return false;
	run->key.event = get_event_index(window, in);
	run->key.period = get_varint(in);
	array_for_each(column, run->columns)
		*column = get_column(in, run->count);
	run->samples = get_column(in, run->count);
	run->counts = get_column(in, run->key.period ? 0 : run->count);
	return !in->bad;
}

static bool decode_run(struct id_table *rows, enum dict_table places, struct run *run,
		       struct dict_decoder *decoder)
{
	struct row row = { .key = run->key };
	u64 values[COLUMNS] = {};

	while (run->count--) {
		for (int column = 0; column < COLUMNS; column++)
			get_delta(&run->columns[column], &values[column]);
		row.key.cpu = values[COLUMN_CPU];
		row.key.context = values[COLUMN_CONTEXT];
		row.key.task = dict_decoder_import(decoder, DICT_TASK, values[COLUMN_TASK]);
		row.key.stack = dict_decoder_import(decoder, places, values[COLUMN_STACK]);
		row.samples = get_varint(&run->samples);
		if (!row.key.period)
			row.own_count = get_varint(&run->counts);
		if (row.key.estimated)
			row.variance =
				decode_variance(&row, get_bounded(&run->spreads, MAX_SPREAD_CODE));
		/* Rows whose IDs were lost fall together. */
		if (values[COLUMN_CONTEXT] >= CONTEXTS || !rows_add(rows, &row))
			return false;
	}
	return !run->spreads.bad;
}

static void decode_table(struct window *window, enum dict_table places, bool thinned,
			 struct dict_decoder *decoder, struct cursor *in)
{
	struct id_table *rows = places == DICT_STACK ? &window->rows : &window->leaves;
	struct cursor estimates = *in;
	struct run run;

	/* They come after the runs, where a reader that knows nothing of them stops. */
	while (thinned && take_run(&run, window, &estimates))
		;
	while (take_run(&run, window, in)) {
		run.key.estimated = thinned && get_bounded(&estimates, 1);
		run.spreads = get_column(&estimates, run.key.estimated ? run.count : 0);
		in->bad = estimates.bad || !decode_run(rows, places, &run, decoder);
	}
	if (thinned && !in->bad)
		*in = estimates;
}

void rows_decode(struct window *window, bool thinned, struct dict_decoder *decoder,
		 struct cursor *in)
{
	decode_table(window, DICT_STACK, thinned, decoder, in);
	if (thinned)
		decode_table(window, DICT_FRAME, true, decoder, in);
}
