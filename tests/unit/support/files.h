/* SPDX-License-Identifier: GPL-2.0 */
/* support/files.h: whole files. A failure fails the test. */
#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include "format/bytes.h"

/* These make the folders on the way, and replace what was there. */
void put_file(const char *path, const void *data, size_t len);
void put_text(const char *path, const char *text);
/* As the kernel's files change: those who have it open see the new text too. */
void update_text(const char *path, const char *text);

/* What these return lasts until the test ends, and must not grow. */
bytes get_file(const char *path);
/* @name is relative to tests/. */
const char *tests_path(const char *name);

/* Takes away root's right to read and write any file, or gives it back. */
void heed_permissions(bool heeds);

#endif
