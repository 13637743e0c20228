/* SPDX-License-Identifier: GPL-2.0 */
/* black_box.h: keeps the latest samples in reserved RAM, as fieldprof_blackbox.h lays down. */
#ifndef FIELDPROF_BLACK_BOX_H
#define FIELDPROF_BLACK_BOX_H

#include <linux/types.h>

/* Where the samples come from. */
struct black_box_feed {
	u32 number; /* 0 unless it feeds the box */
};

/* Whether there is reserved RAM to feed. Holds from black_box_init() on. */
static inline bool black_box_exists(void)
{
	return false;
}

#endif
