// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "board/identity.h"

static char *unless_empty(char *text)
{
	if (text && *text)
		return text;
	free(text);
	return NULL;
}

char *board_id(void)
{
	struct utsname names = {};

	uname(&names);
	return unless_empty(file_text("/proc/device-tree/serial-number")) ?:
		       unless_empty(file_text("/etc/machine-id"))	  ?:
		       mem_strdup(names.nodename);
}

char *board_model(void)
{
	return file_text("/proc/device-tree/model") ?: mem_strdup("");
}

char *board_kernel(void)
{
	struct utsname names = {};

	uname(&names);
	return mem_printf("%s %s", names.release, names.machine);
}

/* Returns a pointer into the line, which loses its closing quote. */
static const char *release_value(string_vec *lines, const char *prefix)
{
	vec_for_each(line, lines) {
		char *value;

		if (!text_starts_with(*line, prefix))
			continue;
		value = *line + strlen(prefix);
		if (*value == '"' || *value == '\'') {
			*strchrnul(value + 1, *value) = '\0';
			value++;
		}
		return value;
	}
	return NULL;
}

char *board_firmware(void)
{
	char *text = file_text("/etc/os-release") ?: file_text("/usr/lib/os-release");
	const char *name, *version;
	string_vec lines = {};
	char *firmware;

	text_split(text ?: "", "\n", &lines);
	name = release_value(&lines, "IMAGE_ID=") ?: release_value(&lines, "ID=");
	version = release_value(&lines, "IMAGE_VERSION=")      ?:
			  release_value(&lines, "VERSION_ID=") ?:
								 release_value(&lines, "BUILD_ID=");
	firmware = mem_printf("%s%s%s", name ?: "", name && version ? "-" : "", version ?: "");
	string_vec_free(&lines);
	free(text);
	return firmware;
}

char *board_boot_id(void)
{
	return file_text("/proc/sys/kernel/random/boot_id") ?: mem_printf("%016llx", hash_unique());
}
