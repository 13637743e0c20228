/* SPDX-License-Identifier: GPL-2.0 */
/* profile/thin_waits.h: makes a window's waits smaller. The sums over all threads stay exact. */
#ifndef PROFILE_THIN_WAITS_H
#define PROFILE_THIN_WAITS_H

#include "profile/waits.h"

/* As window_room(). Takes NULL. */
u64 waits_room(const struct waits *waits);
/*
 * Thins to about @room. The longest wait of each kind stays, and so do the few threads that ran
 * most often; those that lose their place become one called OTHER_NAME. Takes NULL.
 */
void waits_thin(struct waits *waits, struct dict *dict, u64 room);

#endif
