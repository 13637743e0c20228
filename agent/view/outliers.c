// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "view/report_header.h"
#include "query/noise.h"
#include "view/outliers.h"

#define ANY_EVENT SIZE_MAX

struct member {
	u32 name;
	struct u128 samples;
	struct sampled whole;
	VEC(const struct line *) lines;
	/* In percent: how much of its profile would have to move to match that of the rest. */
	double distance;
	double noise; /* what chance alone would make of that */
	u32 largest; /* the place where it has most to spare */
	double largest_points;
};

/* A function, say. */
struct place_sum {
	const u32 *values;
	double shares; /* of all members, added up, so that a busy one has no more say */
	double share; /* of the member at hand */
};

struct fleet {
	const struct histogram *hist;
	size_t event;
	struct id_table member_numbers;
	struct id_table place_numbers;
	VEC(struct member) members;
	VEC(struct place_sum) places;
	double inverse_sizes; /* of all members, added up */
};

static double share_of(const struct fleet *fleet, const struct member *member,
		       const struct line *line)
{
	return u128_to_double(line->cells[fleet->event].count) / member->whole.count;
}

static double inverse_size(const struct member *member)
{
	return member->whole.squares / member->whole.count / member->whole.count;
}

static struct place_sum *place_of(struct fleet *fleet, const struct line *line)
{
	u32 number = id_table_add(&fleet->place_numbers, line->values + 1);

	if (number == fleet->places.len)
		vec_push(&fleet->places, (struct place_sum){ .values = line->values + 1 });
	return &fleet->places.at[number];
}

static u32 count_members(const struct histogram *hist, size_t event)
{
	struct id_table names;
	u32 count;

	id_table_init(&names, sizeof(u32), sizeof(u32));
	vec_for_each(line, &hist->lines)
		if (event == ANY_EVENT || !u128_is_zero(line->cells[event].count))
			id_table_add(&names, line->values);
	count = names.len;
	id_table_free(&names);
	return count;
}

/* A board whose PMU fails has the timer's samples, and no cycles. */
static size_t choose_event(const struct histogram *hist)
{
	const event_sum_vec *events = &hist->summary->events;
	u32 most = 0, all = count_members(hist, ANY_EVENT);
	size_t chosen = hist->options.lead_event;

	for (size_t event = 0; event < events->len && most < all; event++) {
		bool may = hist->options.lead_event ? event == hist->options.lead_event :
						      !events->at[event].is_wait;
		u32 count = may ? count_members(hist, event) : 0;

		chosen = count > most ? event : chosen;
		most = MAX(most, count);
	}
	if (most < all)
		warn(hist->config->warnings,
		     "--outliers left out %u of %u candidates, for lack of %s%s", all - most, all,
		     events->at[chosen].is_wait ? "time in " : "samples of ",
		     events->at[chosen].title);
	return chosen;
}

static void gather(struct fleet *fleet)
{
	vec_for_each(line, &fleet->hist->lines) {
		struct member *member;
		u32 number;

		if (u128_is_zero(line->cells[fleet->event].count))
			continue;
		number = id_table_add(&fleet->member_numbers, line->values);
		if (number == fleet->members.len)
			vec_push(&fleet->members, (struct member){ .name = *line->values });
		member = &fleet->members.at[number];
		u128_add(&member->samples, line->cells[fleet->event].samples);
		member->whole.count += u128_to_double(line->cells[fleet->event].count);
		member->whole.squares += line->cells[fleet->event].squares;
		vec_push(&member->lines, line);
	}
	vec_for_each(member, &fleet->members) {
		fleet->inverse_sizes += inverse_size(member);
		for (size_t i = 0; i < member->lines.len; i++)
			place_of(fleet, member->lines.at[i])->shares +=
				share_of(fleet, member, member->lines.at[i]);
	}
}

