// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "query/location.h"

void locations_init(struct locations *locations, struct dict *dict, struct symbolizer *symbolizer,
		    struct location_detail detail)
{
	*locations = (struct locations){ .dict = dict, .symbolizer = symbolizer, .detail = detail };
	id_table_init(&locations->all, sizeof(struct location), sizeof(struct location));
}

void locations_free(struct locations *locations)
{
	id_table_free(&locations->all);
	vec_free(&locations->own);
	vec_free(&locations->frames);
	vec_free(&locations->chains);
}

u32 locations_own(struct locations *locations, u32 frame)
{
	u32 *own = vec_reach(&locations->own, frame);

	if (!*own) {
		struct location location = { .dso = symbolizer_dso(locations->symbolizer, frame) };

		if (locations->detail.symbol)
			location.symbol = symbolizer_symbol(locations->symbolizer, frame);
		if (locations->detail.srcline)
			location.srcline = key_srcline(locations->symbolizer, frame);
		*own = id_table_add(&locations->all, &location) + 1;
	}
	return *own - 1;
}

static void add_inlined(struct locations *locations, u32 frame)
{
	const struct source_frame *chain;
	size_t len = symbolizer_inlined(locations->symbolizer, frame, &chain);

	for (size_t i = 0; i < len; i++) {
		struct location location = {
			.dso = symbolizer_dso(locations->symbolizer, frame),
			.symbol = locations->detail.symbol ? chain[i].symbol : ID_NONE,
			.srcline = locations->detail.srcline ? chain[i].srcline : ID_NONE,
			.inlined = i + 1 < len,
			.host = locations->detail.hosts && i + 1 < len ? chain[len - 1].symbol :
									 ID_NONE,
		};

		vec_push(&locations->chains, id_table_add(&locations->all, &location));
	}
}

static void append_frame(struct locations *locations, u32 frame, u32_vec *path)
{
	struct frame_locations *known = vec_reach(&locations->frames, frame);

	if (!known->len) {
		known->first = locations->chains.len;
		if (locations->detail.inlined)
			add_inlined(locations, frame);
		else
			vec_push(&locations->chains, locations_own(locations, frame));
		known->len = locations->chains.len - known->first;
	}
	vec_reserve(path, path->len + known->len);
	for (u32 i = 0; i < known->len; i++)
		path->at[path->len++] = locations->chains.at[known->first + i];
}

void locations_of_stack(struct locations *locations, struct stack stack, u32_vec *path)
{
	path->len = 0;
	append_frame(locations, stack.frame, path);
	while (stack.caller != ID_NONE) {
		stack = dict_stack(locations->dict, stack.caller);
		append_frame(locations, stack.frame, path);
	}
}

void locations_of_stack_id(struct locations *locations, u32 id, u32_vec *path)
{
	path->len = 0;
	if (id != ID_NONE)
		locations_of_stack(locations, dict_stack(locations->dict, id), path);
}

static int compare_names(const struct dict *dict, u32 a, u32 b)
{
	return strcmp(dict_string(dict, a), dict_string(dict, b));
}

int locations_compare(const struct locations *locations, u32 left, u32 right)
{
	const struct location *a = locations_at(locations, left),
			      *b = locations_at(locations, right);

	return compare_names(locations->dict, a->symbol, b->symbol)	      ?:
		       compare_names(locations->dict, a->dso, b->dso)	      ?:
		       compare_names(locations->dict, a->srcline, b->srcline) ?:
		       COMPARE(a->inlined, b->inlined);
}

u32 location_value(const struct location *location, enum key_kind kind)
{
	if (kind == KEY_DSO)
		return location->dso;
	return kind == KEY_SYMBOL ? location->symbol : location->srcline;
}
