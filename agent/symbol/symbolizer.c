// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "symbol/demangle.h"
#include "symbol/kernel.h"
#include "symbol/missing_files.h"
#include "symbol/symbolizer_state.h"

#define UNNAMED "[unnamed]"

struct symbolizer *symbolizer_new(struct dict *dict, const name_vec *sysroots,
				  struct warnings *warnings)
{
	struct symbolizer *symbolizer = mem_new(struct symbolizer);

	symbolizer->dict = dict;
	symbolizer->library =
		(struct library){ .dict = dict, .warnings = warnings, .inventory.roots = sysroots };
	id_table_init(&symbolizer->known_aliases, sizeof(struct elf_symbol *),
		      sizeof(struct known_aliases));
	definitions_init(&symbolizer->definitions);
	dsos_init(&symbolizer->dsos, dict);
	pairing_init(&symbolizer->pairing, dict);
	return symbolizer;
}

static void free_queues(struct frame_queues *queues)
{
	vec_for_each(queue, &queues->frames)
		vec_free(queue);
	vec_free(&queues->frames);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	for (size_t i = 0; i < symbolizer->images.len; i++)
		if (symbolizer->images.at[i])
			image_free(symbolizer->images.at[i]);
	vec_for_each(names, &symbolizer->chains) {
		free(names->chain);
		free(names->definitions);
	}
	symbolizer_free_aliases(symbolizer);
	free_queues(&symbolizer->unchained);
	free_queues(&symbolizer->unpaired);
	definitions_free(&symbolizer->definitions);
	pairing_free(&symbolizer->pairing);
	vec_free(&symbolizer->images);
	vec_free(&symbolizer->symbols);
	vec_free(&symbolizer->chains);
	dsos_free(&symbolizer->dsos);
	vec_free(&symbolizer->demangled);
	inventory_free(&symbolizer->library.inventory);
	free(symbolizer->library.kernel);
	free(symbolizer);
}

int symbolizer_set_kernel(struct symbolizer *symbolizer, const char *path, struct error *err)
{
	int ret = kernel_check_file(path, err);

	if (ret)
		return ret;
	free(symbolizer->library.kernel);
	symbolizer->library.kernel = mem_strdup(path);
	return 0;
}

void symbolizer_match_builds(struct symbolizer *symbolizer)
{
	symbolizer->match_builds = symbolizer->dsos.drops_versions = true;
}

void symbolizer_rest(struct symbolizer *symbolizer)
{
	for (size_t i = 0; i < symbolizer->images.len; i++)
		if (symbolizer->images.at[i])
			image_close_dwarf(symbolizer->images.at[i]);
}

void symbolizer_finish(struct symbolizer *symbolizer)
{
	missing_warn(symbolizer->images.at, symbolizer->images.len, symbolizer->library.warnings);
}

struct image *symbolizer_image(struct symbolizer *symbolizer, u32 binary)
{
	while (symbolizer->images.len <= binary)
		vec_push(&symbolizer->images, NULL);
	if (!symbolizer->images.at[binary])
		symbolizer->images.at[binary] = image_new(&symbolizer->library, binary);
	return symbolizer->images.at[binary];
}

struct image *symbolizer_locate(struct symbolizer *symbolizer, const struct frame *frame,
				u64 *address)
{
	struct image *image =
		frame_has_offset(frame) ? symbolizer_image(symbolizer, frame->binary) : NULL;

	if (!image)
		return NULL;
	image->asked = true;
	if (image_address(image, frame_offset(frame), address))
		return image;
	image->missed |= frame->kind == FRAME_OFFSET;
	return NULL;
}

u32 symbolizer_take_string(struct symbolizer *symbolizer, char *text)
{
	u32 id = dict_add_string(symbolizer->dict, text);

	free(text);
	return id;
}

static u32 demangle(struct symbolizer *symbolizer, u32 id)
{
	const char *name = dict_string(symbolizer->dict, id);
	char *plain = NULL;

	if (!text_starts_with(name, "_Z") && !text_starts_with(name, "_R"))
		return id;
	while (symbolizer->demangled.len <= id)
		vec_push(&symbolizer->demangled, ID_NONE);
	if (symbolizer->demangled.at[id])
		return symbolizer->demangled.at[id];
	if (&feature_demangle)
		plain = feature_demangle.demangle(name);
	else if (name[1] == 'Z')
		warn(symbolizer->library.warnings,
		     "this fieldprof was built without libiberty, so C++ names stay mangled");
	symbolizer->demangled.at[id] = plain ? symbolizer_take_string(symbolizer, plain) : id;
	return symbolizer->demangled.at[id];
}

