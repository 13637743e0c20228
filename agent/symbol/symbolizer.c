// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "symbol/demangle.h"
#include "symbol/kernel.h"
#include "symbol/missing_files.h"
#include "symbol/symbolizer_state.h"

#define UNNAMED "[unnamed]"

struct namer *namer_new(struct dict *dict, const name_vec *sysroots, struct warnings *warnings)
{
	struct namer *namer = mem_new(struct namer);

	namer->dict = dict;
	namer->library =
		(struct library){ .dict = dict, .warnings = warnings, .inventory.roots = sysroots };
	table_init(&namer->known_aliases, sizeof(struct elf_symbol *),
		   sizeof(struct known_aliases));
	definitions_init(&namer->definitions);
	dsos_init(&namer->dsos, dict);
	pairing_init(&namer->pairing, dict);
	return namer;
}

static void free_queues(struct frame_queues *queues)
{
	vec_for_each(queue, &queues->frames)
		vec_free(queue);
	vec_free(&queues->frames);
}

void namer_free(struct namer *namer)
{
	for (size_t i = 0; i < namer->images.len; i++)
		if (namer->images.at[i])
			image_free(namer->images.at[i]);
	vec_for_each(names, &namer->chains) {
		free(names->chain);
		free(names->definitions);
	}
	namer_free_aliases(namer);
	free_queues(&namer->unchained);
	free_queues(&namer->unpaired);
	definitions_free(&namer->definitions);
	pairing_free(&namer->pairing);
	vec_free(&namer->images);
	vec_free(&namer->symbols);
	vec_free(&namer->chains);
	dsos_free(&namer->dsos);
	vec_free(&namer->demangled);
	inventory_free(&namer->library.inventory);
	free(namer->library.kernel);
	free(namer);
}

int namer_set_kernel(struct namer *namer, const char *path, struct error *err)
{
	int ret = kernel_check_file(path, err);

	if (ret)
		return ret;
	free(namer->library.kernel);
	namer->library.kernel = mem_strdup(path);
	return 0;
}

void namer_match_builds(struct namer *namer)
{
	namer->match_builds = namer->dsos.drops_versions = true;
}

void namer_rest(struct namer *namer)
{
	for (size_t i = 0; i < namer->images.len; i++)
		if (namer->images.at[i])
			image_close_dwarf(namer->images.at[i]);
}

void namer_finish(struct namer *namer)
{
	missing_warn(namer->images.at, namer->images.len, namer->library.warnings);
}

struct image *namer_image(struct namer *namer, u32 binary)
{
	while (namer->images.len <= binary)
		vec_push(&namer->images, NULL);
	if (!namer->images.at[binary])
		namer->images.at[binary] = image_new(&namer->library, binary);
	return namer->images.at[binary];
}

struct image *namer_locate(struct namer *namer, const struct frame *frame, u64 *address)
{
	struct image *image = frame_has_offset(frame) ? namer_image(namer, frame->binary) : NULL;

	if (!image)
		return NULL;
	image->asked = true;
	if (image_address(image, frame_offset(frame), address))
		return image;
	image->missed |= frame->kind == FRAME_OFFSET;
	return NULL;
}

u32 namer_take_string(struct namer *namer, char *text)
{
	u32 id = dict_add_string(namer->dict, text);

	free(text);
	return id;
}

static u32 demangle(struct namer *namer, u32 id)
{
	const char *name = dict_string(namer->dict, id);
	char *plain = NULL;

	if (!text_starts_with(name, "_Z") && !text_starts_with(name, "_R"))
		return id;
	while (namer->demangled.len <= id)
		vec_push(&namer->demangled, ID_NONE);
	if (namer->demangled.at[id])
		return namer->demangled.at[id];
	if (&feature_demangle)
		plain = feature_demangle.demangle(name);
	else if (name[1] == 'Z')
		warn(namer->library.warnings,
		     "this fieldprof was built without libiberty, so C++ names stay mangled");
	namer->demangled.at[id] = plain ? namer_take_string(namer, plain) : id;
	return namer->demangled.at[id];
}

u32 namer_demangled(struct namer *namer, const char *name)
{
	return demangle(namer, dict_add_string(namer->dict, name));
}

u32_vec *namer_queue(struct namer *namer, struct frame_queues *queues, u32 binary, bool by_library)
{
	for (; queues->queued < namer->dict->tables[DICT_FRAME].len; queues->queued++) {
		u32 own = dict_frame(namer->dict, queues->queued).binary;
		u32_vec *queue = vec_reach(&queues->frames,
					   by_library ? dsos_library(&namer->dsos, own) : own);

		vec_push(queue, queues->queued);
	}
	return vec_reach(&queues->frames, by_library ? dsos_library(&namer->dsos, binary) : binary);
}

