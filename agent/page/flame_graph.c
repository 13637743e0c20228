// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "profile/pivotal_sampling.h"
#include "profile/rank.h"
#include "page/flame_graph.h"

#define MAX_NODES 150000
#define MAX_SITES 20000
#define MAX_CELLS 200000

struct known_stack {
	u32 first;
	u32 stack;
	u32 node;
};

static u32 child_of(struct flames *flames, u32 parent, u32 site)
{
	return table_add(&flames->nodes, &(struct flame_node){ .parent = parent, .site = site });
}

static u32 site_named(struct flames *flames, u32 name)
{
	return table_add(&flames->sites.all, &(struct site){ .symbol = name });
}

void flames_init(struct flames *flames, struct dict *dict, struct namer *namer, bool inlined)
{
	*flames = (struct flames){};
	sites_init(&flames->sites, dict, namer,
		   (struct site_detail){ .symbol = true, .inlined = inlined });
	table_init(&flames->nodes, offsetof(struct flame_node, number), sizeof(struct flame_node));
	table_init(&flames->known, offsetof(struct known_stack, node), sizeof(struct known_stack));
	child_of(flames, FLAMES_ROOT, site_named(flames, dict_add_string(dict, "[all]")));
}

void flames_free(struct flames *flames)
{
	sites_free(&flames->sites);
	table_free(&flames->nodes);
	table_free(&flames->known);
	vec_free(&flames->node_cells);
	vec_free(&flames->site_cells);
	vec_free(&flames->stacks);
	vec_free(&flames->functions);
	vec_free(&flames->path);
	vec_free(&flames->kept);
}

static u32 add_frame(struct flames *flames, u32 node, u32 frame)
{
	sites_of_stack(&flames->sites, (struct stack){ .frame = frame }, &flames->path);
	for (size_t i = flames->path.len; i--;)
		node = child_of(flames, node, flames->path.at[i]);
	return node;
}

static u32 node_of(struct flames *flames, u32 first, u32 id)
{
	struct stack stack = dict_stack(flames->sites.dict, id);
	struct known_stack known = { first, id, FLAMES_ROOT };
	u32 number = table_find(&flames->known, &known);

	if (id == ID_NONE)
		return first ? child_of(flames, FLAMES_ROOT, site_named(flames, first)) :
			       FLAMES_ROOT;
	if (number != TABLE_ABSENT)
		return ((struct known_stack *)table_at(&flames->known, number))->node;
	known.node = add_frame(flames, node_of(flames, first, stack.caller), stack.frame);
	*(struct known_stack *)table_entry(&flames->known, &known) = known;
	return known.node;
}

void flames_add_stack(struct flames *flames, const struct stack_sum *sum, u32 first,
		      struct flames_slot slot)
{
	u32 caller = node_of(flames, first, sum->key.stack.caller);

	vec_push(&flames->stacks,
		 (struct flames_entry){ sum, slot,
					add_frame(flames, caller, sum->key.stack.frame) });
}

void flames_add_function(struct flames *flames, const struct stack_sum *sum,
			 struct flames_slot slot)
{
	vec_push(&flames->functions,
		 (struct flames_entry){ sum, slot,
					sites_own(&flames->sites, sum->key.stack.frame) });
}

/* Sums as rows, to be thinned like a window's. A step takes the place of a CPU. */
struct cell_rows {
	struct table rows;
	double unit; /* 1, unless the sums are too large for rows */
};

static void make_rows(struct cell_rows *cells, const flames_entry_vec *entries)
{
	double total = 0;

	vec_for_each(entry, entries)
		total += u128_to_double(entry->sum->samples) + u128_to_double(entry->sum->count);
	for (cells->unit = 1; total / cells->unit >= ROWS_MODEST_SUM / 2;)
		cells->unit *= 2;
	rows_init(&cells->rows);
	vec_for_each(entry, entries)
		rows_add(
			&cells->rows,
			&(struct row){
				.key = { .stack = entry->id,
					 .cpu = entry->slot.step,
					 .event = entry->slot.event,
					 .estimated = true },
				.samples = (u64)(u128_to_double(entry->sum->samples) / cells->unit),
				.own_count = (u64)(u128_to_double(entry->sum->count) / cells->unit),
				.variance = entry->sum->variance / cells->unit / cells->unit,
			});
}

