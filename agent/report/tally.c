// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "report/tally.h"

void tally_init(struct tally *tally, const struct tally_config *config)
{
	size_t key_bytes = config->keys->len * sizeof(u32);

	*tally = (struct tally){ .config = *config, .values = mem_zalloc(key_bytes, 1) };
	summary_init(&tally->summary, config->dict, config->per_pmu);
	table_init(&tally->numbers, key_bytes, key_bytes);
}

void tally_free(struct tally *tally)
{
	vec_for_each(line, &tally->lines)
		vec_free(&line->cells);
	vec_free(&tally->lines);
	table_free(&tally->numbers);
	summary_free(&tally->summary);
	free(tally->values);
}

static void fill_cells(const struct tally *tally, struct line *line)
{
	size_t events = tally->summary.events.len;

	if (line->cells.cap < events) {
		line->cells.at = mem_resize(line->cells.at, events, sizeof(struct cell));
		line->cells.cap = events;
	}
	while (line->cells.len < events)
		vec_push(&line->cells, (struct cell){});
}

/* For a caller, only the keys that depend on the frame are worked out again. */
static struct line *find_line(struct tally *tally, const struct place *place, bool is_caller)
{
	const key_vec *keys = tally->config.keys;
	u32 number;

	for (size_t i = 0; i < keys->len; i++)
		if (!is_caller || keys->at[i].kind == KEY_DSO || keys->at[i].kind == KEY_SYMBOL)
			tally->values[i] = key_value(&keys->at[i], place);

	number = table_add(&tally->numbers, tally->values);
	if (number == tally->lines.len)
		vec_push(&tally->lines, (struct line){});
	fill_cells(tally, &tally->lines.at[number]);
	return &tally->lines.at[number];
}

static void add_row(struct tally *tally, struct place *place, u32 event)
{
	struct stack stack = dict_stack(place->dict, place->row->key.stack);
	struct u128 count = row_count(place->row);
	struct line *line;

	place->frame = stack.frame;
	if (!selection_takes_row(tally->config.selection, place))
		return;
	summary_add_row(&tally->summary, event, place->row);
	line = find_line(tally, place, false);
	u128_add(&line->cells.at[event].samples, u128_from(place->row->samples));
	u128_add(&line->cells.at[event].count, count);

	tally->nr_rows++;
	while (tally->config.children) {
		if (line->last_row != tally->nr_rows) {
			u128_add(&line->cells.at[event].children, count);
			u128_add(&line->cells.at[event].children_samples,
				 u128_from(place->row->samples));
		}
		line->last_row = tally->nr_rows;
		if (stack.caller == ID_NONE)
			break;
		stack = dict_stack(place->dict, stack.caller);
		place->frame = stack.frame;
		line = find_line(tally, place, true);
	}
}

static const struct window_counter *find_counter(const struct tally_config *config,
						 const struct window *window)
{
	vec_for_each(counter, &window->counters)
		if (!strcmp(dict_string(config->dict, counter->name), config->per_counter))
			return counter;
	return NULL;
}

void tally_add(struct tally *tally, const struct window *window, const struct dates *dates)
{
	const struct tally_config *config = &tally->config;
	struct place place = { config->dict, config->namer, window, NULL, ID_NONE };
	const struct window_counter *per = config->per_counter ? find_counter(config, window) :
								 NULL;
	u32 sums[WINDOW_MAX_EVENTS];

	if (!selection_takes_window(config->selection, &place, dates, config->warnings))
		return;
	if (config->per_counter && !per) {
		tally->lacked_counter = true;
		return;
	}
	summary_add_window(&tally->summary, window, dates, sums);
	if (per)
		summary_add_units(&tally->summary, sums, window->events.len, per->growth);
	for (u32 i = 0; i < window->rows.len; i++) {
		place.row = window_row(window, i);
		add_row(tally, &place, sums[place.row->key.event]);
	}
}

static bool was_counted_at(const struct tally *tally, const struct event_sum *sum,
			   enum key_kind kind, u32 value)
{
	bool found = false;
	u64 cpu;

	if (kind == KEY_CPU && parse_u64(dict_string(tally->config.dict, value), &cpu))
		return cpu >= CPUSET_MAX || cpuset_has(&sum->cpus, (int)cpu);
	vec_for_each(member, &sum->members)
		found |= member->pmu == value;
	return kind != KEY_PMU || found;
}

bool tally_was_counted(const struct tally *tally, const struct line *line, size_t event)
{
	const struct event_sum *sum = &tally->summary.events.at[event];
	bool counted = event_was_counted(sum);

	for (size_t i = 0; counted && i < tally->config.keys->len; i++)
		counted =
			was_counted_at(tally, sum, tally->config.keys->at[i].kind, line->values[i]);
	return counted;
}

struct u128 tally_weight(const struct tally *tally, const struct line *line, size_t event)
{
	return tally->config.children ? line->cells.at[event].children :
					line->cells.at[event].count;
}

/* Names break ties, so that every machine gives the same order. */
static int compare_lines(const void *left, const void *right, void *context)
{
	const struct line *a = left, *b = right;
	const struct tally *tally = context;
	int order = 0;

	for (size_t i = 0; !order && i < tally->summary.events.len; i++)
		order = u128_compare(tally_weight(tally, b, i), tally_weight(tally, a, i));
	for (size_t i = 0; !order && i < tally->config.keys->len; i++)
		order = strcmp(dict_string(tally->config.dict, a->values[i]),
			       dict_string(tally->config.dict, b->values[i]));
	return order;
}

int tally_finish(struct tally *tally, struct error *err)
{
	const char *counter = tally->config.per_counter;

	if (tally->lacked_counter && !tally->summary.windows) {
		error_describe(err, -ENOENT, "the recording has no counter '%s'", counter);
		return error_advise(err, "Record one with --counter NAME=FILE.");
	}
	if (tally->lacked_counter)
		warn(tally->config.warnings, "--per leaves out the windows that do not have '%s'",
		     counter);

	summary_finish(&tally->summary);
	for (u32 i = 0; i < tally->lines.len; i++) {
		tally->lines.at[i].values = table_at(&tally->numbers, i);
		fill_cells(tally, &tally->lines.at[i]);
	}
	if (tally->lines.len)
		qsort_r(tally->lines.at, tally->lines.len, sizeof(struct line), compare_lines,
			tally);
	return 0;
}
