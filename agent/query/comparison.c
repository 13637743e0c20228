// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "query/comparison.h"

/* Counts are of the time that the event ran, and of the samples that were not lost. */
static double exposure(const struct event_sum *sum, enum measure_kind measure)
{
	double whole = measure == MEASURE_PER_UNIT ? u128_to_double(sum->units) :
						     u128_to_double(sum->duration_ns) / 1e9;

	return whole / event_extrapolation(sum);
}

static bool is_total_exact(const struct compared_event *event, enum side side)
{
	return !event->sums[side]->thinning.own.is_partial;
}

/*
 * The side that has few of a line's waits cannot tell how long they get, so both go by the longer.
 * A share also moves with the waits of the other lines, and a rate does not.
 */
static void weigh_waits(struct portion seen[SIDES], enum measure_kind measure)
{
	double longest = 1;

	for (int side = 0; side < SIDES; side++) {
		longest = MAX(longest, seen[side].part.squares / MAX(seen[side].part.count, 1));
		if (measure == MEASURE_SHARE)
			longest = MAX(longest,
				      seen[side].whole.squares / MAX(seen[side].whole.count, 1));
	}
	for (int side = 0; side < SIDES; side++)
		seen[side].whole.squares = seen[side].whole.count * longest;
}

static void observe(const struct compared_event *event, const struct compared_line *line,
		    enum measure_kind measure, struct portion seen[SIDES])
{
	for (int side = 0; side < SIDES; side++)
		seen[side] =
			(struct portion){ line->sampled[side], event->wholes[side],
					  exposure(event->sums[side], measure),
					  line != &event->total || !is_total_exact(event, side) ?
						  event->grains[side] :
						  0 };
	if (event->sums[SIDE_OLD]->is_wait)
		weigh_waits(seen, measure);
}

static double value_of(const struct portion *seen, enum measure_kind measure)
{
	double divisor = measure == MEASURE_SHARE ? seen->whole.count / 100 : seen->exposure;

	return divisor > 0 ? seen->part.count / divisor : NAN;
}

static void widen(struct sampled *sampled, double count, const struct sampled *whole)
{
	sampled->squares += count * whole->squares / MAX(whole->count, 1);
	sampled->count += count;
}

/* Gives the side that has less all that has lost its names. Returns false if it then has more. */
static bool allow_for_unplaced(const struct compared_event *event, const struct compared_line *line,
			       enum measure_kind measure, struct portion seen[SIDES])
{
	int low = value_of(&seen[SIDE_NEW], measure) < value_of(&seen[SIDE_OLD], measure);

	widen(&seen[low].part,
	      event->sums[low]->thinning.hidden_count +
		      (line == &event->total ? 0 : event->unplaced[low]),
	      &event->wholes[low]);
	for (int side = 0; side < SIDES; side++)
		widen(&seen[side].whole, event->sums[side]->thinning.hidden_count,
		      &event->wholes[side]);
	return value_of(&seen[low], measure) < value_of(&seen[!low], measure);
}

static bool is_unplaced(const struct comparison *comparison, const struct compared_line *line)
{
	const struct stack_sums_config *config = &comparison->both_sums->config;

	for (size_t i = 0; line->values && i < config->keys->len; i++)
		if (line->values[i] == comparison->both_sums->other_name)
			return true;
	return false;
}

void comparison_judge(const struct comparison *comparison, const struct compared_event *event,
		      struct compared_line *line, size_t nr_tests)
{
	const double *values = line->changes[comparison->deciding].values;
	double old_total, least_rise = 0;

	for (int measure = 0; measure < MEASURES; measure++) {
		struct change *change = &line->changes[measure];
		struct portion seen[SIDES];

		observe(event, line, measure, seen);
		for (int side = 0; side < SIDES; side++)
			change->values[side] = value_of(&seen[side], measure);
		change->significant =
			allow_for_unplaced(event, line, measure, seen) &&
			!is_unplaced(comparison, line) &&
			(measure == MEASURE_SHARE ? share_exceeds_noise : rate_exceeds_noise)(
				&seen[SIDE_OLD], &seen[SIDE_NEW], nr_tests);
		if (measure == (int)comparison->deciding)
			least_rise = value_of(&seen[SIDE_NEW], measure) -
				     value_of(&seen[SIDE_OLD], measure);
	}
	old_total = event->total.changes[comparison->deciding].values[SIDE_OLD];
	line->points = old_total > 0 ? 100 * (values[SIDE_NEW] - values[SIDE_OLD]) / old_total :
				       NAN;
	line->least_points = old_total > 0 ? 100 * least_rise / old_total : NAN;
}

