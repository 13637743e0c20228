// SPDX-License-Identifier: GPL-2.0
/* What symbol/symbolizer.h tells of a function's instructions. */
#include <elf.h>

#include "symbol/symbolizer_state.h"

bool namer_function(struct namer *namer, u32 id, struct function *function)
{
	struct frame frame = dict_frame(namer->dict, id);
	const struct object *object;
	struct image *image;

	*function = (struct function){ .binary = frame.binary };
	image = namer_locate(namer, &frame, &function->address);
	if (!image && frame_has_offset(&frame))
		namer_image(namer, frame.binary)->missed = true;
	if (!image ||
	    !namer_function_at(namer, image, function->address, &function->start, &function->end))
		return false;
	object = image->copies.symbols;
	if (object) {
		function->machine = object->elf.machine;
		function->is_64 = object->elf.is_64;
		function->big_endian = elf_code_is_big_endian(&object->elf);
	}
	return true;
}

u8 *namer_code(struct namer *namer, const struct function *function)
{
	return image_code(namer_image(namer, function->binary), function->start,
			  function->end - function->start);
}

static bool is_traced_as_thumb(struct image *image, u64 address)
{
	struct traced_function function;
	u64 offset;

	return image_unnamed_function(image, address, &function, &offset) && function.is_thumb;
}

enum code_kind namer_code_kind(struct namer *namer, const struct function *function, u64 address)
{
	struct image *image = namer_image(namer, function->binary);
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

u32 namer_branch_target(struct namer *namer, const struct function *function, u64 from, u64 to)
{
	struct image *image = namer_image(namer, function->binary);
	/* On x86 the displacement follows one or two bytes of opcode. */
	const char *relocated = function->machine == EM_X86_64 ?
					image_relocation(image, from + 1) ?:
					image_relocation(image, from + 2) :
					image_relocation(image, from);
	u64 start, end;
	u32 name;

	if (relocated)
		return namer_demangled(namer, relocated);
	name = namer_function_at(namer, image, to, &start, &end);
	if (!name || to == start)
		return name;
	return namer_take_string(namer, mem_printf("%s+0x%llx", dict_string(namer->dict, name),
						   to - start));
}
