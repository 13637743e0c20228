// SPDX-License-Identifier: GPL-2.0
#include <linux/watchdog.h>

#include "base/file.h"
#include "board/reset_cause.h"

/* A driver may set WDIOF_CARDRESET beside the fault that it reset the board for. */
static const struct {
	u8 flags;
	char name[15];
} causes[] = {
	{ WDIOF_OVERHEAT, "overheating" },    { WDIOF_FANFAULT, "fan fault" },
	{ WDIOF_POWERUNDER, "undervoltage" }, { WDIOF_POWEROVER, "overvoltage" },
	{ WDIOF_CARDRESET, "watchdog" },      { WDIOF_EXTERN1 | WDIOF_EXTERN2, "external" },
};

const char *board_reset_cause(const char *root)
{
	char *folder = mem_printf("%s/sys/class/watchdog", root);
	string_vec names = {};
	u64 flags = 0;

	file_list(folder, &names);
	vec_for_each(name, &names) {
		char *text = file_text("%s/%s/bootstatus", folder, *name);
		u64 status;

		if (text && parse_u64(text, &status) && status != (u32)WDIOF_UNKNOWN)
			flags |= status;
		free(text);
	}
	string_vec_free(&names);
	free(folder);
	array_for_each(cause, causes)
		if (flags & cause->flags)
			return cause->name;
	return NULL;
}
