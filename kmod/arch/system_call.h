/* SPDX-License-Identifier: GPL-2.0 */
/* arch/system_call.h: recognises the system calls in which a task may wait for a lock. */
#ifndef FIELDPROF_ARCH_SYSTEM_CALL_H
#define FIELDPROF_ARCH_SYSTEM_CALL_H

#include <linux/sched/task_stack.h>
#include <linux/unistd.h>

#include <asm/syscall.h>

/* A 64-bit kernel's headers need not have this command of its 32-bit tasks. */
#define CALL_F_SETLKW64 14

enum call_kind {
	CALL_OTHER,
	CALL_FUTEX,
	CALL_FLOCK,
	CALL_FCNTL,
};

struct system_call {
	enum call_kind kind;
	u32 second, third; /* of its arguments */
};

static __always_inline enum call_kind native_call_kind(int number)
{
	switch (number) {
#if BITS_PER_LONG == 32
	case __NR_futex_time64:
		return CALL_FUTEX;
	case __NR_fcntl64:
#endif
	case __NR_fcntl:
		return CALL_FCNTL;
	case __NR_futex:
		return CALL_FUTEX;
	case __NR_flock:
		return CALL_FLOCK;
	default:
		return CALL_OTHER;
	}
}

/* For a 32-bit task on arm64, whose headers do not name these numbers. */
static __always_inline enum call_kind arm_call_kind(int number)
{
	switch (number) {
	case 55: /* fcntl */
	case 221: /* fcntl64 */
		return CALL_FCNTL;
	case 240: /* futex */
	case 422: /* futex_time64 */
		return CALL_FUTEX;
	case 143: /* flock */
		return CALL_FLOCK;
	default:
		return CALL_OTHER;
	}
}

static __always_inline enum call_kind call_kind_of(struct task_struct *task, struct pt_regs *regs)
{
#if defined(CONFIG_ARM)
	/* Older kernels save the number only for a task that is being traced. */
	return arm_call_kind(regs->ARM_r7);
#elif defined(CONFIG_ARM64)
	if (compat_user_mode(regs))
		return arm_call_kind(syscall_get_nr(task, regs));
#endif
	return native_call_kind(syscall_get_nr(task, regs));
}

/* For a user's task that sleeps interruptibly. */
static __always_inline struct system_call arch_system_call(struct task_struct *task)
{
	struct pt_regs *regs = task_pt_regs(task);
	unsigned long arguments[6];

	/* PowerPC gives io_uring's workers none. */
	if (IS_ENABLED(CONFIG_PPC) && !regs)
		return (struct system_call){ CALL_OTHER };
	syscall_get_arguments(task, regs, arguments);
	return (struct system_call){ call_kind_of(task, regs), arguments[1], arguments[2] };
}

#endif