static void measure(struct fleet *fleet, struct member *member)
{
	double others = (double)fleet->members.len - 1;
	double spread = inverse_size(member) +
			(fleet->inverse_sizes - inverse_size(member)) / others / others;

	for (size_t i = 0; i < member->lines.len; i++)
		place_of(fleet, member->lines.at[i])->share =
			share_of(fleet, member, member->lines.at[i]);
	vec_for_each(place, &fleet->places) {
		double points = 100 * (place->share - (place->shares - place->share) / others);
		double usual = MIN(place->shares / (others + 1), 1);

		member->distance += fabs(points) / 2;
		/* The mean deviation of a normal variable, or for a rare place of a Poisson one. */
		member->noise += 50 * MIN(sqrt(2 / M_PI * usual * (1 - usual) * spread), 2 * usual);
		if (points > member->largest_points) {
			member->largest = place - fleet->places.at;
			member->largest_points = points;
		}
		place->share = 0;
	}
}

static int compare_members(const void *left, const void *right, void *dict)
{
	const struct member *a = left, *b = right;

	return COMPARE(b->distance - b->noise, a->distance - a->noise) ?:
		       strcmp(dict_string(dict, a->name), dict_string(dict, b->name));
}

static void add_member(const struct fleet *fleet, const struct member *member, bool as_text,
		       struct result_table *results)
{
	const struct stack_sums_config *config = fleet->hist->config;
	const double percents[] = { member->distance, member->noise, member->largest_points };

	result_table_add(results, "%s", dict_string(config->dict, member->name));
	result_table_add_count(results, true, member->samples);
	array_for_each(percent, percents)
		result_table_add(results, as_text ? "%.2f%%" : "%.4f", *percent);
	for (size_t i = 1; i < config->keys->len; i++) {
		u32 value = fleet->places.at[member->largest].values[i - 1];

		if (member->largest_points > 0 && value != ID_NONE)
			result_table_add(results, "%s", dict_string(config->dict, value));
		else
			result_table_add_blank(results);
	}
}

static void print(struct fleet *fleet, enum format format, FILE *out)
{
	bool of_waits = fleet->hist->summary->events.at[fleet->event].is_wait;
	const char *const numbers[] = { of_waits ? "waits" : "samples", "distance", "noise",
					"excess" };
	const struct stack_sums_config *config = fleet->hist->config;
	struct result_table results = {};

	result_table_add_column(&results, NULL, config->keys->at->name, false);
	array_for_each(name, numbers)
		result_table_add_column(&results, NULL, *name, true);
	for (size_t i = 1; i < config->keys->len; i++)
		result_table_add_column(&results, NULL, config->keys->at[i].name, false);
	vec_for_each(member, &fleet->members)
		measure(fleet, member);
	qsort_r(fleet->members.at, fleet->members.len, sizeof(struct member), compare_members,
		config->dict);
	vec_for_each(member, &fleet->members)
		add_member(fleet, member, format == FORMAT_TEXT, &results);
	report_header_print_with(fleet->hist->summary, &results, format, config->warnings, out);
	result_table_free(&results);
}

int outliers_print(const struct histogram *hist, enum format format, FILE *out, struct error *err)
{
	size_t place_bytes = (hist->config->keys->len - 1) * sizeof(u32);
	struct fleet fleet = { .hist = hist, .event = choose_event(hist) };
	int ret = 0;

	id_table_init(&fleet.member_numbers, sizeof(u32), sizeof(u32));
	id_table_init(&fleet.place_numbers, place_bytes, place_bytes);
	gather(&fleet);
	if (fleet.members.len > 1) {
		print(&fleet, format, out);
	} else {
		error_describe(err, -ENODATA, "--outliers needs samples of more than one %s",
			       hist->config->keys->at->name);
		ret = error_advise(err, "Name the folders of several boards, or another key.");
	}
	vec_for_each(member, &fleet.members)
		vec_free(&member->lines);
	vec_free(&fleet.members);
	vec_free(&fleet.places);
	id_table_free(&fleet.member_numbers);
	id_table_free(&fleet.place_numbers);
	return ret;
}
