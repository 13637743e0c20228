// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/dynamic_symbols.h"

#define MAX_FUNCTIONS 32768
#define INDIRECT_FUNCTION STT_LOOS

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
		functions->unread = dynamic_symbols(code);
	functions->has_begun = true;
	if (functions->unread.start >= functions->unread.end ||
	    functions->offsets.len == MAX_FUNCTIONS)
		return false;
	value = take_function(code, &functions->unread);
	if (value && value >= functions->wanted.start && value < functions->wanted.end)
		vec_push(&functions->offsets, value - functions->wanted.start);
	return true;
}
