/* SPDX-License-Identifier: GPL-2.0 */
/*
 * module_layout.h: /proc/driver/fieldprof, which tells root where each module's code lies. A kernel
 * without KALLSYMS has no other way to say so.
 */
#ifndef FIELDPROF_MODULE_LAYOUT_H
#define FIELDPROF_MODULE_LAYOUT_H

#ifdef CONFIG_MODULES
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
