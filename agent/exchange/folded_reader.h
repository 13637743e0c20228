/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/folded_reader.h: reads folded stacks: lines of "outer;dso`inner COUNT". */
#ifndef EXCHANGE_FOLDED_READER_H
#define EXCHANGE_FOLDED_READER_H

#include <stdio.h>

#include "base/error.h"
#include "profile/window.h"

#define FOLDED_MAX_LINE_BYTES (1 << 20)
#define FOLDED_MAX_DEPTH DICT_MAX_DEPTH
#define FOLDED_MAX_STACKS 1000000

/* difffolded.pl and inferno-diff-folded write lines of "outer;inner OLD NEW". */
enum folded_side {
	FOLDED_UNSURE, /* lines have one count, but a file that may have two is refused */
	FOLDED_NONE,
	FOLDED_OLD,
	FOLDED_NEW,
};

struct folded_options {
	u64 period;
	enum folded_side side;
	struct warnings *warnings; /* may be NULL */
};

/* Adds the lines to @window, as samples of its first event. An error names its line. */
int folded_read(FILE *file, const struct folded_options *options, struct dict *dict,
		struct window *window, struct error *err);

#endif
