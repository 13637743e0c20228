/* SPDX-License-Identifier: GPL-2.0 */
/* record/attribute.h: adds each sample to the row of its task and place. This is the hot path. */
#ifndef RECORD_ATTRIBUTE_H
#define RECORD_ATTRIBUTE_H

#include "profile/window.h"
#include "track/kernel.h"
#include "track/tracker.h"

struct attributor;
struct walker;

/* Borrows everything. @kernel is NULL if no sample can come from there. */
struct attributor *attributor_new(struct tracker *tracker, struct kernel *kernel, struct dict *dict,
				  struct window *window);
/* Takes NULL. */
void attributor_free(struct attributor *attributor);

/* Marks the samples of this process as truncated: its stack is never walked. */
void attributor_expect_stacks(struct attributor *attributor, u32 own_pid);
struct walker *attributor_walker(const struct attributor *attributor);

/* Takes a batch of struct fieldprof_sample, up to the first that is malformed. Returns how many. */
size_t attributor_add(struct attributor *attributor, int cpu, const void *records, size_t len);
/* Must follow any change to the window's rows or the kernel's names. */
void attributor_reset(struct attributor *attributor);

#endif
