// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "query/noise.h"

#define FALSE_ALARMS 0.05
/* The least at which all samples on one side would be a finding, for sides of equal size. */
#define TESTABLE_SAMPLES 5
/* A part may have lost rows without trace. So many give that the odds which it has at worst. */
#define UNSEEN_GRAINS 6

static double worth(struct sampled sampled)
{
	return sampled.count > 0 ? sampled.squares / sampled.count : 0;
}

/* Samples of mixed periods are as noisy as fewer samples of one period, which is this. */
static double sample_worth(const struct portion *seen)
{
	struct sampled with_unseen = { seen->part.count + UNSEEN_GRAINS * seen->grain,
				       seen->part.squares +
					       UNSEEN_GRAINS * seen->grain * seen->grain };

	return MAX(MAX(worth(with_unseen), worth(seen->whole)), 1);
}

bool noise_is_testable(const struct portion *a, const struct portion *b)
{
	return a->part.count / sample_worth(a) + b->part.count / sample_worth(b) >=
	       TESTABLE_SAMPLES;
}

static double surprise(double seen, double expected)
{
	return seen > 0 ? seen * log(seen / expected) : 0;
}

/* The log-likelihood ratio for samples that should have fallen as @a_size is to @b_size. */
static double split_surprise(double a, double a_size, double b, double b_size)
{
	double rate = (a + b) / (a_size + b_size);

	return surprise(a, rate * a_size) + surprise(b, rate * b_size);
}

/*
 * Chernoff's bound, which unlike the normal curve holds for a handful of samples too, and
 * Bonferroni's for there being many tests.
 */
static bool is_beyond_chance(double surprise, size_t nr_tests)
{
	return surprise > log(2 * (double)MAX(nr_tests, 1U) / FALSE_ALARMS);
}

bool share_exceeds_noise(const struct portion *a, const struct portion *b, size_t nr_tests)
{
	double a_part = a->part.count / sample_worth(a), a_all = a->whole.count / sample_worth(a);
	double b_part = b->part.count / sample_worth(b), b_all = b->whole.count / sample_worth(b);

	return a_all > 0 && b_all > 0 && noise_is_testable(a, b) &&
	       is_beyond_chance(split_surprise(a_part, a_all, b_part, b_all) +
					split_surprise(a_all - a_part, a_all, b_all - b_part,
						       b_all),
				nr_tests);
}

bool rate_exceeds_noise(const struct portion *a, const struct portion *b, size_t nr_tests)
{
	double a_worth = sample_worth(a), b_worth = sample_worth(b);

	/* A side with no samples has no period of its own. */
	a_worth = a->whole.count > 0 ? a_worth : b_worth;
	b_worth = b->whole.count > 0 ? b_worth : a_worth;
	return a->exposure > 0 && b->exposure > 0 && noise_is_testable(a, b) &&
	       is_beyond_chance(split_surprise(a->part.count / a_worth, a->exposure / a_worth,
					       b->part.count / b_worth, b->exposure / b_worth),
				nr_tests);
}
