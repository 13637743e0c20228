// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "exchange/excerpt_rows.h"
#include "profile/waits.h"

struct filter {
	const struct selection *selection;
	struct row_frame place;
};

char *excerpt_rows_note(const struct selection *selection)
{
	char *note = NULL;

	vec_for_each(condition, &selection->conditions)
		vec_for_each(value, &condition->values)
			if (!key_is_of_window(&condition->key))
				text_append(&note, "%s --where %s=%s",
					    note ? "" : "holds only the samples of",
					    condition->key.name, *value);
	return note;
}

static bool takes_frame(const struct filter *filter, const struct row_key *key, u32 frame)
{
	const struct row row = { .key = *key };
	struct row_frame place = filter->place;

	place.row = &row;
	place.frame = frame;
	return selection_takes_row(filter->selection, &place);
}

static bool takes(const struct filter *filter, const struct row_key *key)
{
	return takes_frame(filter, key, dict_stack(filter->place.dict, key->stack).frame);
}

static bool takes_span(const struct filter *filter, const struct span *span)
{
	const struct row_frame *place = &filter->place;
	const char *meaning = context_is_runnable(span->context) ? RUNNABLE_NAME : BLOCKED_NAME;
	int event = window_find_event(place->window, place->dict, meaning);

	return takes(filter, &(struct row_key){ .task = span->task,
						.stack = span->stack,
						.cpu = span->cpu,
						.event = MAX(event, 0),
						.context = span->context });
}

enum table_kind {
	TABLE_OF_ROWS,
	TABLE_OF_LEAVES,
	TABLE_OF_TASKS, /* its entries begin with one */
};

static void filter_table(const struct filter *filter, struct id_table *table, enum table_kind kind)
{
	struct id_table whole = *table;

	id_table_init(table, whole.key_size, whole.entry_size);
	for (u32 i = 0; i < whole.len; i++) {
		const void *entry = id_table_at(&whole, i);
		struct row_key key = { .task = *(const u32 *)entry };

		if (kind != TABLE_OF_TASKS)
			key = *(const struct row_key *)entry;
		if (kind == TABLE_OF_LEAVES ? takes_frame(filter, &key, key.frame) :
					      takes(filter, &key))
			memcpy(id_table_entry(table, entry), entry, whole.entry_size);
	}
	id_table_free(&whole);
}

static void filter_waits(const struct filter *filter, struct waits *waits)
{
	size_t kept = 0;

	vec_for_each(wait, &waits->longest) {
		if (takes_span(filter, &wait->span))
			waits->longest.at[kept++] = *wait;
		else
			vec_free(&wait->meanwhile);
	}
	waits->longest.len = kept;
	filter_table(filter, &waits->threads, TABLE_OF_TASKS);
	filter_table(filter, &waits->delays, TABLE_OF_TASKS);
}

/* The runs of other threads stay, as those of outsiders, or their CPUs would pass for idle. */
static void filter_trace(const struct filter *filter, struct trace *trace)
{
	size_t nr_samples = 0, nr_spans = 0;

	vec_for_each(sample, &trace->samples)
		if (takes(filter, &sample->key))
			trace->samples.at[nr_samples++] = *sample;
	vec_for_each(span, &trace->spans) {
		bool taken = takes_span(filter, span);

		span->flags |= taken ? 0 : SPAN_OUTSIDE;
		if (taken || !context_is_wait(span->context))
			trace->spans.at[nr_spans++] = *span;
	}
	trace->samples.len = nr_samples;
	trace->spans.len = nr_spans;
}

void excerpt_rows_filter(struct window *window, const struct selection *selection,
			 struct row_frame place)
{
	struct filter filter = { selection, place };

	filter.place.window = window;
	filter_table(&filter, &window->rows, TABLE_OF_ROWS);
	filter_table(&filter, &window->leaves, TABLE_OF_LEAVES);
	/* Without events nothing can have a value of the key "pmu". */
	if (!window->events.len)
		window_drop_detail(window);
	if (window->waits)
		filter_waits(&filter, window->waits);
	if (window->trace)
		filter_trace(&filter, window->trace);
	window_count_recorded(window);
}
