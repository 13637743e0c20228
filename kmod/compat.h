/* SPDX-License-Identifier: GPL-2.0 */
/* compat.h: every test of the kernel's version. */
#ifndef FIELDPROF_COMPAT_H
#define FIELDPROF_COMPAT_H

#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/timer.h>
#include <linux/version.h>
#include <uapi/linux/futex.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(5, 14, 0)
#include <linux/panic_notifier.h>
#endif

#if defined(CONFIG_PPC32) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define STACK_INT_FRAME_REGS STACK_FRAME_OVERHEAD
#define STACK_INT_FRAME_MARKER (STACK_FRAME_MARKER * sizeof(long))
#endif

/* Before 5.13, a function of assembly took PowerPC to its interrupt stacks. */
#define COMPAT_POWERPC_SWITCHES_STACKS_INLINE (LINUX_VERSION_CODE >= KERNEL_VERSION(5, 13, 0))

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

/* For arm64: reads user memory with no check of the address. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
#define compat_user_or_zero(pointer)                    \
	({                                              \
		__label__ failed;                       \
		unsigned long word_ = 0;                \
		__raw_get_user(word_, pointer, failed); \
failed:                                                 \
		word_;                                  \
	})
#else
/* Nobody reads the error, so it needs no instruction to give it a value. */
#define compat_user_or_zero(pointer)                  \
	({                                            \
		unsigned long word_;                  \
		int err_;                             \
		asm volatile("" : "=r"(err_));        \
		__raw_get_user(word_, pointer, err_); \
		word_;                                \
	})
#endif

/* The set behind /sys/module is not exported. */
#ifdef MODULE
#define compat_module_folders() (THIS_MODULE->mkobj.kobj.kset)
#else
#define compat_module_folders() module_kset
#endif

struct module_part {
	const u8 *start;
	unsigned int bytes;
};

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 0)
#define COMPAT_PART(mod, type) \
	((struct module_part){ (mod)->mem[type].base, (mod)->mem[type].size })
#define compat_module_code(mod) COMPAT_PART(mod, MOD_TEXT)
#define compat_module_init(mod) COMPAT_PART(mod, MOD_INIT_TEXT)
#define compat_module_constants(mod) COMPAT_PART(mod, MOD_RODATA)
#else
#define COMPAT_PART(layout, from, to) \
	((struct module_part){ (const u8 *)(layout).base + (from), (layout).to - (from) })
#define compat_module_code(mod) COMPAT_PART((mod)->core_layout, 0, text_size)
#define compat_module_init(mod) COMPAT_PART((mod)->init_layout, 0, text_size)
#ifdef CONFIG_ARCH_WANTS_MODULES_DATA_IN_VMALLOC
#define compat_module_constants(mod) COMPAT_PART((mod)->data_layout, 0, ro_size)
#else
#define compat_module_constants(mod) \
	COMPAT_PART((mod)->core_layout, (mod)->core_layout.text_size, ro_size)
#endif
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define timer_delete_sync del_timer_sync

/* All of a core's PMUs share their contexts, and a second one has to say that it means to. */
#define COMPAT_PMU_CAP_SECOND_CORE_PMU PERF_PMU_CAP_HETEROGENEOUS_CPUS
#else
#define COMPAT_PMU_CAP_SECOND_CORE_PMU 0
#endif

/* Whether a perf_event_context points to a PMU. */
#define COMPAT_CONTEXT_KEEPS_PMU (LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0))

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
#define compat_inode_ctime(inode) inode_get_ctime(inode)
#define compat_inode_mtime(inode) inode_get_mtime(inode)
#define compat_user_path(file) file_user_path(file)
#else
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
#define compat_inode_ctime(inode) inode_get_ctime(inode)
#else
#define compat_inode_ctime(inode) ((inode)->i_ctime)
#endif
#define compat_inode_mtime(inode) ((inode)->i_mtime)
#define compat_user_path(file) (&(file)->f_path)
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(5, 12, 0)
#define compat_check_readable(path) path_permission(path, MAY_READ)
#else
#define compat_check_readable(path) inode_permission(d_inode((path)->dentry), MAY_READ)
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(5, 16, 0)
#define compat_page_index(head) (((struct folio *)(head))->index)
#else
#define compat_page_index(head) ((head)->index)
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 0)
#define compat_find_vma find_vma
#else
/*
 * For a handler. find_vma() begins with a cache of the task's own, which holds freed mappings while
 * the interrupted code is emptying it.
 */
static inline struct vm_area_struct *compat_find_vma(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *lowest = NULL;
	struct rb_node *node = mm->mm_rb.rb_node;

	while (node) {
		struct vm_area_struct *vma = rb_entry(node, struct vm_area_struct, vm_rb);

		if (address < vma->vm_end)
			lowest = vma;
		node = address < vma->vm_end ? node->rb_left : node->rb_right;
	}
	return lowest;
}
#endif

/* That macro came as the union around this member lost its name. */
#ifdef for_each_alias
#define compat_dentry_of_alias(node) hlist_entry_safe(node, struct dentry, d_alias)
#else
#define compat_dentry_of_alias(node) hlist_entry_safe(node, struct dentry, d_u.d_alias)
#endif

#ifndef FOLIO_MAPPING_FLAGS
#define FOLIO_MAPPING_FLAGS PAGE_MAPPING_FLAGS
#endif

/* Newer kernels wrap a page's flags in a structure. */
#define compat_page_flags(page) ((const unsigned long *)&(page)->flags)

#if LINUX_VERSION_CODE >= KERNEL_VERSION(5, 11, 0)
#define compat_powerpc_vdso(mm) ((__force unsigned long)(mm)->context.vdso)
#else
#define compat_powerpc_vdso(mm) ((mm)->context.vdso_base)
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(5, 14, 0)
#define compat_task_state(task) READ_ONCE((task)->__state)
#else
#define compat_task_state(task) READ_ONCE((task)->state)
#endif

/* From 6.12, a task that goes to sleep may stay on its run queue until its turn comes. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
#define compat_dequeue_is_delayed(task) READ_ONCE((task)->se.sched_delayed)
#else
#define compat_dequeue_is_delayed(task) false
#endif

/* Before 6.1, a frozen task's state is that of an uninterruptible sleep. */
#ifdef PF_FROZEN
#define compat_task_is_frozen(task) ((task)->flags & PF_FROZEN)
#else
#define compat_task_is_frozen(task) (compat_task_state(task) & TASK_FROZEN)
#endif

#ifndef TASK_RTLOCK_WAIT
#define TASK_RTLOCK_WAIT 0
#endif

#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 FUTEX_LOCK_PI
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 8, 0)
#define CAP_PERFMON CAP_SYS_ADMIN
#endif

#endif
