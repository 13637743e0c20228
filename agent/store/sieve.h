/* SPDX-License-Identifier: GPL-2.0 */
/*
 * store/sieve.h: keeps a file to an allowance of bytes, by choosing which call paths it spells out.
 *
 * Most of a file is paths that are sampled once and never again. When a window has more new ones
 * than it can afford, those that have been seen most often go in. The others keep their innermost
 * frame, called by a FRAME_OTHER, so that all counts by function and line stay exact.
 */
#ifndef STORE_SIEVE_H
#define STORE_SIEVE_H

#include "profile/copy.h"

/* Starts zeroed. */
struct sieve {
	s64 spent_bytes; /* beyond the allowances so far */
	u8 *sightings; /* samples of new paths, by a hash; NULL until one is turned away */
};

/* Frees the sightings. Old ones would fill every place in time. */
void sieve_forget(struct sieve *sieve);

/*
 * As window_copy(), into a file's dictionary, with @allowance_bytes more to spend. What the copy
 * then takes must go to sieve_pay().
 */
void sieve_copy(struct sieve *sieve, struct window *copy, const struct window *window,
		struct dict_copier *copier, u64 allowance_bytes);
void sieve_pay(struct sieve *sieve, u64 size_bytes);

#endif
