/* SPDX-License-Identifier: GPL-2.0 */
/* board/reset_cause.h: what the watchdogs' drivers say ended the boot before this one. */
#ifndef BOARD_RESET_CAUSE_H
#define BOARD_RESET_CAUSE_H

/*
 * A word or two, such as "watchdog", or NULL if none knows. It reads sysfs below @root, since
 * opening /dev/watchdog would start the dog.
 */
const char *board_reset_cause(const char *root);

#endif
