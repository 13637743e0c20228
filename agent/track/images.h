/* SPDX-License-Identifier: GPL-2.0 */
/* track/images.h: finds the file behind a mapping, and remembers its identity. */
#ifndef TRACK_IMAGES_H
#define TRACK_IMAGES_H

#include "base/table.h"
#include "elf/identity.h"
#include "track/tracker.h"

#define IMAGE_UNREADABLE 1
#define IMAGE_VDSO 2

struct images {
	struct table files;
	u32 last_number;
};

void images_init(struct images *images);
void images_free(struct images *images);

/*
 * Returns the identity of the very file that @pid mapped, until the next call. It is empty if
 * that file is gone or has been rewritten, since another's identity would give wrong names.
 */
const char *images_identify(struct images *images, u32 pid, const struct mapping *mapping);

/*
 * A number for the mapping's contents that no other file gets, or one of IMAGE_*. @word_bytes is the
 * process's, since a vDSO can only be read if it is the same as ours.
 */
u32 images_number(struct images *images, u32 pid, struct mapping *mapping, size_t word_bytes);
/* Opens those contents, or returns -1. */
int images_open(struct images *images, u32 pid, const struct mapping *mapping);

/* The mapping's path as a recording has it, to free(). */
char *mapping_name(const struct mapping *mapping);

#endif
