// SPDX-License-Identifier: GPL-2.0
/*
 * Two module parameters that give addresses of kernel functions, as lines of "function address", so
 * that a System.map can name the samples of a kernel without KALLSYMS.
 *
 * "anchor" has one function, which shows where KASLR has put the kernel. "landmarks" has functions
 * from all over the kernel's text, which show whether the map belongs to this build.
 */
#include <linux/capability.h>
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "kernel_addresses.h"

/*
 * In about the order of linking, with each architecture's first. None of them is ever in a module,
 * on which this one would then depend.
 */
/* clang-format off */
#define LANDMARKS(X)								\
	X(wait_for_initramfs) X(elf_check_arch) X(kernel_neon_end) X(virq_to_hw)	\
	X(request_resource) X(queue_work_on) X(wake_up_process) X(free_irq)	\
	X(ktime_get) X(perf_event_read_value) X(unlock_page) X(find_vma)	\
	X(kfree) X(fput) X(seq_read) X(sysfs_notify) X(submit_bio) X(sort)	\
	X(pci_enable_device) X(clk_prepare) X(tty_register_driver)		\
	X(device_add) X(spi_sync) X(of_find_property) X(skb_put)		\
	X(netlink_unicast) X(tcp_sendmsg) X(kobject_put) X(vsnprintf)		\
	X(panic) X(mutex_unlock)
/* clang-format on */

/* Weak, so that one which this kernel does not export is NULL. */
#define DECLARE(name) extern const char landmark_##name[] __asm__(#name) __weak;
#define ADDRESS(name) landmark_##name,
#define NAME(name) #name "\0"

LANDMARKS(DECLARE)

static const char *const addresses[] = { LANDMARKS(ADDRESS) };

unsigned long __init kernel_addresses_anchor(void)
{
	return (unsigned long)schedule & ~(unsigned long)IS_ENABLED(CONFIG_THUMB2_KERNEL);
}

u32 __init kernel_addresses_hash(void)
{
	u32 i, hash = 0;

	for (i = 0; i < ARRAY_SIZE(addresses); i++)
		if (addresses[i])
			hash = __hash_32(hash + (addresses[i] - (const char *)schedule));
	return hash;
}

static int get_landmarks(char *buffer, const struct kernel_param *param)
{
	const char *name = LANDMARKS(NAME);
	int i, len = 0;

	if (!capable(CAP_SYSLOG))
		return -EPERM;
	for (i = 0; i < ARRAY_SIZE(addresses); i++, name += strlen(name) + 1)
		if (addresses[i])
			len += scnprintf(buffer + len, PAGE_SIZE - len, "%s %lx\n", name,
					 (unsigned long)addresses[i]);
	return len;
}

static int get_anchor(char *buffer, const struct kernel_param *param)
{
	if (!capable(CAP_SYSLOG))
		return -EPERM;
	return scnprintf(buffer, PAGE_SIZE, "schedule %lx\n", (unsigned long)schedule);
}

static int refuse_to_set(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

module_param_call(anchor, refuse_to_set, get_anchor, NULL, 0400);
MODULE_PARM_DESC(anchor, "read-only: a kernel function and its address");
module_param_call(landmarks, refuse_to_set, get_landmarks, NULL, 0400);
MODULE_PARM_DESC(landmarks, "read-only: kernel functions and their addresses");
