/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/boot_windows.h: stores the windows of record/boot_replay.h as they are, with their traces.
 * They become no slices or intervals, so no mark or trigger sees them.
 */
#ifndef COLLECT_BOOT_WINDOWS_H
#define COLLECT_BOOT_WINDOWS_H

#include "record/recorder.h"

/* For a recorder's take_boot_window. Never fails. */
int boot_windows_store(void *folder, const struct closed_window *closed, struct error *err);

#endif
