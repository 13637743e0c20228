// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "report/comparison.h"

/* Counts are of the time that the event ran, and of the samples that were not lost. */
static double exposure(const struct event_sum *sum, enum measure_kind measure)
{
	double whole = measure == MEASURE_PER_UNIT ? u128_to_double(sum->units) :
						     u128_to_double(sum->duration_ns) / 1e9;

	return whole / event_extrapolation(sum);
}

static void observe(const struct compared_event *event, const struct compared_line *line,
		    enum measure_kind measure, struct portion seen[SIDES])
{
	for (int side = 0; side < SIDES; side++)
		seen[side] = (struct portion){ line->sampled[side], event->wholes[side],
					       exposure(event->sums[side], measure) };
}

static struct change measure_change(const struct compared_event *event,
				    const struct compared_line *line, enum measure_kind measure,
				    size_t nr_tests)
{
	struct portion seen[SIDES];
	struct change change;

	observe(event, line, measure, seen);
	for (int side = 0; side < SIDES; side++) {
		double divisor = measure == MEASURE_SHARE ? seen[side].whole.count / 100 :
							    seen[side].exposure;

		change.values[side] = divisor > 0 ? seen[side].part.count / divisor : NAN;
	}
	change.significant = (measure == MEASURE_SHARE ? share_exceeds_noise : rate_exceeds_noise)(
		&seen[SIDE_OLD], &seen[SIDE_NEW], nr_tests);
	return change;
}

void comparison_judge(const struct comparison *comparison, const struct compared_event *event,
		      struct compared_line *line, size_t nr_tests)
{
	const double *values = line->changes[comparison->deciding].values;
	double old_total;

	for (int measure = 0; measure < MEASURES; measure++)
		line->changes[measure] = measure_change(event, line, measure, nr_tests);
	old_total = event->total.changes[comparison->deciding].values[SIDE_OLD];
	line->points = old_total > 0 ? 100 * (values[SIDE_NEW] - values[SIDE_OLD]) / old_total :
				       NAN;
}

bool comparison_regressed(const struct comparison *comparison, const struct compared_line *line,
			  double points)
{
	const struct change *change = &line->changes[comparison->deciding];

	/* From an old total of 0, any rise is more than any number of points. */
	return change->significant &&
	       (line->points > points ||
		(isnan(line->points) && change->values[SIDE_NEW] > change->values[SIDE_OLD]));
}

static void add_cell(struct compared_line *line, enum side side, const struct cell *cell)
{
	u128_add(&line->samples[side], cell->samples);
	line->sampled[side].count += u128_to_double(cell->count);
	line->sampled[side].squares += cell->squares;
}

static void pair_lines(const struct comparison *comparison, struct compared_event *event)
{
	size_t key_bytes = comparison->intakes->config.keys->len * sizeof(u32);
	struct table numbers;

	table_init(&numbers, key_bytes, key_bytes);
	for (int side = 0; side < SIDES; side++) {
		vec_for_each(line, &comparison->tallies[side].lines) {
			const struct cell *cell = &line->cells[event->indexes[side]];
			u32 number;

			if (u128_is_zero(cell->samples))
				continue;
			number = table_add(&numbers, line->values);
			if (number == event->lines.len)
				vec_push(&event->lines,
					 (struct compared_line){ .values = line->values });
			add_cell(&event->lines.at[number], side, cell);
			add_cell(&event->total, side, cell);
		}
		event->wholes[side] = event->total.sampled[side];
	}
	table_free(&numbers);
}

static double size_of_change(const struct compared_line *line)
{
	return isnan(line->points) ? 0 : fabs(line->points);
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct compared_line *a = left, *b = right;
	const struct intake_config *config = context;
	int order = COMPARE(size_of_change(b), size_of_change(a));

	for (size_t i = 0; !order && i < config->keys->len; i++)
		order = strcmp(dict_string(config->dict, a->values[i]),
			       dict_string(config->dict, b->values[i]));
	return order;
}

static void compare_event(const struct comparison *comparison, struct compared_event *event)
{
	struct intake_config config = comparison->intakes->config;
	size_t nr_tests = 1;

	pair_lines(comparison, event);
	vec_for_each(line, &event->lines) {
		struct portion seen[SIDES];

		observe(event, line, MEASURE_SHARE, seen);
		nr_tests += noise_is_testable(&seen[SIDE_OLD], &seen[SIDE_NEW]);
	}
	/* The lines' points are of the total, so that comes first. */
	comparison_judge(comparison, event, &event->total, nr_tests);
	vec_for_each(line, &event->lines)
		comparison_judge(comparison, event, line, nr_tests);
	if (event->lines.len)
		qsort_r(event->lines.at, event->lines.len, sizeof(*event->lines.at), compare_lines,
			&config);
}

static const struct event_sum *find_twin(const struct summary *summary, const struct event_sum *sum)
{
	vec_for_each(other, &summary->events)
		if (other->event.meaning == sum->event.meaning && event_was_counted(other))
			return other;
	return NULL;
}

static void pair_events(struct comparison *comparison)
{
	const struct summary *old = &comparison->intakes[SIDE_OLD].summary;
	const struct summary *new = &comparison->intakes[SIDE_NEW].summary;
	struct warnings *warnings = comparison->intakes->config.warnings;

	vec_for_each(sum, &old->events) {
		const struct event_sum *twin = find_twin(new, sum);

		if (twin && event_was_counted(sum))
			vec_push(&comparison->events,
				 (struct compared_event){
					 .sums = { sum, twin },
					 .indexes = { sum - old->events.at, twin - new->events.at },
				 });
		else if (event_was_counted(sum))
			warn(warnings, "only the old side has %s", sum->title);
	}
	vec_for_each(sum, &new->events)
		if (event_was_counted(sum) && !find_twin(old, sum))
			warn(warnings, "only the new side has %s", sum->title);
}

/* A gate that has nothing to go by must not pass. */
static int check_side(const struct intake *intake, const char *name, struct error *err)
{
	const char *counter = intake->config.per_counter;

	if (!intake->sums.len) {
		error_describe(err, -ENODATA, "the %s side has no samples", name);
		return error_advise(err, "'fieldprof report --sort firmware' or '--timeline 1h' "
					 "shows what there is to select.");
	}
	vec_for_each(sum, &intake->summary.events)
		if (!counter || !u128_is_zero(sum->units))
			return 0;
	error_describe(err, -ENODATA, "'%s' did not grow on the %s side", counter, name);
	return error_advise(err, "Name another counter with --per, or leave it out.");
}

int comparison_init(struct comparison *comparison, const struct intake intakes[SIDES],
		    struct error *err)
{
	*comparison = (struct comparison){
		.intakes = intakes,
		.deciding = intakes->config.per_counter ? MEASURE_PER_UNIT : MEASURE_SHARE,
	};
	for (int side = 0; side < SIDES; side++)
		tally_init(&comparison->tallies[side], &intakes[side], &(struct tally_options){});
	if (check_side(&intakes[SIDE_OLD], "old", err) ||
	    check_side(&intakes[SIDE_NEW], "new", err))
		return err->code;
	pair_events(comparison);
	vec_for_each(event, &comparison->events)
		compare_event(comparison, event);
	if (comparison->events.len)
		return 0;
	error_describe(err, -ENODATA, "the two sides have no event in common");
	return error_advise(err, "Record both with the same -e.");
}

void comparison_free(struct comparison *comparison)
{
	vec_for_each(event, &comparison->events)
		vec_free(&event->lines);
	vec_free(&comparison->events);
	array_for_each(tally, comparison->tallies)
		tally_free(tally);
}
