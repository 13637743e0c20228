// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "base/text.h"
#include "elf/identity.h"
#include "symbol/image.h"
#include "symbol/kernel.h"
#include "symbol/plt.h"
#include "symbol/shared_dwarf.h"
#include "symbol/sizeless_symbols.h"

#define NO_DWARF "this fieldprof was built without elfutils, so it reads no %s"

char *image_dso(const char *path)
{
	const char *anchor = *path == '[' ? strstr(path, "]@") : NULL;

	return anchor ? mem_strndup(path, anchor + 1 - path) : mem_strdup(text_basename(path));
}

static void classify(struct image *image)
{
	char *dso = image_dso(image->path);
	size_t len = strlen(dso);
	const char *anchor = image->path[len] == '@' ? image->path + len + 1 : NULL;

	if (*image->path == '/') {
		image->file_name = mem_strdup(image->path);
	} else if (!strcmp(dso, "[kernel]")) {
		image->kind = IMAGE_KERNEL;
		image->file_name = mem_strdup("vmlinux");
		image->anchor = anchor ?: "_stext";
	} else if (*dso != '[' || len < 3 || !*image->copies.identity) {
		image->kind = IMAGE_NO_FILE;
	} else if (!strcmp(dso, "[vdso]")) {
		image->file_name = mem_strdup("vdso");
	} else {
		image->kind = IMAGE_MODULE;
		image->file_name = mem_printf("%.*s.ko", (int)len - 2, dso + 1);
		image->anchor = anchor ?: ".text";
	}
	image->copies.path = image->file_name;
	free(dso);
}

static const char *section_name(const struct image *image)
{
	return image->kind == IMAGE_MODULE ? image->anchor : NULL;
}

static void read_minidebuginfo(struct image *image)
{
	struct object *object = image->copies.code;

	if (!object_resume(object))
		return;
	if (elf_section_named(&object->elf, ".gnu_debugdata")) {
		if (&feature_dwarf)
			feature_dwarf.add_minidebuginfo(object, &image->symbols);
		else
			warn(image->library->warnings, NO_DWARF, "MiniDebugInfo");
	}
	object_suspend(object);
}

static void read_symbols(struct image *image)
{
	struct object *object = image->copies.symbols;
	const struct elf_section *section = NULL;

	if (!object_resume(object))
		return;
	if (section_name(image))
		section = elf_section_named(&object->elf, section_name(image));
	if (image->kind == IMAGE_PROGRAM) {
		symtab_load_with_sizeless(&image->symbols, &object->elf);
		image->folding = folding_read_clues(&object->elf);
	} else if (section || !section_name(image)) {
		symtab_load_section(&image->symbols, &object->elf, section);
		symtab_load_labels(&image->labels, &object->elf, section);
		if (image->kind == IMAGE_MODULE)
			symtab_load_labels(&image->all_labels, &object->elf, NULL);
	}
	object_suspend(object);
	if (!object->has_symtab)
		read_minidebuginfo(image);
}

static bool has_symtab(const struct image *image)
{
	return image->copies.symbols && image->copies.symbols->has_symtab;
}

static bool has_offset_frames(const struct image *image)
{
	const struct dict *dict = image->library->dict;

	for (u32 id = ID_FIRST_FREE; id < dict->tables[DICT_FRAME].len; id++) {
		struct frame frame = dict_frame(dict, id);

		if (frame.binary == image->binary && frame.kind == FRAME_OFFSET)
			return true;
	}
	return false;
}

static void search(struct image *image)
{
	struct inventory *inventory = &image->library->inventory;

	if (image->kind == IMAGE_KERNEL)
		kernel_offer_file(image);
	copies_search(&image->copies, inventory);
	/* Stored names are not worth a slow search. */
	if (!has_symtab(image) && (image->kind == IMAGE_PROGRAM || has_offset_frames(image)))
		copies_search_everywhere(&image->copies, inventory);
	if (image->kind == IMAGE_MODULE && !image->copies.symbols &&
	    !image->copies.mismatches.len && has_offset_frames(image))
		copies_search_packed(&image->copies, inventory);
}

struct image *image_new(struct library *library, u32 binary)
{
	struct binary recorded = dict_binary(library->dict, binary);
	struct image *image = mem_new(struct image);

	image->library = library;
	image->binary = binary;
	image->path = dict_string(library->dict, recorded.path);
	image->copies.identity = dict_string(library->dict, recorded.identity);
	classify(image);
	if (image->kind == IMAGE_NO_FILE)
		return image;
	search(image);
	image->has_dwarf = image->copies.dwarf;
	read_symbols(image);
	if (image->kind == IMAGE_PROGRAM)
		image->go = go_names_load(image->copies.code, &image->symbols);
	if (image->kind == IMAGE_KERNEL)
		kernel_place(image);
	return image;
}

void image_close_dwarf(struct image *image)
{
	if (image->dwarf)
		feature_dwarf.close(image->dwarf);
	image->dwarf = NULL;
	image->read_dwarf = false;
}

void image_free(struct image *image)
{
	image_close_dwarf(image);
	go_names_free(image->go);
	relocations_free(&image->relocations);
	vec_free(&image->glue);
	bounds_free(&image->bounds);
	symtab_free(&image->stubs);
	namesakes_free(image->namesakes);
	symtab_free(&image->all_labels);
	symtab_free(&image->labels);
	symtab_free(&image->symbols);
	copies_free(&image->copies);
	free(image->file_name);
	free(image);
}

