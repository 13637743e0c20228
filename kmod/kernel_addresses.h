/* SPDX-License-Identifier: GPL-2.0 */
/* kernel_addresses.h: where KASLR has put the kernel, and which build it is. */
#ifndef FIELDPROF_KERNEL_ADDRESSES_H
#define FIELDPROF_KERNEL_ADDRESSES_H

#include <linux/types.h>

/* The address of schedule(). */
unsigned long kernel_addresses_anchor(void);
/* Of the distances from there to functions all over the kernel's text. */
u32 kernel_addresses_hash(void);

#endif
