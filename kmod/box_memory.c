// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/of_reserved_mem.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "arch/box_cache.h"
#include "box_memory.h"
#include "fieldprof_blackbox.h"

#define CRC_POLYNOMIAL 0xedb88320

static unsigned long long mem_address;
module_param(mem_address, ullong, 0400);
MODULE_PARM_DESC(mem_address, "physical address of RAM for the black box");
static unsigned long mem_size;
module_param(mem_size, ulong, 0400);
MODULE_PARM_DESC(mem_size, "its size in bytes");

struct box_memory box_memory;
static void __iomem *mapped;
static bool has_pages; /* it is among the RAM that the kernel has mapped */
static u32 crc_table[256];

/* Fills in the parameters. */
static const char *__init read_device_tree(void)
{
	struct device_node *node = of_find_compatible_node(NULL, NULL, "fieldprof,black-box");
	const struct reserved_mem *reserved;

	if (!of_device_is_available(node)) {
		of_node_put(node);
		return NULL;
	}
	reserved = of_property_read_bool(node, "reusable") ? NULL : of_reserved_mem_lookup(node);
	if (reserved) {
		mem_address = reserved->base;
		mem_size = reserved->size;
		has_pages = !of_property_read_bool(node, "no-map") &&
			    pfn_valid(PHYS_PFN(mem_address));
	}
	of_node_put(node);
	return mem_size ? NULL : "the kernel has not set the RAM of its device-tree node aside";
}

/*
 * A reserved page may as well hold the kernel or what that allocated at boot, so parameters cannot
 * name one. PowerPC lists its RAM only late in the boot.
 */
static bool __init is_kernel_ram(void)
{
	return region_intersects(mem_address, mem_size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
		       REGION_DISJOINT ||
	       (IS_ENABLED(CONFIG_PPC) && pfn_valid(PHYS_PFN(mem_address)));
}

/* ioremap() and memremap() refuse to give such RAM other attributes. */
static void __init map_pages(void)
{
	const unsigned long first = PHYS_PFN(mem_address), count = mem_size >> PAGE_SHIFT;
	struct page **pages = kmalloc_array(count, sizeof(struct page *), GFP_KERNEL);
	unsigned long i;

	for (i = 0; pages && i < count && pfn_valid(first + i); i++) {
		pages[i] = pfn_to_page(first + i);
		if (!PageReserved(pages[i]))
			break;
	}
	if (i == count)
		mapped = (__force void __iomem *)vmap(pages, count, VM_MAP | VM_IOREMAP,
						      ARCH_BOX_PAGES);
	kfree(pages);
}

static const char *__init map(bool is_from_parameters)
{
	if (mem_size < FIELDPROF_BOX_MIN_BYTES || mem_size > FIELDPROF_BOX_MAX_BYTES)
		return "its size must be from 128 KiB to 16 MiB";
	if (!mem_address || (mem_address | mem_size) % PAGE_SIZE ||
	    (phys_addr_t)(mem_address + mem_size - 1) < mem_address)
		return "it needs an address, and whole pages";
	if (is_from_parameters && is_kernel_ram())
		return "mem_address and mem_size name RAM that the kernel uses";

	if (has_pages) {
		map_pages();
	} else {
		if (!request_mem_region(mem_address, mem_size, KBUILD_MODNAME))
			return "a driver uses those addresses";
		mapped = ioremap_wc(mem_address, mem_size);
		if (!mapped)
			release_mem_region(mem_address, mem_size);
	}
	return mapped ? NULL : "its RAM cannot be mapped";
}

static void __init fill_crc_table(void)
{
	u32 byte, bit, crc;

	for (byte = 0; byte < ARRAY_SIZE(crc_table); byte++) {
		for (crc = byte, bit = 0; bit < BITS_PER_BYTE; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
		crc_table[byte] = crc;
	}
}

const char *__init box_memory_init(void)
{
	const bool has_parameters = mem_address || mem_size;
	const char *problem = has_parameters ? NULL : read_device_tree();

	if (!problem && !has_parameters && !mem_size)
		return "no RAM is reserved for a black box";
	problem = problem ?: map(has_parameters);
	if (problem) {
		pr_err("no black box: %s\n", problem);
		return problem;
	}
	box_memory = (struct box_memory){ mem_address, mem_size };
	fill_crc_table();
	return NULL;
}

void box_memory_exit(void)
{
	if (has_pages) {
		vunmap((__force void *)mapped);
	} else {
		iounmap(mapped);
		release_mem_region(box_memory.address, box_memory.bytes);
	}
	box_memory.bytes = 0;
}

void box_memory_read(void *to, u32 offset, u32 bytes)
{
	memcpy_fromio(to, mapped + offset, bytes);
}

void box_memory_write(u32 offset, const void *from, u32 bytes)
{
	memcpy_toio(mapped + offset, from, bytes);
	arch_box_flush(mapped + offset, bytes);
}

u32 box_crc(u32 seed, const void *data, u32 bytes)
{
	const u8 *at = data, *end = at + bytes;
	u32 crc = ~seed;

	while (at < end)
		crc = crc >> 8 ^ crc_table[(u8)crc ^ *at++];
	return ~crc;
}

static __le32 check_of(const void *part, u32 bytes, u32 seed)
{
	return cpu_to_le32(box_crc(seed, part + sizeof(__le32), bytes - sizeof(__le32)));
}

void box_memory_write_part(u32 offset, void *part, u32 bytes, u32 seed)
{
	*(__le32 *)part = check_of(part, bytes, seed);
	box_memory_write(offset, part, bytes);
}

bool box_part_passes(const void *part, u32 bytes, u32 seed)
{
	return *(const __le32 *)part == check_of(part, bytes, seed);
}
