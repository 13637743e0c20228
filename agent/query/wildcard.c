// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "query/wildcard.h"

/* As "[kernel]" and "[nf_*]", but not "[0-3]" or "[a-c]*". */
static bool is_bracketed_name(const char *value)
{
	const char *close = strchr(value, ']');

	return *value == '[' && (isalpha((u8)value[1]) || value[1] == '*') && close && !close[1];
}

static bool follows_operator(const char *value, const char *at)
{
	static const char word[] = "operator";
	const char *found = memmem(value, at - value, word, strlen(word));

	return found && (at[1] == '(' || at[1] == '=');
}

/* Whether the character @at, within @depth pairs of () or <>, is part of a C++, Go or Rust name. */
static bool is_of_declarator(const char *value, const char *at, int depth)
{
	if (!depth)
		return *at == '*' && follows_operator(value, at);
	return depth > 1 || *at != '*' || !strchr("(<", at[-1]) || !at[1] || !strchr(")>", at[1]);
}

char *wildcard_pattern(const char *value, bool is_symbol)
{
	char *pattern = mem_zalloc(strlen(value) + 1, 2), *to = pattern;
	bool has_wildcard = false;
	int depth = 0;

	for (const char *at = value; *at; *to++ = *at++) {
		if (*at == '\\' && at[1]) {
			*to++ = *at++;
			has_wildcard = true;
		} else if (strchr("(<", *at)) {
			/* What is never closed, as in "operator<*", is no bracket. */
			depth += strchr(at, *at == '(' ? ')' : '>') != NULL;
		} else if (strchr(")>", *at)) {
			depth -= depth > 0;
		} else if (strchr("*?[", *at)) {
			if ((at == value && is_bracketed_name(value)) ||
			    (is_symbol && is_of_declarator(value, at, depth)))
				*to++ = '\\';
			else
				has_wildcard = true;
		}
	}
	if (has_wildcard)
		return pattern;
	free(pattern);
	return NULL;
}
