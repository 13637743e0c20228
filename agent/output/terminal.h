/* SPDX-License-Identifier: GPL-2.0 */
/* output/terminal.h: what a stream's terminal can show, and text cut to fit it. */
#ifndef OUTPUT_TERMINAL_H
#define OUTPUT_TERMINAL_H

#include <stdio.h>

#include "base/types.h"

#define TERMINAL_BOLD "\033[1m"
#define TERMINAL_RED "\033[31m"
#define TERMINAL_GREEN "\033[32m"
#define TERMINAL_PLAIN "\033[0m"

/* Zeroed for what is no terminal. */
struct terminal {
	size_t columns;
	size_t lines;
	bool colour;
};

/* A serial console knows no size, and is taken to have $COLUMNS by $LINES, or 80 by 24. */
struct terminal terminal_of(FILE *stream);

/* A copy of printable @text that has lost its middle to "..." if it was wider than @columns. */
char *terminal_shorten(const char *text, size_t columns);
/* Prints @first and @text, broken between words. Each further line begins with @next. */
void terminal_wrap(const char *first, const char *next, const char *text, FILE *out);

#endif