bool comparison_regressed(const struct comparison *comparison, const struct compared_line *line,
			  double points)
{
	const struct change *change = &line->changes[comparison->deciding];

	/* From an old total of 0, any rise is more than any number of points. */
	return change->significant &&
	       (line->least_points > points ||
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
	size_t key_bytes = comparison->both_sums->config.keys->len * sizeof(u32);
	struct id_table numbers;

	id_table_init(&numbers, key_bytes, key_bytes);
	for (int side = 0; side < SIDES; side++) {
		vec_for_each(line, &comparison->histograms[side].lines) {
			const struct cell *cell = &line->cells[event->indexes[side]];
			u32 number;

			if (u128_is_zero(cell->samples))
				continue;
			number = id_table_add(&numbers, line->values);
			if (number == event->lines.len)
				vec_push(&event->lines,
					 (struct compared_line){ .values = line->values });
			add_cell(&event->lines.at[number], side, cell);
			add_cell(&event->total, side, cell);
			if (is_total_exact(event, side))
				event->total.sampled[side].squares -= cell->variance;
			if (is_unplaced(comparison, &event->lines.at[number]))
				event->unplaced[side] += u128_to_double(cell->count);
		}
		event->wholes[side] = event->total.sampled[side];
		event->grains[side] = event->sums[side]->thinning.own.grain;
	}
	id_table_free(&numbers);
}

static double size_of_change(const struct compared_line *line)
{
	return isnan(line->points) ? 0 : fabs(line->points);
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct compared_line *a = left, *b = right;
	const struct stack_sums_config *config = context;
	int order = COMPARE(size_of_change(b), size_of_change(a));

	for (size_t i = 0; !order && i < config->keys->len; i++)
		order = strcmp(dict_string(config->dict, a->values[i]),
			       dict_string(config->dict, b->values[i]));
	return order;
}

static void compare_event(const struct comparison *comparison, struct compared_event *event)
{
	struct stack_sums_config config = comparison->both_sums->config;
	size_t nr_tests = 1;

	pair_lines(comparison, event);
	vec_for_each(line, &event->lines) {
		struct portion seen[SIDES];

		observe(event, line,
			event->sums[SIDE_OLD]->is_wait ? MEASURE_PER_SECOND : MEASURE_SHARE, seen);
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
	const struct summary *old = &comparison->both_sums[SIDE_OLD].summary;
	const struct summary *new = &comparison->both_sums[SIDE_NEW].summary;
	struct warnings *warnings = comparison->both_sums->config.warnings;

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
static int check_side(const struct stack_sums *sums, const char *name, struct error *err)
{
	const char *counter = sums->config.per_counter;

	if (!stack_sums_by_frame(sums)->len) {
		error_describe(err, -ENODATA, "the %s side has no samples", name);
		return error_advise(err, "'fieldprof report --sort firmware' or '--timeline 1h' "
					 "shows what there is to select.");
	}
	vec_for_each(sum, &sums->summary.events)
		if (!counter || !u128_is_zero(sum->units))
			return 0;
	error_describe(err, -ENODATA, "the counter '%s' did not grow on the %s side", counter,
		       name);
	return error_advise(err, "Name another counter with --per, or leave it out.");
}

int comparison_init(struct comparison *comparison, const struct stack_sums both_sums[SIDES],
		    struct error *err)
{
	*comparison = (struct comparison){
		.both_sums = both_sums,
		.deciding = both_sums->config.per_counter ? MEASURE_PER_UNIT : MEASURE_SHARE,
	};
	for (int side = 0; side < SIDES; side++)
		histogram_init(&comparison->histograms[side], &both_sums[side],
			       &(struct histogram_options){});
	if (check_side(&both_sums[SIDE_OLD], "old", err) ||
	    check_side(&both_sums[SIDE_NEW], "new", err))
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
	array_for_each(hist, comparison->histograms)
		histogram_free(hist);
}
