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
/*
 * Has rows tell apart slices of time in place of CPUs and IDs of tasks, and kernel frames by name
 * alone. A row's @slice is the number of whole slices since @start_ns. Reset afterwards.
 */
void attributor_slice(struct attributor *attributor, u64 start_ns, u64 slice_ns);
struct walker *attributor_walker(const struct attributor *attributor);

/*
 * Takes a batch of struct fieldprof_sample, up to the first that is malformed. Returns how many, with
 * their repeats.
 */
size_t attributor_add(struct attributor *attributor, int cpu, const void *records, size_t len);
/* Must follow any change to the window's rows or the kernel's names. */
void attributor_reset(struct attributor *attributor);
/* Must follow a replacement of the dictionary's contents, while the window has no rows. */
void attributor_forget_ids(struct attributor *attributor);
/* Must come before the samples of another capture, which has been taught nothing. */
void attributor_restart(struct attributor *attributor);

#endif
