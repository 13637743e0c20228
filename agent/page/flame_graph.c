// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "profile/ancestry.h"
#include "profile/pivotal_sampling.h"
#include "profile/rank.h"
#include "page/flame_graph.h"

#define MAX_NODES 150000
#define MAX_LOCATIONS 20000
#define MAX_CELLS 200000

struct known_stack {
	u32 first;
	u32 stack;
	u32 node;
};

static u32 child_of(struct flame_graph *graph, u32 parent, u32 location)
{
	return id_table_add(&graph->nodes,
			    &(struct flame_node){ .parent = parent, .location = location });
}

static u32 location_named(struct flame_graph *graph, u32 name)
{
	return id_table_add(&graph->locations.all, &(struct location){ .symbol = name });
}

void flame_graph_init(struct flame_graph *graph, struct dict *dict, struct symbolizer *symbolizer,
		      bool inlined)
{
	*graph = (struct flame_graph){};
	locations_init(&graph->locations, dict, symbolizer,
		       (struct location_detail){ .symbol = true, .inlined = inlined });
	id_table_init(&graph->nodes, offsetof(struct flame_node, number),
		      sizeof(struct flame_node));
	id_table_init(&graph->known, offsetof(struct known_stack, node),
		      sizeof(struct known_stack));
	child_of(graph, FLAMES_ROOT, location_named(graph, dict_add_string(dict, "[all]")));
}

void flame_graph_free(struct flame_graph *graph)
{
	locations_free(&graph->locations);
	id_table_free(&graph->nodes);
	id_table_free(&graph->known);
	vec_free(&graph->node_cells);
	vec_free(&graph->location_cells);
	vec_free(&graph->stacks);
	vec_free(&graph->functions);
	vec_free(&graph->path);
	vec_free(&graph->kept);
}

static u32 add_frame(struct flame_graph *graph, u32 node, u32 frame)
{
	locations_of_stack(&graph->locations, (struct stack){ .frame = frame }, &graph->path);
	for (size_t i = graph->path.len; i--;)
		node = child_of(graph, node, graph->path.at[i]);
	return node;
}

static u32 add_first(struct flame_graph *graph, u32 first)
{
	u32 node = FLAMES_ROOT;

	graph->path.len = 0;
	if (first && graph->is_rooted_in_ancestry)
		ancestry_split(graph->locations.dict, first, &graph->path);
	else if (first)
		vec_push(&graph->path, first);
	vec_for_each(name, &graph->path)
		node = child_of(graph, node, location_named(graph, *name));
	return node;
}

static u32 node_of(struct flame_graph *graph, u32 first, u32 id)
{
	struct stack stack = dict_stack(graph->locations.dict, id);
	struct known_stack known = { first, id, FLAMES_ROOT };
	u32 number = id_table_find(&graph->known, &known);

	if (number != ID_TABLE_ABSENT)
		return ((struct known_stack *)id_table_at(&graph->known, number))->node;
	known.node = id ? add_frame(graph, node_of(graph, first, stack.caller), stack.frame) :
			  add_first(graph, first);
	*(struct known_stack *)id_table_entry(&graph->known, &known) = known;
	return known.node;
}

void flame_graph_add_stack(struct flame_graph *graph, const struct stack_sum *sum, u32 first,
			   struct flame_slot slot)
{
	u32 caller = node_of(graph, first, sum->key.stack.caller);

	vec_push(&graph->stacks,
		 (struct flame_entry){ sum, slot, add_frame(graph, caller, sum->key.stack.frame) });
}

void flame_graph_add_function(struct flame_graph *graph, const struct stack_sum *sum,
			      struct flame_slot slot)
{
	vec_push(&graph->functions,
		 (struct flame_entry){ sum, slot,
				       locations_own(&graph->locations, sum->key.stack.frame) });
}

/* Sums as rows, to be thinned like a window's. A step takes the place of a CPU. */
struct cell_rows {
	struct id_table rows;
	double unit; /* 1, unless the sums are too large for rows */
};

static void make_rows(struct cell_rows *cells, const flame_entry_vec *entries)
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

/*
 * Thins rows that use @used nodes or locations, of which @max_used may stay. Returns whether it
 * did.
 */
static bool thin_rows(struct id_table *rows, const u32 *ranks, u32 used, u32 max_used)
{
	double excess = MAX((double)rows->len / MAX_CELLS, (double)used / max_used);
	struct pivotal_plan plan = { .ranks = ranks };
	struct id_table whole = *rows;

	if (excess <= 1)
		return false;
	plan.max_rows = (u32)(whole.len / excess * 7 / 8);
	/* The same input gives the same page. */
	plan.seed = hash_fnv(HASH_FNV_START, (u32[]){ whole.len, used }, 2 * sizeof(u32));
	pivotal_thin(rows, &whole, &plan);
	excess = whole.len - rows->len;
	id_table_free(&whole);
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
	id_table_free(&from->rows);
}

/* Those that @rows are of, and their callers. */
static void keep_nodes(struct flame_graph *graph, const struct id_table *rows)
{
	bool *used = mem_zalloc(graph->nodes.len, sizeof(*used));

	used[FLAMES_ROOT] = true;
	for (u32 i = 0; i < rows->len; i++)
		for (u32 id = rows_at(rows, i)->key.stack; !used[id];
		     id = flame_graph_node(graph, id)->parent)
			used[id] = true;
	graph->kept.len = 0;
	for (u32 id = 0; id < graph->nodes.len; id++) {
		if (!used[id])
			continue;
		flame_graph_node(graph, id)->number = graph->kept.len;
		vec_push(&graph->kept, id);
	}
	free(used);
}

static void finish_nodes(struct flame_graph *graph)
{
	struct cell_rows cells;
	u32 *ranks;

	make_rows(&cells, &graph->stacks);
	ranks = rank_stacks(&graph->nodes, NULL, &cells.rows);
	do
		keep_nodes(graph, &cells.rows);
	while (thin_rows(&cells.rows, ranks, graph->kept.len, MAX_NODES));
	free(ranks);
	keep_nodes(graph, &cells.rows);
	make_cells(&graph->node_cells, &cells);
	vec_for_each(cell, &graph->node_cells)
		cell->id = flame_graph_node(graph, cell->id)->number;
}

static u32 count_locations(const struct id_table *rows)
{
	struct id_table locations;
	u32 count;

	id_table_init(&locations, sizeof(u32), sizeof(u32));
	for (u32 i = 0; i < rows->len; i++)
		id_table_add(&locations, &rows_at(rows, i)->key.stack);
	count = locations.len;
	id_table_free(&locations);
	return count;
}

static void finish_locations(struct flame_graph *graph)
{
	u32 *ranks = mem_zalloc(graph->locations.all.len, sizeof(*ranks));
	struct cell_rows cells;

	for (u32 location = 0; location < graph->locations.all.len; location++)
		ranks[location] = locations_at(&graph->locations, location)->dso;
	make_rows(&cells, &graph->functions);
	while (thin_rows(&cells.rows, ranks, count_locations(&cells.rows), MAX_LOCATIONS))
		;
	free(ranks);
	make_cells(&graph->location_cells, &cells);
}

void flame_graph_finish(struct flame_graph *graph)
{
	id_table_free(&graph->known);
	finish_nodes(graph);
	finish_locations(graph);
}
