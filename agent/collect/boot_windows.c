// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "collect/boot_windows.h"
#include "folder/folder.h"

int boot_windows_store(void *folder, const struct closed_window *closed, struct error *err)
{
	struct window window = *closed->window;
	char number[16];

	if (closed->anchor)
		folder_add_anchor(folder, closed->dict, closed->anchor);
	snprintf(number, sizeof(number), "%u", folder_boot_number(folder));
	window.origin = dict_add_property(closed->dict, window.origin, "boot_number", number);
	folder_add_window(folder, closed->dict, &window);
	return 0;
}
