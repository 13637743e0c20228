/* SPDX-License-Identifier: GPL-2.0 */
/* counted_alloc.h: the module's large allocations, whose sum its parameter memory_bytes shows. */
#ifndef FIELDPROF_COUNTED_ALLOC_H
#define FIELDPROF_COUNTED_ALLOC_H

#include <linux/gfp.h>
#include <linux/types.h>

/* A failure leaves no trace in the log: the owner is told of it. */
void *counted_alloc(size_t bytes, gfp_t flags, int node);
/* Takes NULL. */
void counted_free(void *memory, size_t bytes);

#endif
