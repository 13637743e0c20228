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

char *text_lower(char *text)
{
	for (char *letter = text; *letter; letter++)
		*letter = (char)tolower((u8)*letter);
	return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && !strcmp(text + len - suffix_len, suffix);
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

/* U+0080 to U+009F, and U+202A to U+202E and U+2066 to U+2069, which reorder a line. */
static size_t wide_control_bytes(const u8 *utf8)
{
	u32 last;

	if (utf8[0] != 0xe2)
		return utf8[0] == 0xc2 && utf8[1] < 0xa0 ? 2 : 0;
	last = utf8[1] << 8 | utf8[2];
	return (last >= 0x80aa && last <= 0x80ae) || (last >= 0x81a6 && last <= 0x81a9) ? 3 : 0;
}

bool text_is_plain(const char *text)
{
	while (*text >= ' ' && (u8)*text < 0x7f)
		text++;
	return !*text;
}

static char *escape(const char *text)
{
	json_t *utf8 = json_string(text);
	char *copy = mem_zalloc(strlen(text) + 1, 4), *out = copy;
	const u8 *control_end = (const u8 *)text;

	for (const u8 *in = (const u8 *)text; *in; in++) {
		if (utf8 && in >= control_end)
			control_end = in + wide_control_bytes(in);
		if (in < control_end || *in < ' ' || *in == 0x7f || (*in > 0x7f && !utf8))
			out += sprintf(out, "\\x%02x", *in);
		else
			*out++ = (char)*in;
	}
	json_decref(utf8);
	return mem_resize(copy, out - copy + 1, 1);
}

char *text_printable(const char *text)
{
	return text_is_plain(text) ? mem_strdup(text) : escape(text);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += ((u8)*text & 0xc0) != 0x80;
	return width;
}

const char *text_after(const char *text, size_t width)
{
	for (; *text; text++)
		if (((u8)*text & 0xc0) != 0x80 && !width--)
			break;
	return text;
}
