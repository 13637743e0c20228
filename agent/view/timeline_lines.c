// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "query/histogram.h"
#include "view/timeline_lines.h"

/* The event that a step's lines are ranked by. It changes where the sampling fell back to a timer. */
struct step_lead {
	size_t event;
	struct u128 count;
};

struct builder {
	struct timeline_lines *lines;
	struct step_lead *leads;
	unsigned int max_top;
	bool has_symbols;
};

/* @values begin with the tag. */
static struct timeline_line *line_of(struct timeline_lines *lines, const u32 *values)
{
	u32 number = id_table_add(&lines->numbers, values);

	if (number == lines->all.len)
		vec_push(&lines->all,
			 (struct timeline_line){
				 .step = strtoul(dict_string(lines->dict, values[0]), NULL, 10) });
	return &lines->all.at[number];
}

static void add_samples(struct builder *builder, const struct histogram *hist, size_t event)
{
	vec_for_each(from, &hist->lines) {
		struct timeline_line *line = line_of(builder->lines, from->values);
		struct step_lead *lead = &builder->leads[line->step];

		u128_add(&line->samples, from->cells[event].samples);
		if (u128_is_zero(lead->count))
			lead->event = event;
		if (lead->event != event)
			continue;
		u128_add(&lead->count, from->cells[event].count);
		u128_add(&line->count, from->cells[event].count);
	}
}

/* The histogram's lines come the largest first. */
static void add_top(struct builder *builder, const struct histogram *hist, size_t event)
{
	struct timeline_lines *lines = builder->lines;

	vec_for_each(from, &hist->lines) {
		struct timeline_line *line = line_of(lines, from->values);
		struct u128 count = from->cells[event].count;

		if (builder->leads[line->step].event != event || u128_is_zero(count) ||
		    line->nr_top == builder->max_top)
			continue;
		text_append(&line->top, "%s%s %.0f%%", line->nr_top++ ? ", " : "",
			    dict_string(lines->dict, from->values[lines->nr_keys + 1]),
			    u128_percent(count, line->count));
	}
}

static void add_waits(struct builder *builder, const struct histogram *hist, size_t event,
		      bool is_blocked)
{
	vec_for_each(from, &hist->lines) {
		struct timeline_line *line = line_of(builder->lines, from->values);
		double ns = u128_to_double(from->cells[event].count);

		*(is_blocked ? &line->times.blocked_ns : &line->times.runnable_ns) += ns;
		if (is_blocked && ns && builder->has_symbols && !line->waits_in)
			line->waits_in = from->values[builder->lines->nr_keys + 1];
	}
}

static void add_event(struct builder *builder, const struct stack_sums *sums, size_t event)
{
	const struct event_sum *sum = &sums->summary.events.at[event];
	const struct dict *dict = sums->config.dict;
	struct histogram hist;

	histogram_init(&hist, sums, &(struct histogram_options){ .lead_event = event });
	if (sum->is_wait) {
		add_waits(builder, &hist, event,
			  !strcmp(dict_string(dict, sum->event.meaning), BLOCKED_NAME));
	} else {
		add_samples(builder, &hist, event);
		if (builder->has_symbols)
			add_top(builder, &hist, event);
	}
	histogram_free(&hist);
}

static void add_times(struct timeline_lines *lines, const struct stack_sums *sums)
{
	for (u32 group = 0; group < sums->times.len; group++) {
		struct group_times *to = &line_of(lines, id_table_at(&sums->groups, group))->times;

		to->running_ns += sums->times.at[group].running_ns;
		to->runnable_ns += sums->times.at[group].runnable_ns;
		to->blocked_ns += sums->times.at[group].blocked_ns;
	}
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct timeline_line *a = left, *b = right;
	const struct timeline_lines *lines = context;
	int order = COMPARE(a->step, b->step) ?: COMPARE(b->times.running_ns, a->times.running_ns);

	order = order ?: u128_compare(b->count, a->count);
	order = order ?: COMPARE(b->times.runnable_ns, a->times.runnable_ns);
	for (size_t i = 0; !order && i < lines->nr_keys; i++)
		order = strcmp(dict_string(lines->dict, a->values[i]),
			       dict_string(lines->dict, b->values[i]));
	return order;
}

void timeline_lines_init(struct timeline_lines *lines, const struct stack_sums *sums, u32 nr_steps,
			 size_t nr_keys, unsigned int max_top)
{
	struct builder builder = { lines, mem_zalloc(nr_steps + 1, sizeof(struct step_lead)),
				   max_top, sums->config.keys->len > nr_keys + 1 };
	size_t key_bytes = (nr_keys + 1) * sizeof(u32);

	*lines = (struct timeline_lines){ .dict = sums->config.dict, .nr_keys = nr_keys };
	id_table_init(&lines->numbers, key_bytes, key_bytes);
	for (size_t event = 0; event < sums->summary.events.len; event++)
		add_event(&builder, sums, event);
	add_times(lines, sums);
	for (u32 i = 0; i < lines->all.len; i++) {
		lines->all.at[i].values = (const u32 *)id_table_at(&lines->numbers, i) + 1;
		lines->all.at[i].step_count = builder.leads[lines->all.at[i].step].count;
	}
	if (lines->all.len)
		qsort_r(lines->all.at, lines->all.len, sizeof(*lines->all.at), compare_lines,
			lines);
	free(builder.leads);
}

void timeline_lines_free(struct timeline_lines *lines)
{
	vec_for_each(line, &lines->all)
		free(line->top);
	vec_free(&lines->all);
	id_table_free(&lines->numbers);
}
