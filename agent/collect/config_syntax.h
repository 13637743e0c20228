/* SPDX-License-Identifier: GPL-2.0 */
/* collect/config_syntax.h: the syntax of the config file: lines of "key = value", and comments. */
#ifndef COLLECT_CONFIG_SYNTAX_H
#define COLLECT_CONFIG_SYNTAX_H

#include "base/error.h"

struct config_entry {
	char *key; /* in lower case, with dashes for underscores */
	char *value;
	char *place; /* "FILE:LINE", or the flag that gave it */
};

typedef VEC(struct config_entry) config_vec;

/* Appends the file's entries. An error names its line. */
int config_read(config_vec *entries, const char *path, struct error *err);
/* Copies the strings. */
void config_add(config_vec *entries, const char *key, const char *value, const char *place);
void config_free(config_vec *entries);

/* Appends a command's words, which quotes may hold together. Fails if one is not closed. */
bool config_split_words(const char *text, string_vec *words);

#endif
