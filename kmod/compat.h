/* SPDX-License-Identifier: GPL-2.0 */
/* compat.h: what the module needs of a kernel, and every test of its version. */
#ifndef FIELDPROF_COMPAT_H
#define FIELDPROF_COMPAT_H

#include <linux/capability.h>
#include <linux/version.h>

#ifndef CONFIG_PERF_EVENTS
#error "fieldprof needs a kernel with CONFIG_PERF_EVENTS=y"
#endif
#ifndef CONFIG_NET
#error "fieldprof needs a kernel with CONFIG_NET=y"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 8, 0)
#define CAP_PERFMON CAP_SYS_ADMIN
#endif

#endif
