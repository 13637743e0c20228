// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "query/location.h"

void sites_init(struct sites *sites, struct dict *dict, struct namer *namer,
		struct site_detail detail)
{
	*sites = (struct sites){ .dict = dict, .namer = namer, .detail = detail };
	table_init(&sites->all, sizeof(struct site), sizeof(struct site));
}

void sites_free(struct sites *sites)
{
	table_free(&sites->all);
	vec_free(&sites->own);
	vec_free(&sites->frames);
	vec_free(&sites->chains);
}

u32 sites_own(struct sites *sites, u32 frame)
{
	u32 *own = vec_reach(&sites->own, frame);

	if (!*own) {
		struct site site = { .dso = namer_dso(sites->namer, frame) };

		if (sites->detail.symbol)
			site.symbol = namer_symbol(sites->namer, frame);
		if (sites->detail.srcline)
			site.srcline = key_srcline(sites->namer, frame);
		*own = table_add(&sites->all, &site) + 1;
	}
	return *own - 1;
}

static void add_inlined(struct sites *sites, u32 frame)
{
	const struct source_frame *chain;
	size_t len = namer_inlined(sites->namer, frame, &chain);

	for (size_t i = 0; i < len; i++) {
		struct site site = {
			.dso = namer_dso(sites->namer, frame),
			.symbol = sites->detail.symbol ? chain[i].symbol : ID_NONE,
			.srcline = sites->detail.srcline ? chain[i].srcline : ID_NONE,
			.inlined = i + 1 < len,
		};

		vec_push(&sites->chains, table_add(&sites->all, &site));
	}
}

static void append_frame(struct sites *sites, u32 frame, u32_vec *path)
{
	struct frame_sites *known = vec_reach(&sites->frames, frame);

	if (!known->len) {
		known->first = sites->chains.len;
		if (sites->detail.inlined)
			add_inlined(sites, frame);
		else
			vec_push(&sites->chains, sites_own(sites, frame));
		known->len = sites->chains.len - known->first;
	}
	vec_reserve(path, path->len + known->len);
	for (u32 i = 0; i < known->len; i++)
		path->at[path->len++] = sites->chains.at[known->first + i];
}

void sites_of_stack(struct sites *sites, struct stack stack, u32_vec *path)
{
	path->len = 0;
	append_frame(sites, stack.frame, path);
	while (stack.caller != ID_NONE) {
		stack = dict_stack(sites->dict, stack.caller);
		append_frame(sites, stack.frame, path);
	}
}

static int compare_names(const struct dict *dict, u32 a, u32 b)
{
	return strcmp(dict_string(dict, a), dict_string(dict, b));
}

int sites_compare(const struct sites *sites, u32 left, u32 right)
{
	const struct site *a = sites_at(sites, left), *b = sites_at(sites, right);

	return compare_names(sites->dict, a->symbol, b->symbol)		  ?:
		       compare_names(sites->dict, a->dso, b->dso)	  ?:
		       compare_names(sites->dict, a->srcline, b->srcline) ?:
		       COMPARE(a->inlined, b->inlined);
}

u32 site_value(const struct site *site, enum key_kind kind)
{
	if (kind == KEY_DSO)
		return site->dso;
	return kind == KEY_SYMBOL ? site->symbol : site->srcline;
}
