/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/kernel.h: decides whether a vmlinux or a System.map is the recorded kernel, and where. */
#ifndef SYMBOL_KERNEL_H
#define SYMBOL_KERNEL_H

#include "symbol/image.h"

/* Fails unless @path is a vmlinux with symbols or a System.map. */
int kernel_check_file(const char *path, struct error *err);

/* Offers the image the file of -k, if that is a vmlinux. */
void kernel_offer_file(struct image *image);
/* Once its symbols are read: falls back on a System.map, and finds where offsets count from. */
void kernel_place(struct image *image);
/*
 * Whether the image can be used. A file that no identity vouches for is held against the names and
 * landmarks that the recording stores, as they come. It is given up at the first that differs.
 */
bool kernel_check(struct image *image);

/* A file that nothing has checked is taken on trust, unless there are other kernels it may be of. */
static inline bool kernel_is_usable(const struct image *image)
{
	return image->placed && (image->confirmed || !image->refusal);
}

#endif