u32 symbolizer_demangled(struct symbolizer *symbolizer, const char *name)
{
	return demangle(symbolizer, dict_add_string(symbolizer->dict, name));
}

u32_vec *symbolizer_queue(struct symbolizer *symbolizer, struct frame_queues *queues, u32 binary,
			  bool by_library)
{
	for (; queues->queued < symbolizer->dict->tables[DICT_FRAME].len; queues->queued++) {
		u32 own = dict_frame(symbolizer->dict, queues->queued).binary;
		u32_vec *queue = vec_reach(&queues->frames,
					   by_library ? dsos_library(&symbolizer->dsos, own) : own);

		vec_push(queue, queues->queued);
	}
	return vec_reach(&queues->frames,
			 by_library ? dsos_library(&symbolizer->dsos, binary) : binary);
}

/* DWARF calls "parse.part.0" by its name in the source, and so does this, without reading any. */
static struct build_function describe(struct symbolizer *symbolizer, u32 binary, const char *name,
				      struct namesake namesake, bool has_dwarf)
{
	size_t len = strlen(name);

	if (symbolizer->match_builds && namesake.keeps_suffix && !namesake.is_verbatim)
		len = private_name_length(name);
	else if ((symbolizer->match_builds || has_dwarf) && !namesake.keeps_suffix &&
		 !namesake.is_verbatim)
		len = source_name_length(name);
	return (struct build_function){
		.library = dsos_library(&symbolizer->dsos, binary),
		.identity = dict_binary(symbolizer->dict, binary).identity,
		.name = demangle(symbolizer,
				 symbolizer_take_string(symbolizer, mem_strndup(name, len))),
		.namesake = namesake,
		.is_part = len < strlen(name),
	};
}

static struct build_function describe_symbol(struct symbolizer *symbolizer, struct image *image,
					     const struct elf_symbol *symbol)
{
	struct build_function function = describe(symbolizer, image->binary, symbol->name,
						  namesakes_find(image_namesakes(image), symbol),
						  image->has_dwarf);

	function.knows_files = image_knows_files(image);
	return function;
}

/* The binary's own file can say which function kallsyms has numbered so. */
static struct build_function describe_stored(struct symbolizer *symbolizer,
					     const struct frame *frame)
{
	const char *stored = dict_string(symbolizer->dict, frame->name);
	const struct elf_symbol *symbol = NULL;
	struct build_function function;
	struct namesake namesake;
	char *name = mem_strndup(stored, namesake_parse(stored, &namesake));
	struct image *image = namesake.count > 1 ? symbolizer_image(symbolizer, frame->binary) :
						   NULL;

	if (image && image->copies.symbols && *image->copies.identity)
		symbol = namesakes_pick(image_namesakes(image), name, namesake.number,
					namesake.count);
	function = symbol ? describe_symbol(symbolizer, image, symbol) :
			    describe(symbolizer, frame->binary, name, namesake, false);
	free(name);
	return function;
}

/* Labels alone know no more than kallsyms did, unless that left namesakes unnumbered. */
const struct elf_symbol *symbolizer_symbol_of(struct symbolizer *symbolizer,
					      const struct frame *frame)
{
	struct image *image =
		frame_has_offset(frame) ? symbolizer_image(symbolizer, frame->binary) : NULL;
	const struct elf_symbol *symbol;
	u64 address;

	if (!image || !image_address(image, frame_offset(frame), &address))
		return NULL;
	symbol = image_symbol(image, address);
	if (!symbol || frame->kind == FRAME_OFFSET || symtab_symbol(&image->symbols, address))
		return symbol;
	return !strcmp(symbol->name, dict_string(symbolizer->dict, frame->name)) ? symbol : NULL;
}

