// SPDX-License-Identifier: GPL-2.0
/* What symbol/symbolizer.h tells of source lines and inlined functions. */
#include <string.h>

#include "base/text.h"
#include "symbol/symbolizer_state.h"

static bool has_line(const struct dwarf_scope *scope)
{
	return scope->file && scope->line;
}

static u32 source_path(struct symbolizer *symbolizer, const struct dwarf_scope *scope)
{
	const char *file = scope->file, *folder = scope->folder;

	/* libdw has joined a file in the compiler's own folder to that already. */
	if (*file == '/' || !folder ||
	    (text_starts_with(file, folder) && file[strlen(folder)] == '/'))
		return dict_add_string(symbolizer->dict, file);
	return symbolizer_take_string(symbolizer, mem_printf("%s/%s", folder, file));
}

static struct definition define(struct symbolizer *symbolizer, u32 binary,
				const struct dwarf_scope *scope)
{
	struct definition definition = {
		.binary = binary, .name = symbolizer_demangled(symbolizer, scope->function)
	};

	if (scope->own_file) {
		definition.file = dict_add_string(symbolizer->dict, text_basename(scope->own_file));
		definition.line = scope->own_line;
	}
	definitions_note(&symbolizer->definitions, &definition);
	return definition;
}

/* Leaves the names to name_chain(). */
static void find_chain(struct symbolizer *symbolizer, u32 id, struct frame_chain *names)
{
	struct frame frame = dict_frame(symbolizer->dict, id);
	struct dwarf_scopes scopes = {};
	u64 address;
	struct image *image = symbolizer_locate(symbolizer, &frame, &address);

	if (image)
		image_scopes(image, address, &scopes);
	else
		vec_push(&scopes.chain, (struct dwarf_scope){});

	names->chain = mem_zalloc(scopes.chain.len, sizeof(*names->chain));
	names->definitions = mem_zalloc(scopes.chain.len, sizeof(*names->definitions));
	vec_for_each(scope, &scopes.chain) {
		struct source_frame *link = &names->chain[names->depth];

		if (scope->function)
			names->definitions[names->depth] = define(symbolizer, frame.binary, scope);
		else if (scope != vec_last(&scopes.chain))
			link->symbol = symbolizer_place(symbolizer, id, &frame);
		names->depth++;
		if (!has_line(scope)) {
			link->srcline = frame_has_offset(&frame) ?
						symbolizer_place(symbolizer, id, &frame) :
						ID_NONE;
			continue;
		}
		link->file = source_path(symbolizer, scope);
		link->line = scope->line;
		link->srcline = symbolizer_take_string(
			symbolizer, mem_printf("%s:%u", text_basename(scope->file), scope->line));
	}
	vec_free(&scopes.chain);
}

static void name_chain(struct symbolizer *symbolizer, u32 id, struct frame_chain *names)
{
	struct frame frame = dict_frame(symbolizer->dict, id);
	struct source_frame *real = &names->chain[names->depth - 1];

	for (u32 i = 0; i + 1 < names->depth; i++)
		if (names->definitions[i].name)
			names->chain[i].symbol = definitions_name(
				&symbolizer->definitions, symbolizer->dict, &names->definitions[i]);
	real->symbol = symbolizer_symbol(symbolizer, id);
	if (!frame_has_offset(&frame))
		real->srcline = real->symbol;
	names->named_at = symbolizer->dict->tables[DICT_FRAME].len;
}

size_t symbolizer_inlined(struct symbolizer *symbolizer, u32 id, const struct source_frame **chain)
{
	u32_vec *queue = symbolizer_queue(symbolizer, &symbolizer->unchained,
					  dict_frame(symbolizer->dict, id).binary, false);
	struct frame_chain *names;

	/* Any other frame of the binary may hold a namesake of what is inlined here. */
	vec_for_each(other, queue)
		find_chain(symbolizer, *other, vec_reach(&symbolizer->chains, *other));
	vec_free(queue);
	names = &symbolizer->chains.at[id];
	if (names->named_at != symbolizer->dict->tables[DICT_FRAME].len)
		name_chain(symbolizer, id, names);
	*chain = names->chain;
	return names->depth;
}

bool symbolizer_source_line(struct symbolizer *symbolizer, const struct function *function,
			    u64 address, struct source_line *line)
{
	struct dwarf_scopes scopes;
	struct dwarf_scope scope;

	image_scopes(symbolizer_image(symbolizer, function->binary), address, &scopes);
	scope = scopes.chain.at[0];
	vec_free(&scopes.chain);
	if (!has_line(&scope))
		return false;
	line->path = source_path(symbolizer, &scope);
	line->line = scope.line;
	return true;
}
