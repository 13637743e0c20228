// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "base/text.h"
#include "symbol/demangle.h"
#include "symbol/kernel.h"
#include "symbol/missing.h"
#include "symbol/namer.h"

struct frame_chain {
	u32 depth;
	struct source_frame *chain;
};

struct namer {
	struct library library;
	struct dict *dict;
	VEC(struct image *) images; /* by binary; NULL until asked for */
	u32_vec symbols; /* these two are by frame, and zero until asked for */
	VEC(struct frame_chain) chains;
	u32_vec dsos; /* by binary */
	u32_vec demangled; /* by string */
	bool match_builds;
};

struct namer *namer_new(struct dict *dict, const name_vec *sysroots, struct warnings *warnings)
{
	struct namer *namer = mem_new(struct namer);

	namer->dict = dict;
	namer->library =
		(struct library){ .dict = dict, .warnings = warnings, .inventory.roots = sysroots };
	return namer;
}

void namer_free(struct namer *namer)
{
	for (size_t i = 0; i < namer->images.len; i++)
		if (namer->images.at[i])
			image_free(namer->images.at[i]);
	vec_for_each(names, &namer->chains)
		free(names->chain);
	vec_free(&namer->images);
	vec_free(&namer->symbols);
	vec_free(&namer->chains);
	vec_free(&namer->dsos);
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
	namer->match_builds = true;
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

static struct image *image_of(struct namer *namer, u32 binary)
{
	while (namer->images.len <= binary)
		vec_push(&namer->images, NULL);
	if (!namer->images.at[binary])
		namer->images.at[binary] = image_new(&namer->library, binary);
	return namer->images.at[binary];
}

static bool has_offset(const struct frame *frame)
{
	return frame->kind == FRAME_OFFSET || (frame->kind == FRAME_NAMED && frame_offset(frame));
}

/* The image that can tell of @frame, and its address there; or NULL. */
static struct image *locate(struct namer *namer, const struct frame *frame, u64 *address)
{
	struct image *image = has_offset(frame) ? image_of(namer, frame->binary) : NULL;

	if (!image || image_address(image, frame_offset(frame), address))
		return image;
	image->missed |= frame->kind == FRAME_OFFSET;
	return NULL;
}

/* Frees @text. */
static u32 take_string(struct namer *namer, char *text)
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
	namer->demangled.at[id] = plain ? take_string(namer, plain) : id;
	return namer->demangled.at[id];
}

static u32 function_name(struct namer *namer, const char *name)
{
	return demangle(namer, dict_add_string(namer->dict, name));
}

/* The length of @name without what the compiler adds to its copies and parts of a function. */
static size_t source_name_length(const char *name)
{
	static const char *const suffixes[] = { "constprop", "isra",	   "part", "cold",
						"lto_priv",  "localalias", "llvm" };

	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		array_for_each(suffix, suffixes) {
			size_t len = strlen(*suffix);

			if (dot > name && !strncmp(dot + 1, *suffix, len) &&
			    (!dot[1 + len] || dot[1 + len] == '.'))
				return dot - name;
		}
	}
	return strlen(name);
}

/* DWARF calls "parse.part.0" by its name in the source, and so does this, without reading any. */
static u32 symbol_name(struct namer *namer, const char *name, bool has_dwarf)
{
	size_t len = has_dwarf || namer->match_builds ? source_name_length(name) : strlen(name);

	return demangle(namer, take_string(namer, mem_strndup(name, len)));
}