/* Fails if neither a symbol table nor the recording has a name for it. */
static bool describe_frame(struct symbolizer *symbolizer, u32 id, struct build_function *function)
{
	struct frame frame = dict_frame(symbolizer->dict, id);
	const struct elf_symbol *symbol = symbolizer_symbol_of(symbolizer, &frame);

	if (symbol)
		*function = describe_symbol(symbolizer, symbolizer_image(symbolizer, frame.binary),
					    symbol);
	else if (frame.kind == FRAME_NAMED)
		*function = describe_stored(symbolizer, &frame);
	return symbol || frame.kind == FRAME_NAMED;
}

static u32 full_name(struct symbolizer *symbolizer, u32 name, struct namesake namesake)
{
	return symbolizer_take_string(
		symbolizer, namesake_format(dict_string(symbolizer->dict, name), &namesake));
}

/* Numbers do not hold from one build to the next. */
u32 symbolizer_plain_name(struct symbolizer *symbolizer, struct image *image,
			  const struct elf_symbol *symbol)
{
	struct build_function function = describe_symbol(symbolizer, image, symbol);

	if (symbolizer->match_builds)
		function.namesake.number = function.namesake.count = 1;
	return full_name(symbolizer, function.name, function.namesake);
}

static u32 dwarf_function(struct symbolizer *symbolizer, struct image *image, u64 address,
			  u64 *start, u64 *end)
{
	struct dwarf_scopes scopes;
	const char *name;

	/* DWARF is slow to open. */
	if (!image->has_dwarf || image_is_glue(image, address))
		return ID_NONE;
	image_scopes(image, address, &scopes);
	name = vec_last(&scopes.chain)->function;
	vec_free(&scopes.chain);
	*start = scopes.start;
	*end = scopes.end;
	return name ? symbolizer_demangled(symbolizer, name) : ID_NONE;
}

static u32 offset_name(struct symbolizer *symbolizer, u32 binary, u64 offset)
{
	return symbolizer_take_string(
		symbolizer,
		mem_printf("%s+0x%llx",
			   dict_string(symbolizer->dict, dsos_name(&symbolizer->dsos, binary)),
			   offset));
}

/* Where a function begins in one build says nothing of another. */
static u32 function_without_symbol(struct symbolizer *symbolizer, struct image *image, u64 address,
				   u64 *start, u64 *end)
{
	u32 name = dwarf_function(symbolizer, image, address, start, end);
	struct traced_function found;
	u64 offset;

	if (name || dsos_has_several_builds(&symbolizer->dsos, image->binary) ||
	    !image_unnamed_function(image, address, &found, &offset))
		return name;
	*start = found.start;
	*end = found.end;
	return offset_name(symbolizer, image->binary, offset);
}

u32 symbolizer_function_at(struct symbolizer *symbolizer, struct image *image, u64 address,
			   u64 *start, u64 *end)
{
	const struct elf_symbol *symbol = image_symbol(image, address);

	if (!symbol)
		return function_without_symbol(symbolizer, image, address, start, end);
	*start = symbol->start;
	*end = symbol->end;
	return symbolizer_add_folded(symbolizer, image, symbol,
				     symbolizer_plain_name(symbolizer, image, symbol));
}

static const char *marker_name(const struct frame *frame)
{
	switch (frame->kind) {
	case FRAME_DAMAGED:
		return "[damaged]";
	case FRAME_TRUNCATED:
		return "[truncated]";
	case FRAME_OTHER:
		return "[other]";
	default:
		return "[unknown]";
	}
}

void symbolizer_begin_side(struct symbolizer *symbolizer)
{
	dsos_begin_side(&symbolizer->dsos);
}

void symbolizer_note_window(struct symbolizer *symbolizer, const struct window *window)
{
	if (!dsos_note_window(&symbolizer->dsos, window))
		return;
	symbolizer->symbols.len = 0;
	vec_for_each(names, &symbolizer->chains)
		names->named_at = 0;
}

u32 symbolizer_dso(struct symbolizer *symbolizer, u32 id)
{
	struct frame frame = dict_frame(symbolizer->dict, id);

	return dsos_name(&symbolizer->dsos, frame.binary) ?:
		       dict_add_string(symbolizer->dict, marker_name(&frame));
}

bool symbolizer_dso_is(struct symbolizer *symbolizer, u32 id, const char *name)
{
	return !strcmp(dict_string(symbolizer->dict, symbolizer_dso(symbolizer, id)), name) ||
	       dsos_answers_to(&symbolizer->dsos, dict_frame(symbolizer->dict, id).binary, name);
}

