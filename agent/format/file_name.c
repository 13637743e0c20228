// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/file_name.h"

static const char *const endings[NR_FILE_KINDS] = { "minutes", "hours", "days",	    "days2",
						    "days3",   "mark",	"auto.mark" };

const char *file_name_format(const struct file_name *name, char buffer[FILE_NAME_BYTES])
{
	snprintf(buffer, FILE_NAME_BYTES, "%08u-%08u-%u-%08x-%08x.%s", name->first, name->last,
		 name->boot_number, name->boot_hash, name->salt, endings[name->kind]);
	return buffer;
}

static u32 take_number(const char **text, int base)
{
	char *end;
	u32 number = strtoul(*text, &end, base);

	*text = *end ? end + 1 : end;
	return number;
}

bool file_name_parse(struct file_name *name, const char *text)
{
	const char *rest = text;

	name->first = take_number(&rest, 10);
	name->last = take_number(&rest, 10);
	name->boot_number = take_number(&rest, 10);
	name->boot_hash = take_number(&rest, 16);
	name->salt = take_number(&rest, 16);
	for (name->kind = 0; name->kind < NR_FILE_KINDS; name->kind++)
		if (!strcmp(rest, endings[name->kind]))
			return name->first <= name->last && !strcmp(text, file_name_text(name));
	return false;
}

int file_name_compare(const struct file_name *a, const struct file_name *b)
{
	int order = COMPARE(a->first, b->first) ?: COMPARE(b->last, a->last);

	return order ?: COMPARE(b->kind, a->kind) ?: COMPARE(a->salt, b->salt);
}

bool file_name_replaces(const struct file_name *merged, const struct file_name *source)
{
	if (file_kind_is_mark(merged->kind) || merged->kind < source->kind ||
	    merged->first > source->first || merged->last < source->last)
		return false;
	return merged->kind > source->kind ||
	       merged->last - merged->first > source->last - source->first;
}
