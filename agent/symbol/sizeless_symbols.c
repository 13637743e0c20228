// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "symbol/disassembly.h"
#include "symbol/sizeless_symbols.h"

#define MAX_FOLLOWED_BYTES 65536U

/*
 * Up to the first return or jump that no conditional branch leads past. Another jump may be a tail
 * call, and a call may never return, so either may have another function after it.
 */
static u64 follow_flow(struct disassembler *disassembler, const u8 *code, u64 start, u64 limit)
{
	struct instruction instruction;
	u64 at = start, furthest = start;

	while (at < limit && feature_disassembly.decode(disassembler, false, code + (at - start),
							limit - at, at, &instruction)) {
		at += instruction.bytes;
		if (!instruction.may_end && instruction.branches && instruction.target < limit)
			furthest = MAX(furthest, instruction.target);
		if (instruction.may_end && furthest < at)
			break;
	}
	return at;
}

/* For what the unwind tables give up on, such as longjmp(). */
static u64 x86_64_end(struct object *object, u64 start, u64 limit)
{
	const struct elf_segment *segment = object ? object_code_segment(object, start) : NULL;
	struct function function = { .machine = EM_X86_64, .is_64 = true };
	struct disassembler *disassembler;
	u64 end = start;
	u8 *code;

	if (!&feature_disassembly || !segment || object->elf.machine != EM_X86_64 ||
	    !object_resume(object))
		return start;
	limit = MIN(limit, MIN(start + MAX_FOLLOWED_BYTES, segment->address + segment->file_bytes));
	code = object_code(object, NULL, start, limit - start);
	object_suspend(object);
	disassembler = code ? feature_disassembly.open(&function) : NULL;
	if (disassembler) {
		end = follow_flow(disassembler, code, start, limit);
		feature_disassembly.close(disassembler);
	}
	free(code);
	return end;
}

u64 sizeless_end(struct image *image, const struct elf_symbol *symbol)
{
	struct object *object = image->copies.code;
	struct traced_function found;
	u64 end;

	if (bounds_find(&image->bounds, object, symbol->start, &found))
		end = found.end;
	else
		end = x86_64_end(object, symbol->start, MIN(symbol->end, found.end));
	/* Where static functions have their symbols, code without a label is more of this one. */
	if (image->symbols.has_statics && !bounds_find(&image->bounds, object, end, &found))
		end = MAX(end, MIN(symtab_next_label(&image->symbols, symbol->start), found.end));
	return MIN(end, symbol->end);
}