bool image_address(struct image *image, u64 offset, u64 *address)
{
	const struct object *layout = image->copies.code ?: image->copies.symbols;

	*address = image->base + offset;
	switch (image->kind) {
	case IMAGE_KERNEL:
		return kernel_check(image);
	case IMAGE_MODULE:
		return symtab_symbol(&image->labels, offset) ||
		       symtab_symbol(&image->symbols, offset);
	default:
		return layout && object_address(layout, offset, address);
	}
}

static void find_glue(struct image *image, const struct elf *elf)
{
	static const char *const names[] = { ".init", ".fini", ".plt", ".plt.got", ".plt.sec" };

	array_for_each(name, names) {
		const struct elf_section *section = elf_section_named(elf, *name);

		if (section)
			vec_push(&image->glue, (struct extent){ section->address, section->bytes });
	}
}

static void read_stubs(struct image *image)
{
	struct object *object = image->copies.code;
	const struct elf_section *section;

	if (image->read_stubs || !object_resume(object))
		return;
	image->read_stubs = true;
	section = section_name(image) ? elf_section_named(&object->elf, section_name(image)) : NULL;
	if (section)
		relocations_load(&image->relocations, &object->elf, section);
	else if (image->kind == IMAGE_PROGRAM)
		plt_load(&image->stubs, &object->elf);
	if (image->kind == IMAGE_PROGRAM)
		find_glue(image, &object->elf);
	object_suspend(object);
}

const struct elf_symbol *image_symbol(struct image *image, u64 address)
{
	const struct elf_symbol *symbol = symtab_symbol(&image->symbols, address) ?:
						  symtab_symbol(&image->labels, address);
	const struct elf_symbol *stub;

	if (symbol && !symbol->sizeless)
		return symbol;
	read_stubs(image);
	stub = symtab_symbol(&image->stubs, address);
	if (stub || !symbol || !symbol->sizeless)
		return stub ?: symbol;
	symtab_set_end(&image->symbols, symbol, sizeless_end(image, symbol));
	return symtab_symbol(&image->symbols, address);
}

/* One entry of .eh_frame covers a whole PLT. */
bool image_unnamed_function(struct image *image, u64 address, struct traced_function *function,
			    u64 *offset)
{
	const struct elf_segment *segment;

	if (image->kind != IMAGE_PROGRAM || image_is_glue(image, address) ||
	    !bounds_find(&image->bounds, image->copies.code, address, function) ||
	    image_symbol(image, function->start))
		return false;
	segment = object_code_segment(image->copies.code, address);
	*offset = function->start - segment->address + segment->offset;
	return true;
}

const struct namesakes *image_namesakes(struct image *image)
{
	if (!image->namesakes)
		image->namesakes = namesakes_new(image->kind == IMAGE_MODULE ? &image->all_labels :
						 image->kind == IMAGE_KERNEL ? &image->labels :
									       &image->symbols);
	return image->namesakes;
}

bool image_knows_files(const struct image *image)
{
	return image->symbols.files.len;
}

bool image_is_glue(struct image *image, u64 address)
{
	read_stubs(image);
	vec_for_each(extent, &image->glue)
		if (address - extent->start < extent->bytes)
			return true;
	return false;
}

const char *image_relocation(struct image *image, u64 address)
{
	read_stubs(image);
	return relocations_find(&image->relocations, address);
}

static void open_dwarf(struct image *image, const struct object *object)
{
	struct library *library = image->library;
	char identity[IDENTITY_BYTES];
	char *link = shared_dwarf_link(&object->elf, identity);
	struct copies shared = { .path = link, .identity = identity };

	if (link)
		shared_dwarf_search(&shared, object, &library->inventory);
	if (link && !object_resume(shared.symbols)) {
		warn(library->warnings,
		     "no lines from %s: dwz has moved part of its DWARF to %s (%s), which %s; "
		     "put that file, from the same build or debug package, below a --sysroot",
		     object->path, link, identity,
		     shared.mismatches.len ? "is there only from another build" : "is not found");
	} else {
		image->dwarf = feature_dwarf.open(&(struct dwarf_request){
			&image->copies, shared.symbols, section_name(image), &library->inventory,
			library->warnings });
		if (!image->dwarf)
			warn(library->warnings, "no lines from %s: its DWARF is unreadable",
			     object->path);
	}
	copies_free(&shared);
	free(link);
}

static void read_dwarf(struct image *image)
{
	struct copies *copies = &image->copies;

	image->read_dwarf = true;
	if (!copies->dwarf && &feature_dwarf)
		copies_search_everywhere(copies, &image->library->inventory);
	if (!&feature_dwarf) {
		if (copies->dwarf)
			warn(image->library->warnings, NO_DWARF, "lines or inlined functions");
	} else if (object_resume(copies->dwarf)) {
		open_dwarf(image, copies->dwarf);
		object_suspend(copies->dwarf);
	}
}

void image_scopes(struct image *image, u64 address, struct dwarf_scopes *scopes)
{
	*scopes = (struct dwarf_scopes){};
	if (go_names_scopes(image->go, address, scopes))
		return;
	if (!image->read_dwarf)
		read_dwarf(image);
	if (image->dwarf)
		feature_dwarf.find(image->dwarf, address, scopes);
	else
		vec_push(&scopes->chain, (struct dwarf_scope){});
}

u8 *image_code(struct image *image, u64 address, u64 bytes)
{
	struct copies *copies = &image->copies;
	u8 *code;

	if (!copies->code)
		copies_search_everywhere(copies, &image->library->inventory);
	if (!copies->code)
		copies_fetch_code(copies);
	if (!object_resume(copies->code))
		return NULL;
	code = object_code(copies->code, section_name(image), address, bytes);
	object_suspend(copies->code);
	return code;
}
