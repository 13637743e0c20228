/* SPDX-License-Identifier: GPL-2.0 */
/* box_modules.h: finds the module at an address, for the black box. The kernel does not export that. */
#ifndef FIELDPROF_BOX_MODULES_H
#define FIELDPROF_BOX_MODULES_H

#include <linux/module.h>

#include "module_layout.h"

/* A module's code, or that of its init function. */
struct box_module {
	struct list_head link;
	unsigned long start;
	u32 bytes;
	u32 id; /* from 1 on; no other has had it */
	bool is_init;
	bool has_build_id;
	u8 build_id[MODULE_BUILD_ID_BYTES];
	char name[MODULE_NAME_LEN];
	const struct module *module; /* only ever compared */
	struct rcu_head rcu;
};

#ifdef CONFIG_MODULES
/* Context: process. */
void box_modules_init(void);
void box_modules_exit(void);

/* Or NULL. Context: interrupts off, which keeps the result valid. */
const struct box_module *box_modules_find(unsigned long address);

extern u32 box_modules_changes;

/* Changes before an address gets another meaning. */
static inline u32 box_modules_generation(void)
{
	return READ_ONCE(box_modules_changes);
}
#else
#define box_modules_init() ((void)0)
#define box_modules_exit() ((void)0)
#define box_modules_find(address) ((const struct box_module *)NULL)
#define box_modules_generation() 0
#endif

#endif
