// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "counted_alloc.h"

static atomic_long_t held_bytes;

void *counted_alloc(size_t bytes, gfp_t flags, int node)
{
	void *memory = kvmalloc_node(bytes, flags | __GFP_NOWARN, node);

	if (memory)
		atomic_long_add(bytes, &held_bytes);
	return memory;
}

void counted_free(void *memory, size_t bytes)
{
	if (memory)
		atomic_long_sub(bytes, &held_bytes);
	kvfree(memory);
}

static int set_bytes(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static int get_bytes(char *buffer, const struct kernel_param *param)
{
	return scnprintf(buffer, PAGE_SIZE, "%ld\n", atomic_long_read(&held_bytes));
}

module_param_call(memory_bytes, set_bytes, get_bytes, NULL, 0444);
MODULE_PARM_DESC(memory_bytes, "read-only: what all captures hold in rings, files and tables");
