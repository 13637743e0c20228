/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/folded.h: reads folded stacks: lines of "outer;dso`inner COUNT". */
#ifndef EXCHANGE_FOLDED_H
#define EXCHANGE_FOLDED_H

#include <stdio.h>

#include "base/error.h"
#include "profile/window.h"

#define FOLDED_MAX_LINE_BYTES (1 << 20)
#define FOLDED_MAX_DEPTH DICT_MAX_DEPTH
#define FOLDED_MAX_STACKS 1000000

/* Adds the lines to @window, as samples of its first event. An error names its line. */
int folded_read(FILE *file, u64 period, struct dict *dict, struct window *window,
		struct error *err);

#endif
