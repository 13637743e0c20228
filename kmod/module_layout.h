/* SPDX-License-Identifier: GPL-2.0 */
/*
 * module_layout.h: /proc/driver/fieldprof, which tells root where each module's code lies. A kernel
 * without KALLSYMS has no other way to say so.
 */
#ifndef FIELDPROF_MODULE_LAYOUT_H
#define FIELDPROF_MODULE_LAYOUT_H

#include <linux/types.h>

#define MODULE_BUILD_ID_BYTES 20 /* kbuild asks for SHA-1 */

struct module;

#ifdef CONFIG_MODULES
/* Or NULL. */
const u8 *module_layout_build_id(const struct module *module);
/* Finds none without SYSFS. Context: process. */
void module_layout_for_each(void (*visit)(const struct module *, void *), void *context);

/* Cannot fail: samples are of use without it. */
void module_layout_init(void);
void module_layout_exit(void);
#else
static inline void module_layout_init(void)
{
}

static inline void module_layout_exit(void)
{
}
#endif

#endif
