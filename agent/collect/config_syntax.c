// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/config_syntax.h"

#define MAX_FILE_BYTES (1 << 20)
#define MAX_LINE_BYTES 16384
#define MAX_ENTRIES 1024
#define NO_BREAK_SPACE "\xc2\xa0"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-."

void config_add(config_vec *entries, const char *key, const char *value, const char *place)
{
	vec_push(entries,
		 (struct config_entry){ mem_strdup(key), mem_strdup(value), mem_strdup(place) });
}

void config_free(config_vec *entries)
{
	vec_for_each(entry, entries) {
		free(entry->key);
		free(entry->value);
		free(entry->place);
	}
	vec_free(entries);
}

/* The partner of the quote at @text, or NULL. */
static char *closing_quote(const char *text)
{
	return *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
}

bool config_split_words(const char *text, string_vec *words)
{
	while (*(text += strspn(text, " \t"))) {
		char *word = mem_strdup("");

		for (; *text && !isblank((u8)*text); text++) {
			const char *end = closing_quote(text);

			if (end) {
				text_append(&word, "%.*s", (int)(end - text - 1), text + 1);
				text = end;
			} else if (*text == '"' || *text == '\'') {
				free(word);
				return false;
			} else {
				text_append(&word, "%c", *text);
			}
		}
		vec_push(words, word);
	}
	return true;
}

/* The metric language's. Only those that count something make sense in a trigger. */
static bool is_literal(const char *at, char before)
{
	return before && strchr("=<>+-*/(,", before) && !strncasecmp(at, "#num_", strlen("#num_"));
}

/* A # inside a word or between quotes is text, and so is that of "/ #num_cpus". */
static char *without_comment(char *line)
{
	char before = '\0'; /* the last that was not blank */

	for (char *at = line; *at; at++) {
		bool starts_word = at == line || isblank((u8)at[-1]);

		if (*at == '#' && starts_word && !is_literal(at, before)) {
			*at = '\0';
			break;
		}
		if (starts_word || at[-1] == '=' || at[-1] == '(')
			at = closing_quote(at) ?: at;
		if (!isblank((u8)*at))
			before = *at;
	}
	return text_trim(line);
}

static char *unquoted(char *value)
{
	char *end = closing_quote(value);

	if (!end || end[1])
		return value;
	*end = '\0';
	return value + 1;
}

/* Text that is copied from a web page has these, and nobody sees them. */
static char *with_plain_spaces(char *line)
{
	for (char *at = line; (at = strstr(at, NO_BREAK_SPACE));) {
		memmove(at, at + 1, strlen(at));
		*at = ' ';
	}
	return line;
}

static int parse_line(config_vec *entries, char *line, const char *place, struct error *err)
{
	char *key, *value;

	if (strlen(line) > MAX_LINE_BYTES)
		return error_set(err, -E2BIG, "%s: the line is longer than %d bytes", place,
				 MAX_LINE_BYTES);
	line = without_comment(with_plain_spaces(line));
	if (!*line || *line == ';')
		return 0;
	value = strchr(line, '=');
	if (!value || value == line)
		return error_set(err, -EINVAL, "%s: write KEY = VALUE, not '%s'", place, line);
	*value++ = '\0';

	key = text_lower(text_trim(line));
	for (char *at = key; (at = strchr(at, '_'));)
		*at = '-';
	if (key[strspn(key, KEY_CHARACTERS)])
		return error_set(err, -EINVAL,
				 "%s: a key must be one word of plain letters, not '%s'", place,
				 key);
	if (entries->len >= MAX_ENTRIES)
		return error_set(err, -E2BIG, "%s: more than %d settings", place, MAX_ENTRIES);
	config_add(entries, key, unquoted(text_trim(value)), place);
	return 0;
}

/* A file that was converted twice has a CR too many. */
static size_t line_ending_length(const char *end)
{
	if (text_starts_with(end, "\r\r\n"))
		return 3;
	return text_starts_with(end, "\r\n") ? 2 : !!*end;
}

static int parse(config_vec *entries, char *text, const char *path, struct error *err)
{
	int ret = 0;

	for (unsigned int number = 1; !ret && *text; number++) {
		char *line = text_skip_bom(text), *end = line + strcspn(line, "\r\n");
		char *place = mem_printf("%s:%u", path, number);

		text = end + line_ending_length(end);
		*end = '\0';
		ret = parse_line(entries, line, place, err);
		free(place);
	}
	return ret;
}

int config_read(config_vec *entries, const char *path, struct error *err)
{
	int fd = file_open_regular(path), ret;
	char *text;
	off_t size;

	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	size = lseek(fd, 0, SEEK_END);
	text = mem_zalloc(MIN(size, MAX_FILE_BYTES) + 2, 1);
	if (size > MAX_FILE_BYTES)
		ret = error_set(err, -EFBIG, "%s is too large for a config file", path);
	else if (size > 0 && !file_read_at(fd, text, size, 0))
		ret = error_errno(err, "cannot read %s", path);
	else if ((off_t)strlen(text) != size)
		ret = error_set(err, -EINVAL, "%s holds zero bytes; save it as UTF-8 text", path);
	else
		ret = parse(entries, text, path, err);
	free(text);
	close(fd);
	return ret;
}
