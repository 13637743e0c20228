/* SPDX-License-Identifier: GPL-2.0 */
/*
 * box_memory.h: finds and maps the black box's reserved RAM, and writes to it past all caches. A
 * watchdog's reset flushes none.
 */
#ifndef FIELDPROF_BOX_MEMORY_H
#define FIELDPROF_BOX_MEMORY_H

#include <linux/types.h>

struct box_memory {
	phys_addr_t address;
	u32 bytes; /* 0 if there is none */
};

extern struct box_memory box_memory;

/* Returns NULL, or why there is no RAM to use. Context: process. */
const char *box_memory_init(void);
void box_memory_exit(void);

/* Context for the rest: any. */

void box_memory_read(void *to, u32 offset, u32 bytes);
/* The bytes are in the RAM, ahead of any that are written later, when this returns. */
void box_memory_write(u32 offset, const void *from, u32 bytes);

/* As zlib's crc32(). The kernel's own is optional, and newer ones may use vector registers. */
u32 box_crc(u32 seed, const void *data, u32 bytes);

/* For a part that begins with its check, as fieldprof_blackbox.h describes. */
void box_memory_write_part(u32 offset, void *part, u32 bytes, u32 seed);
bool box_part_passes(const void *part, u32 bytes, u32 seed);

#endif
