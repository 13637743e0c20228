/* SPDX-License-Identifier: GPL-2.0 */
/* support/describe.h: windows as text, which is the same whatever their IDs and order of rows. */
#ifndef SUPPORT_DESCRIBE_H
#define SUPPORT_DESCRIBE_H

#include "profile/window.h"

/* The texts last until the test ends. An ID that @dict lacks fails the test. */

/* Sorted lines of "COMM outer;dso`inner;dso+0x10 SAMPLES". */
const char *describe_rows(const struct dict *dict, const struct window *window);
/* Everything that a window holds. */
const char *describe_window(const struct dict *dict, const struct window *window);

#endif
