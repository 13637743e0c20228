/* SPDX-License-Identifier: GPL-2.0 */
/* base/name_guess.h: finds the name that a misspelt one was meant to be. */
#ifndef BASE_NAME_GUESS_H
#define BASE_NAME_GUESS_H

#include "base/types.h"

/* Set @wanted, and zero the rest. */
struct guess {
	const char *wanted;
	char best[64]; /* empty while nothing has come close */
	size_t distance;
};

void guess_offer(struct guess *guess, const char *name);

#endif