/* The name and extent of the real function at @address, or ID_NONE. */
static u32 find_function(struct namer *namer, struct image *image, u64 address, u64 *start,
			 u64 *end)
{
	const struct elf_symbol *symbol = image_symbol(image, address);
	struct dwarf_scopes scopes;
	const char *name;

	if (symbol) {
		*start = symbol->start;
		*end = symbol->end;
		return symbol_name(namer, symbol->name, image->has_dwarf);
	}
	/* DWARF is slow to open. */
	if (!image->has_dwarf || image_is_glue(image, address))
		return ID_NONE;
	image_scopes(image, address, &scopes);
	name = vec_last(&scopes.chain)->function;
	vec_free(&scopes.chain);
	*start = scopes.start;
	*end = scopes.end;
	return name ? function_name(namer, name) : ID_NONE;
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

/* In place: both "libz.so.1.2.13" and "libc-2.31.so" end in ".so" after the bare name. */
static void drop_version(char *name)
{
	char *ending = strstr(name, ".so"), *dash;

	if (!ending || (ending[3] && ending[3] != '.'))
		return;
	*ending = '\0';
	dash = strrchr(name, '-');
	if (dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789.")])
		ending = dash;
	memcpy(ending, ".so", sizeof(".so"));
}

u32 namer_dso(struct namer *namer, u32 id)
{
	struct frame frame = dict_frame(namer->dict, id);

	while (namer->dsos.len <= frame.binary) {
		u32 path = dict_binary(namer->dict, namer->dsos.len).path;
		char *dso = image_dso(dict_string(namer->dict, path));

		if (namer->match_builds)
			drop_version(dso);
		vec_push(&namer->dsos, take_string(namer, dso));
	}
	return namer->dsos.at[frame.binary] ?: dict_add_string(namer->dict, marker_name(&frame));
}

static u32 place_name(struct namer *namer, u32 id, const struct frame *frame)
{
	if (namer->match_builds)
		return dict_add_string(namer->dict, "[unnamed]");
	return take_string(namer,
			   mem_printf("%s+0x%llx", dict_string(namer->dict, namer_dso(namer, id)),
				      frame_offset(frame)));
}

static u32 find_symbol(struct namer *namer, u32 id)
{
	struct frame frame = dict_frame(namer->dict, id);
	u64 address, start, end;
	struct image *image = locate(namer, &frame, &address);
	u32 name = ID_NONE;

	/* Labels alone know no more than kallsyms did. */
	if (image && (frame.kind == FRAME_OFFSET || symtab_symbol(&image->symbols, address)))
		name = find_function(namer, image, address, &start, &end);
	if (name)
		return name;
	if (frame.kind == FRAME_NAMED)
		return symbol_name(namer, dict_string(namer->dict, frame.name), false);
	if (frame.kind == FRAME_OFFSET)
		return place_name(namer, id, &frame);
	return dict_add_string(namer->dict, marker_name(&frame));
}

u32 namer_symbol(struct namer *namer, u32 id)
{
	u32 *symbol = vec_reach(&namer->symbols, id);

	if (!*symbol)
		*symbol = find_symbol(namer, id);
	return *symbol;
}

static bool has_line(const struct dwarf_scope *scope)
{
	return scope->file && scope->line;
}

static u32 source_path(struct namer *namer, const struct dwarf_scope *scope)
{
	const char *file = scope->file, *folder = scope->folder;

	/* libdw has joined a file in the compiler's own folder to that already. */
	if (*file == '/' || !folder ||
	    (text_starts_with(file, folder) && file[strlen(folder)] == '/'))
		return dict_add_string(namer->dict, file);
	return take_string(namer, mem_printf("%s/%s", folder, file));
}

static void find_chain(struct namer *namer, u32 id, struct frame_chain *names)
{
	struct frame frame = dict_frame(namer->dict, id);
	u32 symbol = namer_symbol(namer, id);
	struct dwarf_scopes scopes = {};
	u64 address;
	struct image *image = locate(namer, &frame, &address);

	if (image)
		image_scopes(image, address, &scopes);
	else
		vec_push(&scopes.chain, (struct dwarf_scope){});

	names->chain = mem_zalloc(scopes.chain.len, sizeof(*names->chain));
	vec_for_each(scope, &scopes.chain) {
		struct source_frame *link = &names->chain[names->depth++];

		if (scope == vec_last(&scopes.chain))
			link->symbol = symbol;
		else if (scope->function)
			link->symbol = function_name(namer, scope->function);
		else
			link->symbol = place_name(namer, id, &frame);
		if (!has_line(scope)) {
			link->srcline = has_offset(&frame) ? place_name(namer, id, &frame) : symbol;
			continue;
		}
		link->file = source_path(namer, scope);
		link->line = scope->line;
		link->srcline = take_string(namer, mem_printf("%s:%u", text_basename(scope->file),
							      scope->line));
	}
	vec_free(&scopes.chain);
}

size_t namer_inlined(struct namer *namer, u32 id, const struct source_frame **chain)
{
	struct frame_chain *names = vec_reach(&namer->chains, id);

	if (!names->chain)
		find_chain(namer, id, names);
	*chain = names->chain;
	return names->depth;
}

bool namer_function(struct namer *namer, u32 id, struct function *function)
{
	struct frame frame = dict_frame(namer->dict, id);
	const struct object *object;
	struct image *image;

	*function = (struct function){ .binary = frame.binary };
	image = locate(namer, &frame, &function->address);
	if (!image && has_offset(&frame))
		image_of(namer, frame.binary)->missed = true;
	if (!image ||
	    !find_function(namer, image, function->address, &function->start, &function->end))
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
	return image_code(image_of(namer, function->binary), function->start,
			  function->end - function->start);
}

enum code_kind namer_code_kind(struct namer *namer, const struct function *function, u64 address)
{
	struct image *image = image_of(namer, function->binary);
	const struct elf_symbol *symbol = image_symbol(image, address);
	const struct elf_mark *mark = symtab_mark(&image->symbols, address);

	/* A mark from before the function yields to its symbol, unless that is a bare label. */
	if (symbol && (!mark || (mark->address < symbol->start && symbol->thumb)))
		return symbol->thumb ? CODE_THUMB : CODE_NATIVE;
	if (mark && mark->kind == 'd')
		return CODE_DATA;
	return mark && mark->kind == 't' ? CODE_THUMB : CODE_NATIVE;
}

bool namer_source_line(struct namer *namer, const struct function *function, u64 address,
		       struct source_line *line)
{
	struct dwarf_scopes scopes;
	struct dwarf_scope scope;

	image_scopes(image_of(namer, function->binary), address, &scopes);
	scope = scopes.chain.at[0];
	vec_free(&scopes.chain);
	if (!has_line(&scope))
		return false;
	line->path = source_path(namer, &scope);
	line->line = scope.line;
	return true;
}

u32 namer_branch_target(struct namer *namer, const struct function *function, u64 from, u64 to)
{
	struct image *image = image_of(namer, function->binary);
	/* On x86 the displacement follows one or two bytes of opcode. */
	const char *relocated = function->machine == EM_X86_64 ?
					image_relocation(image, from + 1) ?:
					image_relocation(image, from + 2) :
					image_relocation(image, from);
	u64 start, end;
	u32 name;

	if (relocated)
		return function_name(namer, relocated);
	name = find_function(namer, image, to, &start, &end);
	if (!name || to == start)
		return name;
	return take_string(namer,
			   mem_printf("%s+0x%llx", dict_string(namer->dict, name), to - start));
}
