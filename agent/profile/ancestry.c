// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "profile/ancestry.h"

#define ESCAPED_SEPARATOR "\\x3b"

u32 ancestry_add(struct dict *dict, u32 parent, const char *name)
{
	const char *before = dict_string(dict, parent);
	char *text, *end;
	u32 id;

	name = *name ? name : "[unknown]";
	text = mem_zalloc(strlen(before) + 2 + strlen(name) * strlen(ESCAPED_SEPARATOR), 1);
	end = stpcpy(text, before);
	if (parent)
		*end++ = ';';
	for (; *name; name++)
		if (*name == ';')
			end = stpcpy(end, ESCAPED_SEPARATOR);
		else
			*end++ = *name;
	id = dict_add_string(dict, text);
	free(text);
	return id;
}

void ancestry_split(struct dict *dict, u32 ancestry, u32_vec *names)
{
	char *copy = mem_strdup(dict_string(dict, ancestry)), *rest = copy;

	/* A damaged file may hold any string, and a name becomes a level of a tree. */
	for (int depth = 0; rest && depth < DICT_MAX_DEPTH; depth++)
		vec_push(names, dict_add_string(dict, strsep(&rest, ";")));
	free(copy);
}
