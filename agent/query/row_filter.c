// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "query/row_filter.h"

static char *encode(const char *key, const char *value)
{
	char *term = mem_printf("%s=", key);

	for (const u8 *at = (const u8 *)value; *at; at++)
		if (*at <= ' ' || *at >= 0x7f || strchr("%&", *at))
			text_append(&term, "%%%02x", *at);
		else
			text_append(&term, "%c", *at);
	return term;
}

/* In place. Returns @term. */
static char *decode(char *term)
{
	char *to = term;

	for (const char *from = term; *from; from++) {
		if (*from == '%' && isxdigit((u8)from[1]) && isxdigit((u8)from[2])) {
			*to++ = (char)strtoul((char[]){ from[1], from[2], '\0' }, NULL, 16);
			from += 2;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return term;
}

static int compare_terms(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

char *row_filter_of(const struct selection *selection)
{
	char *filter = mem_strdup("");
	string_vec terms = {};

	vec_for_each(condition, &selection->conditions)
		vec_for_each(value, &condition->values)
			if (!key_is_of_window(&condition->key))
				vec_push(&terms, encode(condition->key.name, *value));
	vec_sort(&terms, compare_terms);
	vec_for_each(term, &terms)
		text_append(&filter, "%s%s", *filter ? "&" : "", *term);
	string_vec_free(&terms);
	return filter;
}

static bool parse(const char *filter, struct selection *selection)
{
	string_vec terms = {};
	struct error err;
	int ret = 0;

	text_split(filter, "&", &terms);
	vec_for_each(term, &terms)
		ret = ret ?: selection_add(selection, decode(*term), &err);
	string_vec_free(&terms);
	return !ret;
}

static bool match_rows(const struct selection *selection, struct row_frame *place, bool loosely,
		       bool *matches)
{
	bool by_names = false, any = false,
	     shows_dormant = selection_shows_dormant(selection, NULL);

	vec_for_each(condition, &selection->conditions) {
		if (condition->key.needs & ~place->window->keys)
			return false;
		by_names |= condition->key.kind == KEY_SYMBOL || condition->key.kind == KEY_SRCLINE;
	}
	for (u32 i = 0; i < place->window->rows.len; i++) {
		place->row = window_row(place->window, i);
		place->frame = dict_stack(place->dict, place->row->key.stack).frame;
		matches[i] = loosely ? selection_might_take_row(selection, place) :
				       selection_takes_row(selection, place);
		any |= matches[i];
		matches[i] &= shows_dormant || place->row->key.context != CONTEXT_DORMANT;
	}
	return any || !by_names;
}

bool row_filter_apply(const char *filter, struct row_frame place, bool loosely, bool *matches)
{
	struct selection selection = {};
	bool told = parse(filter, &selection) && match_rows(&selection, &place, loosely, matches);

	selection_free(&selection);
	return told;
}
