/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/user_stack.h: what the walk of a user stack needs of an architecture. It may run in an NMI.
 *
 * arch_user_is_32bit(): whether the task's words have 32 bits.
 * arch_user_registers(): fills in those of enum fieldprof_register.
 * arch_user_anchor(): optional; one of the registers that struct fieldprof_stack has as anchors.
 * arch_user_tls(): the start of the thread's own storage.
 * arch_waiting_tls(): optional; the same for a task that is off its CPU.
 * arch_read_user(): returns a word, or 0 if it cannot be read. Page faults are disabled.
 * arch_user_open(), arch_user_close(): optional; they enclose the reads, and pass on a state.
 */
#ifndef FIELDPROF_ARCH_USER_STACK_H
#define FIELDPROF_ARCH_USER_STACK_H

#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "../compat.h"
#include "fieldprof_record.h"

#if defined(CONFIG_ARM64)
#include "arm64_user_stack.h"
#elif defined(CONFIG_ARM)
#include "arm_user_stack.h"
#elif defined(CONFIG_PPC32)
#include "powerpc_user_stack.h"
#else
#include "no_user_stack.h"
#endif

#ifndef arch_user_anchor
#define arch_user_anchor(regs, number) 0
#endif

#ifndef arch_waiting_tls
#define arch_waiting_tls(task, regs) arch_user_tls(regs, true)
#endif

#ifndef arch_user_open
#define arch_user_open() 0
#define arch_user_close(state) ((void)(state))
#endif

#endif
