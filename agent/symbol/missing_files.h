/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/missing_files.h: tells the user which files to go and find. */
#ifndef SYMBOL_MISSING_FILES_H
#define SYMBOL_MISSING_FILES_H

#include "symbol/image.h"

/* Issues one warning for all of @images, some of which may be NULL, or none if nothing lacks. */
void missing_warn(struct image *const *images, size_t count, struct warnings *warnings);

#endif
