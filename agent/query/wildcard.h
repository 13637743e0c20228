/* SPDX-License-Identifier: GPL-2.0 */
/* query/wildcard.h: tells the shell's wildcards from the same characters in a name. */
#ifndef QUERY_WILDCARD_H
#define QUERY_WILDCARD_H

#include <stdbool.h>

/*
 * Returns a pattern for fnmatch(), to free(), or NULL if @value has no wildcard. A name that is
 * copied from a report has none: "[kernel]", or the symbols "f(char*)" and "main.(*T).Run".
 */
char *wildcard_pattern(const char *value, bool is_symbol);

#endif
