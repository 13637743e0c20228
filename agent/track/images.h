/* SPDX-License-Identifier: GPL-2.0 */
/* track/images.h: numbers the files behind mappings, and opens the very file that was mapped. */
#ifndef TRACK_IMAGES_H
#define TRACK_IMAGES_H

#include "base/id_table.h"
#include "track/tracker.h"

/* For a mapping of code that was made at run time. */
#define IMAGE_GENERATED 1

struct images {
	struct id_table files;
	u32 next_number;
};

/* Numbers start at @first_number, which is above IMAGE_GENERATED. */
void images_init(struct images *images, u32 first_number);
void images_free(struct images *images);

/* A number that stands for the mapping's path and the file's contents. The mapping remembers it. */
u32 images_number(struct images *images, u32 pid, struct mapping *mapping);
/*
 * Gives the path, to free(), and opens the file. Returns -ENOENT if that is gone or has been
 * rewritten, and -ESTALE, with no path, if the number has been forgotten.
 */
int images_open(struct images *images, u32 number, char **path);

#endif
