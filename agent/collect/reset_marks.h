/* SPDX-License-Identifier: GPL-2.0 */
/* collect/reset_marks.h: stores each run that a black box holds as a mark of its own boot, once. */
#ifndef COLLECT_RESET_MARKS_H
#define COLLECT_RESET_MARKS_H

#include "box/image.h"
#include "collect/settings.h"
#include "folder/folder.h"

/* All is borrowed. */
struct reset_marks_config {
	struct box_image *image;
	const struct error
		*read_error; /* its code is set once the image has failed to give a part */
	const struct fieldprof_box_info *info;
	struct folder *folder;
	const struct settings *settings;
	const char *cause; /* of the latest reset, if the board knows it; or NULL */
	void (*log)(const char *line);
};

/* Returns 0 only if all of them are on the disk, so that the box may forget them. */
int reset_marks_store(const struct reset_marks_config *config, struct error *err);

#endif
