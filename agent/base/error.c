// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/error.h"

void error_describe(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->cause, sizeof(err->cause), format, args);
	va_end(args);
	err->code = code;
	err->next_step[0] = '\0';
}

/* A long path gives way to the reason, which is at the end. Frees @where. */
static void set_cause(struct error *err, char *where, const char *reason)
{
	size_t needed = strlen(reason) + sizeof(": ");
	int room = needed < sizeof(err->cause) ? (int)(sizeof(err->cause) - needed) : 0;
	char *cause = mem_printf("%.*s%s%s", room, where, room ? ": " : "", reason);

	snprintf(err->cause, sizeof(err->cause), "%s", cause);
	free(cause);
	free(where);
}

void error_describe_errno(struct error *err, const char *format, ...)
{
	int number = errno ?: EIO;
	va_list args;
	char *what;

	va_start(args, format);
	what = mem_vprintf(format, args);
	va_end(args);
	*err = (struct error){ .code = -number };
	set_cause(err, what, strerror(number));
}

int error_advise(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->next_step, sizeof(err->next_step), format, args);
	va_end(args);
	return err->code;
}

int error_prefix(struct error *err, const char *format, ...)
{
	va_list args;
	char *where;

	va_start(args, format);
	where = mem_vprintf(format, args);
	va_end(args);
	set_cause(err, where, err->cause);
	return err->code;
}

void warn(struct warnings *warnings, const char *format, ...)
{
	va_list args;
	char *text;

	if (!warnings)
		return;
	va_start(args, format);
	text = mem_vprintf(format, args);
	va_end(args);

	vec_for_each(old, &warnings->texts) {
		if (!strcmp(*old, text)) {
			free(text);
			return;
		}
	}
	vec_push(&warnings->texts, text);
}

void warnings_free(struct warnings *warnings)
{
	string_vec_free(&warnings->texts);
	warnings->shown = 0;
}