/* Thins rows that use @used nodes or sites, of which @max_used may stay. Returns whether it did. */
static bool thin_rows(struct table *rows, const u32 *ranks, u32 used, u32 max_used)
{
	double excess = MAX((double)rows->len / MAX_CELLS, (double)used / max_used);
	struct pivotal_plan plan = { .ranks = ranks };
	struct table whole = *rows;

	if (excess <= 1)
		return false;
	plan.max_rows = (u32)(whole.len / excess * 7 / 8);
	/* The same input gives the same page. */
	plan.seed = hash_fnv(HASH_FNV_START, (u32[]){ whole.len, used }, 2 * sizeof(u32));
	pivotal_thin(rows, &whole, &plan);
	excess = whole.len - rows->len;
	table_free(&whole);
	return excess > 0;
}

static void make_cells(flame_cell_vec *cells, struct cell_rows *from)
{
	for (u32 i = 0; i < from->rows.len; i++) {
		const struct row *row = rows_at(&from->rows, i);
		struct flame_cell cell = {
			.slot = { row->key.cpu, row->key.event },
			.id = row->key.stack,
			.samples = (double)row->samples * from->unit,
			.sampled.count = (double)row->own_count * from->unit,
			.variance = row->variance * from->unit * from->unit,
		};

		cell.sampled.squares = cell.variance + cell.sampled.count * cell.sampled.count /
							       MAX(cell.samples, 1);
		vec_push(cells, cell);
	}
	table_free(&from->rows);
}

/* Those that @rows are of, and their callers. */
static void keep_nodes(struct flames *flames, const struct table *rows)
{
	bool *used = mem_zalloc(flames->nodes.len, sizeof(*used));

	used[FLAMES_ROOT] = true;
	for (u32 i = 0; i < rows->len; i++)
		for (u32 id = rows_at(rows, i)->key.stack; !used[id];
		     id = flames_node(flames, id)->parent)
			used[id] = true;
	flames->kept.len = 0;
	for (u32 id = 0; id < flames->nodes.len; id++) {
		if (!used[id])
			continue;
		flames_node(flames, id)->number = flames->kept.len;
		vec_push(&flames->kept, id);
	}
	free(used);
}

static void finish_nodes(struct flames *flames)
{
	struct cell_rows cells;
	u32 *ranks;

	make_rows(&cells, &flames->stacks);
	ranks = rank_stacks(&flames->nodes, NULL, &cells.rows);
	do
		keep_nodes(flames, &cells.rows);
	while (thin_rows(&cells.rows, ranks, flames->kept.len, MAX_NODES));
	free(ranks);
	keep_nodes(flames, &cells.rows);
	make_cells(&flames->node_cells, &cells);
	vec_for_each(cell, &flames->node_cells)
		cell->id = flames_node(flames, cell->id)->number;
}

static u32 count_sites(const struct table *rows)
{
	struct table sites;
	u32 count;

	table_init(&sites, sizeof(u32), sizeof(u32));
	for (u32 i = 0; i < rows->len; i++)
		table_add(&sites, &rows_at(rows, i)->key.stack);
	count = sites.len;
	table_free(&sites);
	return count;
}

static void finish_sites(struct flames *flames)
{
	u32 *ranks = mem_zalloc(flames->sites.all.len, sizeof(*ranks));
	struct cell_rows cells;

	for (u32 site = 0; site < flames->sites.all.len; site++)
		ranks[site] = sites_at(&flames->sites, site)->dso;
	make_rows(&cells, &flames->functions);
	while (thin_rows(&cells.rows, ranks, count_sites(&cells.rows), MAX_SITES))
		;
	free(ranks);
	make_cells(&flames->site_cells, &cells);
}

void flames_finish(struct flames *flames)
{
	table_free(&flames->known);
	finish_nodes(flames);
	finish_sites(flames);
}
