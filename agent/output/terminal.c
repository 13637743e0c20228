// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "output/terminal.h"

#define ELLIPSIS "..."
#define MIN_WRAP_COLUMNS 20

static size_t size_or(unsigned short known, const char *variable, size_t usual)
{
	u64 size;

	if (known)
		return known;
	return parse_u64(getenv(variable) ?: "", &size) && size && size < 10000 ? size : usual;
}

struct terminal terminal_of(FILE *stream)
{
	struct winsize size;

	if (ioctl(fileno(stream), TIOCGWINSZ, &size))
		return (struct terminal){};
	return (struct terminal){
		.columns = size_or(size.ws_col, "COLUMNS", 80),
		.lines = size_or(size.ws_row, "LINES", 24),
		.colour = !*(getenv("NO_COLOR") ?: "") && strcmp(getenv("TERM") ?: "", "dumb") != 0,
	};
}

/* The end of a C++ name tells as much as its start. */
char *terminal_shorten(const char *text, size_t columns)
{
	size_t width = text_width(text), kept = columns - MIN(columns, strlen(ELLIPSIS));

	if (width <= columns)
		return mem_strdup(text);
	return mem_printf("%.*s" ELLIPSIS "%s", (int)(text_after(text, kept - kept / 3) - text),
			  text, text_after(text, width - kept / 3));
}

void terminal_wrap(const char *first, const char *next, const char *text, FILE *out)
{
	size_t columns = terminal_of(out).columns, room = columns - MIN(columns, strlen(first));

	for (; room >= MIN_WRAP_COLUMNS && text_width(text) > room; first = next) {
		const char *limit = text_after(text, room);
		const char *end = memrchr(text + 1, ' ', limit - text) ?: limit;

		fprintf(out, "%s%.*s\n", first, (int)(end - text), text);
		text = end + (*end == ' ');
	}
	fprintf(out, "%s%s\n", first, text);
}
