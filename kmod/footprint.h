/* SPDX-License-Identifier: GPL-2.0 */
/* footprint.h: the module's large allocations, whose sum its parameter memory_bytes shows. */
#ifndef FIELDPROF_FOOTPRINT_H
#define FIELDPROF_FOOTPRINT_H

#include <linux/gfp.h>
#include <linux/types.h>

/* A failure leaves no trace in the log: the owner is told of it. */
void *footprint_alloc(size_t bytes, gfp_t flags, int node);
/* Takes NULL. */
void footprint_free(void *memory, size_t bytes);

#endif
