// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/mem.h"

void *mem_check(void *pointer)
{
	if (!pointer) {
		fputs("fieldprof: out of memory\n", stderr);
		_exit(1);
	}
	return pointer;
}

void *mem_zalloc(size_t count, size_t size)
{
	return mem_check(calloc(count ?: 1, size));
}

void *mem_resize(void *old, size_t count, size_t size)
{
	size_t bytes;

	return mem_check(__builtin_mul_overflow(count, size, &bytes) ? NULL :
								       realloc(old, bytes ?: 1));
}

char *mem_strdup(const char *text)
{
	return mem_check(strdup(text));
}

char *mem_strndup(const char *text, size_t len)
{
	return mem_check(strndup(text, len));
}

char *mem_vprintf(const char *format, va_list args)
{
	char *text;

	return mem_check(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *mem_printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = mem_vprintf(format, args);
	va_end(args);
	return text;
}
