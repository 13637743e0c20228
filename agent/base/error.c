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

void error_describe_errno(struct error *err, const char *format, ...)
{
	int number = errno ?: EIO;
	va_list args;
	char *what;

	va_start(args, format);
	what = mem_vprintf(format, args);
	va_end(args);
	error_describe(err, -number, "%.400s: %s", what, strerror(number));
	free(what);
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
	char *cause = mem_strdup(err->cause);
	va_list args;
	char *where;

	va_start(args, format);
	where = mem_vprintf(format, args);
	va_end(args);
	snprintf(err->cause, sizeof(err->cause), "%.250s: %s", where, cause);
	free(where);
	free(cause);
	return err->code;
}

void warn(struct warnings *warnings, const char *format, ...)
{
	va_list args;
	char *text;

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
