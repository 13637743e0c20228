/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/code_ranges.h: where a file has instructions, as against the data that is loaded with them. */
#ifndef UNWIND_CODE_RANGES_H
#define UNWIND_CODE_RANGES_H

#include "elf/code.h"

/* The executable segment that has the most of these offsets in the file, or NULL. */
const struct elf_segment *code_segment_at(const struct code *code, struct address_range offsets);

/* From the first instruction in @segment to the last, as nearly as the file tells. */
struct address_range code_range_in(struct code *code, const struct elf_segment *segment);

struct address_range range_overlap(struct address_range a, struct address_range b);

static inline u64 range_bytes(struct address_range range)
{
	return range.end - range.start;
}

#endif
