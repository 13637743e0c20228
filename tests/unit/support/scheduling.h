/* SPDX-License-Identifier: GPL-2.0 */
/* support/scheduling.h: random traces and waits, for a window that has its events and times. */
#ifndef SUPPORT_SCHEDULING_H
#define SUPPORT_SCHEDULING_H

#include "profile/waits.h"

/* Its spans are by end. Most follow on from their thread's last, and many end together. */
struct trace *random_trace(const struct window *window, struct dict *dict, u32 nr_entries);
struct waits *random_waits(const struct window *window, struct dict *dict, u32 nr_threads);

#endif
