/* SPDX-License-Identifier: GPL-2.0 */
/* box/little_endian.h: reads the kernel's __le types, in a way that lets sparse check their use. */
#ifndef BOX_LITTLE_ENDIAN_H
#define BOX_LITTLE_ENDIAN_H

#include <endian.h>
#include <linux/types.h>

#include "base/types.h"

#ifdef __CHECKER__
#define FORCE __attribute__((force))
#else
#define FORCE
#endif

static inline u16 from_le16(__le16 value)
{
	return le16toh((FORCE u16)value);
}

static inline u32 from_le32(__le32 value)
{
	return le32toh((FORCE u32)value);
}

static inline u64 from_le64(__le64 value)
{
	return le64toh((FORCE u64)value);
}

#endif
