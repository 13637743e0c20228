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

#if defined(CONFIG_PPC32) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define STACK_INT_FRAME_REGS STACK_FRAME_OVERHEAD
#define STACK_INT_FRAME_MARKER (STACK_FRAME_MARKER * sizeof(long))
#endif

/* Defines @name, a callback for 32-bit ARM's walk_stackframe(), from one of the newer kind. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define COMPAT_FRAME_CALLBACK(name, take)                               \
	static inline int name(struct stackframe *frame, void *context) \
	{                                                               \
		return !take(context, frame->pc);                       \
	}
#else
#define COMPAT_FRAME_CALLBACK(name, take)                        \
	static inline bool name(void *context, unsigned long pc) \
	{                                                        \
		return take(context, pc);                        \
	}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 8, 0)
#define CAP_PERFMON CAP_SYS_ADMIN
#endif

#endif
