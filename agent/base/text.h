/* SPDX-License-Identifier: GPL-2.0 */
/* base/text.h: small jobs on strings. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/vec.h"

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);
/* What follows the byte-order mark that some editors put first. */
char *text_skip_bom(char *text);
/* Appends the parts between any of @separators, trimmed, and leaves out empty ones. */
void text_split(const char *text, const char *separators, string_vec *parts);
/* In place. Returns @text. */
char *text_lower(char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *text_basename(const char *path);
/* Appends to the allocated string *@text, which may be NULL. */
PRINTF_LIKE(2, 3) void text_append(char **text, const char *format, ...);

/* The ending of a noun that follows @count: "1 sample", but "2 samples". */
#define text_plural(count) ((count) == 1 ? "" : "s")

/* Whether it is all printable ASCII. */
bool text_is_plain(const char *text);
/* Returns a copy that is UTF-8 and safe on a terminal: other bytes become \xNN. */
char *text_printable(const char *text);
/* The characters in UTF-8 text. */
size_t text_width(const char *text);
/* What follows so many of them. */
const char *text_after(const char *text, size_t width);

#endif
