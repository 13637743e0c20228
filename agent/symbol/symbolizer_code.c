// SPDX-License-Identifier: GPL-2.0
/* What symbol/symbolizer.h tells of a function's instructions. */
#include <elf.h>

#include "symbol/symbolizer_state.h"

bool symbolizer_function(struct symbolizer *symbolizer, u32 id, struct function *function)
{
	struct frame frame = dict_frame(symbolizer->dict, id);
	const struct object *object;
	struct image *image;

	*function = (struct function){ .binary = frame.binary };
	image = symbolizer_locate(symbolizer, &frame, &function->address);
	if (!image && frame_has_offset(&frame))
		symbolizer_image(symbolizer, frame.binary)->missed = true;
	if (!image || !symbolizer_function_at(symbolizer, image, function->address,
					      &function->start, &function->end))
		return false;
	object = image->copies.symbols;
	if (object) {
		function->machine = object->elf.machine;
		function->is_64 = object->elf.is_64;
		function->big_endian = elf_code_is_big_endian(&object->elf);
	}
	return true;
}

u8 *symbolizer_code(struct symbolizer *symbolizer, const struct function *function)
{
	return image_code(symbolizer_image(symbolizer, function->binary), function->start,
			  function->end - function->start);
}

static bool is_traced_as_thumb(struct image *image, u64 address)
{
	struct traced_function function;
	u64 offset;

	return image_unnamed_function(image, address, &function, &offset) && function.is_thumb;
}

enum code_kind symbolizer_code_kind(struct symbolizer *symbolizer, const struct function *function,
				    u64 address)
{
	struct image *image = symbolizer_image(symbolizer, function->binary);
	const struct elf_symbol *symbol = image_symbol(image, address);
	const struct elf_mark *mark = symtab_mark(&image->symbols, address);

	/* A mark from before the function yields to its symbol, unless that is a bare label. */
	if (symbol && (!mark || (mark->address < symbol->start && symbol->thumb)))
		return symbol->thumb ? CODE_THUMB : CODE_NATIVE;
	if (!mark)
		return is_traced_as_thumb(image, address) ? CODE_THUMB : CODE_NATIVE;
	if (mark->kind == 'd')
		return CODE_DATA;
	return mark->kind == 't' ? CODE_THUMB : CODE_NATIVE;
}

u32 symbolizer_branch_target(struct symbolizer *symbolizer, const struct function *function,
			     u64 from, u64 to)
{
	struct image *image = symbolizer_image(symbolizer, function->binary);
	/* On x86 the displacement follows one or two bytes of opcode. */
	const char *relocated = function->machine == EM_X86_64 ?
					image_relocation(image, from + 1) ?:
					image_relocation(image, from + 2) :
					image_relocation(image, from);
	u64 start, end;
	u32 name;

	if (relocated)
		return symbolizer_demangled(symbolizer, relocated);
	name = symbolizer_function_at(symbolizer, image, to, &start, &end);
	if (!name || to == start)
		return name;
	return symbolizer_take_string(symbolizer,
				      mem_printf("%s+0x%llx", dict_string(symbolizer->dict, name),
						 to - start));
}
