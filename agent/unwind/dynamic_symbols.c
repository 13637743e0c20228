// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/dynamic_symbols.h"

#define MAX_TAGS 256
#define MAX_FUNCTIONS 32768
#define MAX_SYMBOL_BYTES (8U << 20)
#define INDIRECT_FUNCTION STT_LOOS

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
static struct address_range find_symbols(struct code *code)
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

/* Takes the first symbol off @symbols. Returns its value if it is a function here, and else 0. */
static u64 take_function(struct code *code, struct address_range *symbols)
{
	const struct elf *elf = code_elf(code);
	u8 symbol[sizeof(Elf64_Sym)], type;
	size_t size = elf_sizeof(elf, Sym);

	if (symbols->end - symbols->start < size ||
	    !code_read(code, symbols->start, symbol, size)) {
		symbols->start = symbols->end;
		return 0;
	}
	symbols->start += size;
	type = ELF32_ST_TYPE(elf_field(elf, symbol, Sym, st_info));
	if ((type != STT_FUNC && type != INDIRECT_FUNCTION) ||
	    !elf_field(elf, symbol, Sym, st_shndx))
		return 0;
	return elf_field(elf, symbol, Sym, st_value);
}

bool exported_functions_read(struct exported_functions *functions, struct code *code)
{
	u64 value;

	if (!functions->has_begun)
		functions->unread = find_symbols(code);
	functions->has_begun = true;
	if (functions->unread.start >= functions->unread.end ||
	    functions->offsets.len == MAX_FUNCTIONS)
		return false;
	value = take_function(code, &functions->unread);
	if (value && value >= functions->wanted.start && value < functions->wanted.end)
		vec_push(&functions->offsets, value - functions->wanted.start);
	return true;
}
