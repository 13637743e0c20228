// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "doctor/proc_value.h"

bool proc_value_exists(const char *root, const char *path)
{
	char *whole = mem_printf("%s/%s", root, path);
	bool exists = !access(whole, F_OK);

	free(whole);
	return exists;
}

s64 proc_value_number(const char *root, const char *path, s64 otherwise)
{
	char *text = file_text("%s/%s", root, path), *end;
	s64 number;

	if (!text)
		return otherwise;
	number = strtoll(text, &end, 10);
	if (end == text || *end)
		number = otherwise;
	free(text);
	return number;
}

bool proc_value_has(const char *root, const char *path, const char *part)
{
	char *text = file_text("%s/%s", root, path);
	bool has = text && strstr(text, part);

	free(text);
	return has;
}