/* DWARF calls "parse.part.0" by its name in the source, and so does this, without reading any. */
static struct build_function describe(struct namer *namer, u32 binary, const char *name,
				      struct namesake namesake, bool has_dwarf)
{
	size_t len = strlen(name);

	if (namer->match_builds && namesake.keeps_suffix && !namesake.is_verbatim)
		len = private_name_length(name);
	else if ((namer->match_builds || has_dwarf) && !namesake.keeps_suffix &&
		 !namesake.is_verbatim)
		len = source_name_length(name);
	return (struct build_function){
		.library = dsos_library(&namer->dsos, binary),
		.identity = dict_binary(namer->dict, binary).identity,
		.name = demangle(namer, namer_take_string(namer, mem_strndup(name, len))),
		.namesake = namesake,
		.is_part = len < strlen(name),
	};
}

static struct build_function describe_symbol(struct namer *namer, struct image *image,
					     const struct elf_symbol *symbol)
{
	struct build_function function = describe(namer, image->binary, symbol->name,
						  namesakes_find(image_namesakes(image), symbol),
						  image->has_dwarf);

	function.knows_files = image_knows_files(image);
	return function;
}

/* The binary's own file can say which function kallsyms has numbered so. */
static struct build_function describe_stored(struct namer *namer, const struct frame *frame)
{
	const char *stored = dict_string(namer->dict, frame->name);
	const struct elf_symbol *symbol = NULL;
	struct build_function function;
	struct namesake namesake;
	char *name = mem_strndup(stored, namesake_parse(stored, &namesake));
	struct image *image = namesake.count > 1 ? namer_image(namer, frame->binary) : NULL;

	if (image && image->copies.symbols && *image->copies.identity)
		symbol = namesakes_pick(image_namesakes(image), name, namesake.number,
					namesake.count);
	function = symbol ? describe_symbol(namer, image, symbol) :
			    describe(namer, frame->binary, name, namesake, false);
	free(name);
	return function;
}

/* Labels alone know no more than kallsyms did, unless that left namesakes unnumbered. */
const struct elf_symbol *namer_symbol_of(struct namer *namer, const struct frame *frame)
{
	struct image *image = frame_has_offset(frame) ? namer_image(namer, frame->binary) : NULL;
	const struct elf_symbol *symbol;
	u64 address;

	if (!image || !image_address(image, frame_offset(frame), &address))
		return NULL;
	symbol = image_symbol(image, address);
	if (!symbol || frame->kind == FRAME_OFFSET || symtab_symbol(&image->symbols, address))
		return symbol;
	return !strcmp(symbol->name, dict_string(namer->dict, frame->name)) ? symbol : NULL;
}

/* Fails if neither a symbol table nor the recording has a name for it. */
static bool describe_frame(struct namer *namer, u32 id, struct build_function *function)
{
	struct frame frame = dict_frame(namer->dict, id);
	const struct elf_symbol *symbol = namer_symbol_of(namer, &frame);

	if (symbol)
		*function = describe_symbol(namer, namer_image(namer, frame.binary), symbol);
	else if (frame.kind == FRAME_NAMED)
		*function = describe_stored(namer, &frame);
	return symbol || frame.kind == FRAME_NAMED;
}

static u32 full_name(struct namer *namer, u32 name, struct namesake namesake)
{
	return namer_take_string(namer, namesake_format(dict_string(namer->dict, name), &namesake));
}

/* Numbers do not hold from one build to the next. */
u32 namer_plain_name(struct namer *namer, struct image *image, const struct elf_symbol *symbol)
{
	struct build_function function = describe_symbol(namer, image, symbol);

	if (namer->match_builds)
		function.namesake.number = function.namesake.count = 1;
	return full_name(namer, function.name, function.namesake);
}

static u32 dwarf_function(struct namer *namer, struct image *image, u64 address, u64 *start,
			  u64 *end)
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
	return name ? namer_demangled(namer, name) : ID_NONE;
}

static u32 offset_name(struct namer *namer, u32 binary, u64 offset)
{
	return namer_take_string(
		namer,
		mem_printf("%s+0x%llx", dict_string(namer->dict, dsos_name(&namer->dsos, binary)),
			   offset));
}

/* Where a function begins in one build says nothing of another. */
static u32 function_without_symbol(struct namer *namer, struct image *image, u64 address,
				   u64 *start, u64 *end)
{
	u32 name = dwarf_function(namer, image, address, start, end);
	struct traced_function found;
	u64 offset;

	if (name || dsos_has_several_builds(&namer->dsos, image->binary) ||
	    !image_unnamed_function(image, address, &found, &offset))
		return name;
	*start = found.start;
	*end = found.end;
	return offset_name(namer, image->binary, offset);
}

