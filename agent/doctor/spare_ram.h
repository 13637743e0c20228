/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/spare_ram.h: where a board could reserve RAM for the black box. */
#ifndef DOCTOR_SPARE_RAM_H
#define DOCTOR_SPARE_RAM_H

#include "base/types.h"

/*
 * The physical address of @bytes, a power of two, that proc/iomem below @root shows as unused; or 0
 * if it hides its addresses. Boot loaders work at both ends of RAM, so it lies away from those.
 */
u64 spare_ram_find(const char *root, u64 bytes);

#endif