u32 symbolizer_place(struct symbolizer *symbolizer, u32 id, const struct frame *frame)
{
	if (symbolizer->match_builds)
		return dict_add_string(symbolizer->dict, UNNAMED);
	return symbolizer_take_string(
		symbolizer,
		mem_printf("%s+0x%llx",
			   dict_string(symbolizer->dict, symbolizer_dso(symbolizer, id)),
			   frame_offset(frame)));
}

static void pair_function(struct symbolizer *symbolizer, const struct build_function *function)
{
	if (pairing_note(&symbolizer->pairing, function))
		symbolizer->symbols.len = 0;
}

static u32 row_name(struct symbolizer *symbolizer, const struct frame *frame,
		    const struct build_function *function)
{
	const struct elf_symbol *symbol = symbolizer_symbol_of(symbolizer, frame);
	struct namesake namesake = function->namesake;
	u32 name;

	if (symbolizer->match_builds) {
		pair_function(symbolizer, function);
		namesake = pairing_function(&symbolizer->pairing, function);
	}
	name = full_name(symbolizer, function->name, namesake);
	return symbol ? symbolizer_add_folded(symbolizer,
					      symbolizer_image(symbolizer, frame->binary), symbol,
					      name) :
			name;
}

static u32 find_symbol(struct symbolizer *symbolizer, u32 id)
{
	struct frame frame = dict_frame(symbolizer->dict, id);
	struct build_function function;
	u64 address, start, end;
	struct image *image = symbolizer_locate(symbolizer, &frame, &address);
	u32 name;

	if (describe_frame(symbolizer, id, &function))
		return row_name(symbolizer, &frame, &function);
	if (frame.kind != FRAME_OFFSET)
		return dict_add_string(symbolizer->dict, marker_name(&frame));
	name = image ? function_without_symbol(symbolizer, image, address, &start, &end) : ID_NONE;
	return name ?: symbolizer_place(symbolizer, id, &frame);
}

/* Looks at what the other builds of a library have, before any of its functions is named. */
static void pair_library(struct symbolizer *symbolizer, u32 binary)
{
	u32_vec *queue = symbolizer_queue(symbolizer, &symbolizer->unpaired, binary, true);
	struct build_function function;

	vec_for_each(id, queue)
		if (describe_frame(symbolizer, *id, &function))
			pair_function(symbolizer, &function);
	vec_free(queue);
}

u32 symbolizer_symbol(struct symbolizer *symbolizer, u32 id)
{
	u32 symbol;

	if (symbolizer->match_builds)
		pair_library(symbolizer, dict_frame(symbolizer->dict, id).binary);
	if (id < symbolizer->symbols.len && symbolizer->symbols.at[id])
		return symbolizer->symbols.at[id];
	symbol = find_symbol(symbolizer, id);
	*vec_reach(&symbolizer->symbols, id) = symbol;
	return symbol;
}

static bool has_alias(struct symbolizer *symbolizer, u32 id, const char *name)
{
	const struct aliases *aliases = symbolizer_aliases(symbolizer, id);

	vec_for_each(alias, &aliases->names)
		if (namesake_answers_to(dict_string(symbolizer->dict, *alias), name))
			return true;
	return false;
}

/* A window that is yet to come may have another build, and make it UNNAMED. */
static bool is_named_by_start(struct symbolizer *symbolizer, u32 id, const char *own)
{
	const char *dso = dict_string(symbolizer->dict, symbolizer_dso(symbolizer, id));

	return text_starts_with(own, dso) && text_starts_with(own + strlen(dso), "+0x");
}

bool symbolizer_symbol_is(struct symbolizer *symbolizer, u32 id, const char *name)
{
	const char *own = dict_string(symbolizer->dict, symbolizer_symbol(symbolizer, id));
	struct build_function function;

	if (namesake_answers_to(own, name) || has_alias(symbolizer, id, name))
		return true;
	if (symbolizer->match_builds && !strcmp(name, UNNAMED))
		return is_named_by_start(symbolizer, id, own);
	/* Another build may be the one that needs its file to be named. */
	if (!text_starts_with(name, own) || !describe_frame(symbolizer, id, &function))
		return false;
	function.namesake.is_shared = true;
	return !strcmp(dict_string(symbolizer->dict,
				   full_name(symbolizer, function.name, function.namesake)),
		       name);
}
