// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "elf/dynamic.h"

#define MAX_TAGS 256
#define MAX_SYMBOL_BYTES (8U << 20)

u64 dynamic_value(struct code *code, u64 tag)
{
	const struct elf_segment *segment = code_segment(code, PT_DYNAMIC);
	u64 size = code_elf(code)->is_64 ? 8 : 4, found, value;

	for (u64 i = 0; segment && i < MIN(segment->file_bytes / (2 * size), MAX_TAGS); i++) {
		u64 at = segment->address + 2 * size * i;

		if (!code_number(code, at, size, &found) || found == DT_NULL)
			break;
		if (found == tag)
			return code_number(code, at + size, size, &value) ? value : 0;
	}
	return 0;
}

/* No tag gives its size, but linkers put one of these right after it. */
struct address_range dynamic_symbols(struct code *code)
{
	static const u32 neighbours[] = { DT_STRTAB, DT_VERSYM, DT_HASH, DT_GNU_HASH };
	u64 start = dynamic_value(code, DT_SYMTAB), bytes = U64_MAX;

	array_for_each(tag, neighbours) {
		u64 other = dynamic_value(code, *tag);

		if (other > start)
			bytes = MIN(bytes, other - start);
	}
	return (struct address_range){ start,
				       start && bytes <= MAX_SYMBOL_BYTES ? start + bytes : 0 };
}
