// SPDX-License-Identifier: GPL-2.0
#include "query/noise.h"
#include "support/test.h"

#define FUNCTIONS 200
#define SAMPLES 20000
#define PAIRS 100

/* Function N has a share that goes as 1 / (N + 1), but @risen has @points more. */
static void run(struct portion *seen, u32 samples, u32 risen, u32 points, bool mixed_periods)
{
	struct sampled whole = {};

	memset(seen, 0, FUNCTIONS * sizeof(*seen));
	while (samples) {
		double worth = mixed_periods && !random_below(10) ? 16000 : 1000;
		u32 function = random_below(100) < points ? risen : random_below(FUNCTIONS);

		if (function != risen || !points)
			function = random_below(function + 1);
		seen[function].part.count += worth;
		seen[function].part.squares += worth * worth;
		whole.count += worth;
		whole.squares += worth * worth;
		samples--;
	}
	for (u32 i = 0; i < FUNCTIONS; i++) {
		seen[i].whole = whole;
		seen[i].exposure = whole.count;
	}
}

static u32 count_false_alarms(u32 old_samples, u32 new_samples, bool mixed_periods)
{
	struct portion old[FUNCTIONS], new[FUNCTIONS];
	u32 alarms = 0;

	for (int pair = 0; pair < PAIRS; pair++) {
		bool any = false;

		run(old, old_samples, 0, 0, mixed_periods);
		run(new, new_samples, 0, 0, mixed_periods);
		for (u32 i = 0; i < FUNCTIONS; i++)
			any |= share_exceeds_noise(&old[i], &new[i], FUNCTIONS) ||
			       rate_exceeds_noise(&old[i], &new[i], FUNCTIONS);
		alarms += any;
	}
	return alarms;
}

TEST(the_same_load_raises_an_alarm_less_than_once_in_twenty)
{
	assert_in_range(count_false_alarms(SAMPLES / 4, SAMPLES / 4, false), 0, PAIRS / 20);
}

TEST(nor_do_sides_of_very_different_sizes_or_mixed_periods)
{
	assert_in_range(count_false_alarms(SAMPLES / 2, 50, false), 0, PAIRS / 20);
	assert_in_range(count_false_alarms(SAMPLES / 4, SAMPLES / 4, true), 0, PAIRS / 20);
}

static struct portion seen(double part, double whole, double exposure)
{
	return (struct portion){ { part, part }, { whole, whole }, exposure, 0 };
}

/* At a half, 3 points are six standard deviations. */
TEST(three_points_in_20000_samples_stand_out_at_any_share)
{
	for (int percent = 0; percent <= 97; percent++) {
		struct portion old = seen(200 * percent, SAMPLES, 1);
		struct portion new = seen(200 * (percent + 3), SAMPLES, 1);

		assert_true(share_exceeds_noise(&old, &new, 5000));
		assert_true(share_exceeds_noise(&new, &old, 5000));
	}
}

TEST(a_rate_goes_by_the_exposure)
{
	struct portion old = seen(1000, 2000, 10), twice = seen(2000, 4000, 20);
	struct portion slower = seen(1000, 2000, 5), unknown = seen(9000, 9000, 0);

	assert_false(rate_exceeds_noise(&old, &twice, 1));
	assert_true(rate_exceeds_noise(&old, &slower, 1));
	assert_false(share_exceeds_noise(&old, &slower, 1));
	assert_false(rate_exceeds_noise(&old, &unknown, 1));
}

/* A function with three grains' worth is missing from one thinned window in twenty. */
TEST(what_thinning_may_have_dropped_is_no_finding_but_five_points_still_are)
{
	struct portion exact = { { 300, 300 }, { 1e6, 1e6 }, 1, 0 };
	struct portion thinned = { { 0, 0 }, { 1e6, 1e6 }, 1, 100 };

	assert_false(share_exceeds_noise(&exact, &thinned, 1));
	assert_false(rate_exceeds_noise(&exact, &thinned, 1));
	thinned.part = (struct sampled){ 50300, 50300 * 100 };
	assert_true(share_exceeds_noise(&exact, &thinned, 1000));
	assert_true(rate_exceeds_noise(&exact, &thinned, 1000));
}
