/* SPDX-License-Identifier: GPL-2.0 */
/* base/error.h: errors and warnings on their way up to cmd/, which prints them. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>

#include "base/vec.h"

struct error {
	int code; /* a negative errno */
	char cause[512];
	char next_step[384];
};

PRINTF_LIKE(3, 4) void error_describe(struct error *err, int code, const char *format, ...);

/* Describes the cause, and yields @code, a negative errno. */
#define error_set(err, code, ...)                          \
	({                                                 \
		int code_ = (code);                        \
		error_describe((err), code_, __VA_ARGS__); \
		code_ < 0 ? code_ : -EIO;                  \
	})

PRINTF_LIKE(2, 3) void error_describe_errno(struct error *err, const char *format, ...);

/* The same for a call that has just set errno, whose text it appends. */
#define error_errno(err, ...)                             \
	({                                                \
		error_describe_errno((err), __VA_ARGS__); \
		if ((err)->code >= 0)                     \
			__builtin_unreachable();          \
		(err)->code;                              \
	})

/* These add to an error that is set, and return its code. */
PRINTF_LIKE(2, 3) int error_advise(struct error *err, const char *format, ...);
PRINTF_LIKE(2, 3) int error_prefix(struct error *err, const char *format, ...);

struct warnings {
	string_vec texts;
	size_t shown;
};

/* Adds a warning, unless the same one is there already. @warnings may be NULL. */
PRINTF_LIKE(2, 3) void warn(struct warnings *warnings, const char *format, ...);
void warnings_free(struct warnings *warnings);

#endif
