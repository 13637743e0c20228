/* SPDX-License-Identifier: GPL-2.0 */
/* query/noise.h: whether a difference between two sampled figures is more than chance. */
#ifndef QUERY_NOISE_H
#define QUERY_NOISE_H

#include "base/types.h"

/* Some samples. @squares adds up the square of what each is worth, and any thinning's variance. */
struct sampled {
	double count;
	double squares;
};

/* A part of some samples, which were taken over so many seconds, packets or the like. */
struct portion {
	struct sampled part;
	struct sampled whole;
	double exposure;
	double grain; /* the most that a row which thinning has dropped was worth, near enough */
};

/* Whether two parts have so many samples that they could differ by more than chance. */
bool noise_is_testable(const struct portion *a, const struct portion *b);

/*
 * Of @nr_tests pairs that differ by chance alone, each of these finds a difference in any less
 * than once in twenty times. The first compares shares, and the second counts for each exposure.
 */
bool share_exceeds_noise(const struct portion *a, const struct portion *b, size_t nr_tests);
bool rate_exceeds_noise(const struct portion *a, const struct portion *b, size_t nr_tests);

#endif