u32 namer_function_at(struct namer *namer, struct image *image, u64 address, u64 *start, u64 *end)
{
	const struct elf_symbol *symbol = image_symbol(image, address);

	if (!symbol)
		return function_without_symbol(namer, image, address, start, end);
	*start = symbol->start;
	*end = symbol->end;
	return namer_add_folded(namer, image, symbol, namer_plain_name(namer, image, symbol));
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

void namer_begin_side(struct namer *namer)
{
	dsos_begin_side(&namer->dsos);
}

void namer_note_window(struct namer *namer, const struct window *window)
{
	if (!dsos_note_window(&namer->dsos, window))
		return;
	namer->symbols.len = 0;
	vec_for_each(names, &namer->chains)
		names->named_at = 0;
}

u32 namer_dso(struct namer *namer, u32 id)
{
	struct frame frame = dict_frame(namer->dict, id);

	return dsos_name(&namer->dsos, frame.binary) ?:
		       dict_add_string(namer->dict, marker_name(&frame));
}

bool namer_dso_is(struct namer *namer, u32 id, const char *name)
{
	return !strcmp(dict_string(namer->dict, namer_dso(namer, id)), name) ||
	       dsos_answers_to(&namer->dsos, dict_frame(namer->dict, id).binary, name);
}

u32 namer_place(struct namer *namer, u32 id, const struct frame *frame)
{
	if (namer->match_builds)
		return dict_add_string(namer->dict, UNNAMED);
	return namer_take_string(namer, mem_printf("%s+0x%llx",
						   dict_string(namer->dict, namer_dso(namer, id)),
						   frame_offset(frame)));
}

static void pair_function(struct namer *namer, const struct build_function *function)
{
	if (pairing_note(&namer->pairing, function))
		namer->symbols.len = 0;
}

static u32 row_name(struct namer *namer, const struct frame *frame,
		    const struct build_function *function)
{
	const struct elf_symbol *symbol = namer_symbol_of(namer, frame);
	struct namesake namesake = function->namesake;
	u32 name;

	if (namer->match_builds) {
		pair_function(namer, function);
		namesake = pairing_function(&namer->pairing, function);
	}
	name = full_name(namer, function->name, namesake);
	return symbol ? namer_add_folded(namer, namer_image(namer, frame->binary), symbol, name) :
			name;
}

static u32 find_symbol(struct namer *namer, u32 id)
{
	struct frame frame = dict_frame(namer->dict, id);
	struct build_function function;
	u64 address, start, end;
	struct image *image = namer_locate(namer, &frame, &address);
	u32 name;

	if (describe_frame(namer, id, &function))
		return row_name(namer, &frame, &function);
	if (frame.kind != FRAME_OFFSET)
		return dict_add_string(namer->dict, marker_name(&frame));
	name = image ? function_without_symbol(namer, image, address, &start, &end) : ID_NONE;
	return name ?: namer_place(namer, id, &frame);
}

/* Looks at what the other builds of a library have, before any of its functions is named. */
static void pair_library(struct namer *namer, u32 binary)
{
	u32_vec *queue = namer_queue(namer, &namer->unpaired, binary, true);
	struct build_function function;

	vec_for_each(id, queue)
		if (describe_frame(namer, *id, &function))
			pair_function(namer, &function);
	vec_free(queue);
}

u32 namer_symbol(struct namer *namer, u32 id)
{
	u32 symbol;

	if (namer->match_builds)
		pair_library(namer, dict_frame(namer->dict, id).binary);
	if (id < namer->symbols.len && namer->symbols.at[id])
		return namer->symbols.at[id];
	symbol = find_symbol(namer, id);
	*vec_reach(&namer->symbols, id) = symbol;
	return symbol;
}

static bool has_alias(struct namer *namer, u32 id, const char *name)
{
	const struct aliases *aliases = namer_aliases(namer, id);

	vec_for_each(alias, &aliases->names)
		if (namesake_answers_to(dict_string(namer->dict, *alias), name))
			return true;
	return false;
}

/* A window that is yet to come may have another build, and make it UNNAMED. */
static bool is_named_by_start(struct namer *namer, u32 id, const char *own)
{
	const char *dso = dict_string(namer->dict, namer_dso(namer, id));

	return text_starts_with(own, dso) && text_starts_with(own + strlen(dso), "+0x");
}

bool namer_symbol_is(struct namer *namer, u32 id, const char *name)
{
	const char *own = dict_string(namer->dict, namer_symbol(namer, id));
	struct build_function function;

	if (namesake_answers_to(own, name) || has_alias(namer, id, name))
		return true;
	if (namer->match_builds && !strcmp(name, UNNAMED))
		return is_named_by_start(namer, id, own);
	/* Another build may be the one that needs its file to be named. */
	if (!text_starts_with(name, own) || !describe_frame(namer, id, &function))
		return false;
	function.namesake.is_shared = true;
	return !strcmp(dict_string(namer->dict, full_name(namer, function.name, function.namesake)),
		       name);
}
