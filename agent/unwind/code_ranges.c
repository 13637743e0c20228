// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "elf/dynamic.h"
#include "unwind/code_ranges.h"

/* So that no sum of an address and a size in the file can wrap. */
#define MAX_ADDRESS (1ULL << 63)

static bool is_whole_code(const struct elf *elf, const struct elf_segment *segment)
{
	return segment->type == PT_LOAD && segment->flags & PF_X && segment->offset <= U32_MAX &&
	       segment->file_bytes <= U32_MAX - segment->offset &&
	       segment->offset + segment->file_bytes <= elf->file_bytes &&
	       segment->address < MAX_ADDRESS;
}

const struct elf_segment *code_segment_at(const struct code *code, struct address_range offsets)
{
	const struct elf *elf = code_elf(code);
	const struct elf_segment *best = NULL;
	u64 most = 0;

	vec_for_each(segment, &elf->segments) {
		struct address_range own = { segment->offset,
					     segment->offset + elf_code_bytes(elf, segment) };
		u64 bytes = range_bytes(range_overlap(own, offsets));

		/* It is nearly all data. */
		if (elf_may_have_bss_plt(elf, segment))
			bytes = MIN(bytes, 1);
		if (is_whole_code(elf, segment) && bytes > most) {
			most = bytes;
			best = segment;
		}
	}
	return best;
}

/* The dynamic linker's tables come before the code, and the unwinder's after it. */
static struct address_range without_tables(struct code *code, struct address_range range)
{
	static const u32 later[] = { PT_ARM_EXIDX, PT_GNU_EH_FRAME };
	u64 entry = code_elf(code)->entry, init = dynamic_value(code, DT_INIT);
	u64 relocations_end = dynamic_value(code, DT_JMPREL) + dynamic_value(code, DT_PLTRELSZ);
	u64 known = init ?: entry;

	if (relocations_end > range.start && relocations_end < range.end &&
	    (!known || relocations_end <= known))
		range.start = relocations_end;
	array_for_each(type, later) {
		const struct elf_segment *table = code_segment(code, *type);

		if (table && known && table->address > MAX(range.start, MAX(entry, init)))
			range.end = MIN(range.end, table->address);
	}
	return range;
}

struct address_range code_range_in(struct code *code, const struct elf_segment *segment)
{
	struct address_range whole = { segment->address, segment->address + segment->file_bytes };
	struct address_range found = { U64_MAX, 0 };

	vec_for_each(section, &code_elf(code)->sections) {
		struct address_range own = { section->address, section->address + section->bytes };

		own = range_overlap(own, whole);
		if (section->flags & SHF_EXECINSTR && range_bytes(own))
			found = (struct address_range){ MIN(found.start, own.start),
							MAX(found.end, own.end) };
	}
	if (found.end)
		return found;
	if (!segment->offset)
		whole.start += MIN(code_elf(code)->headers_end, segment->file_bytes);
	return without_tables(code, whole);
}

ONE_COPY struct address_range range_overlap(struct address_range a, struct address_range b)
{
	u64 start = MAX(a.start, b.start);

	return (struct address_range){ start, MAX(start, MIN(a.end, b.end)) };
}
