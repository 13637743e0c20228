/* SPDX-License-Identifier: GPL-2.0 */
/*
 * counted_alloc.h: allocates the module's large buffers, and keeps their total size for the
 * parameter memory_bytes.
 */
#ifndef FIELDPROF_COUNTED_ALLOC_H
#define FIELDPROF_COUNTED_ALLOC_H

#include <linux/gfp.h>
#include <linux/types.h>

/* A failure is not logged, because the command that needed the memory returns an error. */
void *counted_alloc(size_t bytes, gfp_t flags, int node);
/* Takes NULL. */
void counted_free(void *memory, size_t bytes);

#endif
