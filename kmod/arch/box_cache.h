/* SPDX-License-Identifier: GPL-2.0 */
/* arch/box_cache.h: how the black box's writes get past the caches. */
#ifndef FIELDPROF_ARCH_BOX_CACHE_H
#define FIELDPROF_ARCH_BOX_CACHE_H

#include <linux/mm.h>

#ifdef CONFIG_PPC
#include <asm/cacheflush.h>

/*
 * PowerPC forbids an uncached alias of cached RAM. It also maps RAM in blocks that take no heed of
 * no-map, and ioremap() then returns the cached address. So each write is flushed.
 */
#define ARCH_BOX_PAGES PAGE_KERNEL

static inline void arch_box_flush(const void __iomem *start, u32 bytes)
{
	flush_dcache_range((__force unsigned long)start, (__force unsigned long)start + bytes);
}
#else
/* The kernel never writes through its own, cached mapping, so that holds no dirty line. */
#define ARCH_BOX_PAGES pgprot_writecombine(PAGE_KERNEL)

static inline void arch_box_flush(const void __iomem *start, u32 bytes)
{
	/* Drains the write buffers, those of 32-bit ARM's outer cache too. */
	wmb();
}
#endif

#endif
