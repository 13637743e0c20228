// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

char *text_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((u8)end[-1]))
		*--end = '\0';
	while (isspace((u8)*text))
		text++;
	return text;
}

char *text_skip_bom(char *text)
{
	static const char bom[] = "\xef\xbb\xbf";

	return text_starts_with(text, bom) ? text + strlen(bom) : text;
}

void text_split(const char *text, const char *separators, string_vec *parts)
{
	char *copy = mem_strdup(text);

	for (char *rest = copy; rest;) {
		const char *part = text_trim(strsep(&rest, separators));

		if (*part)
			vec_push(parts, mem_strdup(part));
	}
	free(copy);
}

bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void text_append(char **text, const char *format, ...)
{
	char *old = *text, *more;
	va_list args;

	va_start(args, format);
	more = mem_vprintf(format, args);
	va_end(args);
	*text = mem_printf("%s%s", old ?: "", more);
	free(more);
	free(old);
}

char *text_printable(const char *text)
{
	json_t *utf8 = json_string(text);
	char *copy = mem_zalloc(strlen(text) + 1, 4), *out = copy;

	for (const u8 *in = (const u8 *)text; *in; in++) {
		/* U+0080 to U+009F are controls too. */
		if (utf8 && in[0] == 0xc2 && in[1] < 0xa0)
			out += sprintf(out, "\\xc2\\x%02x", *++in);
		else if (*in < ' ' || *in == 0x7f || (*in > 0x7f && !utf8))
			out += sprintf(out, "\\x%02x", *in);
		else
			*out++ = (char)*in;
	}
	json_decref(utf8);
	return mem_resize(copy, out - copy + 1, 1);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += ((u8)*text & 0xc0) != 0x80;
	return width;
}
