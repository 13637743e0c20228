// SPDX-License-Identifier: GPL-2.0
#include "report/flames.h"

#define MAX_NODES 16000
#define MAX_SITES 2000
#define MAX_CELLS 200000
#define RARE_NAME "[rare]"

struct known_stack {
	u32 first;
	u32 stack;
	u32 node;
};

static void init_cells(struct table *cells)
{
	table_init(cells, sizeof(struct flames_slot) + sizeof(u32), sizeof(struct flame_cell));
}

static u32 child_of(struct flames *flames, u32 parent, u32 site)
{
	return table_add(&flames->nodes, &(struct flame_node){ .parent = parent, .site = site });
}

static u32 site_named(struct flames *flames, u32 name)
{
	return table_add(&flames->sites.all, &(struct site){ .symbol = name });
}

static u32 rare_site(struct flames *flames)
{
	return site_named(flames, dict_add_string(flames->sites.dict, RARE_NAME));
}

void flames_init(struct flames *flames, struct dict *dict, struct namer *namer, bool inlined)
{
	*flames = (struct flames){};
	sites_init(&flames->sites, dict, namer,
		   (struct site_detail){ .symbol = true, .inlined = inlined });
	table_init(&flames->nodes, offsetof(struct flame_node, interest),
		   sizeof(struct flame_node));
	table_init(&flames->known, offsetof(struct known_stack, node), sizeof(struct known_stack));
	init_cells(&flames->node_cells);
	init_cells(&flames->site_cells);
	child_of(flames, FLAMES_ROOT, site_named(flames, dict_add_string(dict, "[all]")));
}

void flames_free(struct flames *flames)
{
	sites_free(&flames->sites);
	table_free(&flames->nodes);
	table_free(&flames->known);
	table_free(&flames->node_cells);
	table_free(&flames->site_cells);
	vec_free(&flames->entries);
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

void flames_add(struct flames *flames, const struct stack_sum *sum, u32 first,
		struct flames_slot slot)
{
	struct flames_entry entry = { .sum = sum, .slot = slot };

	entry.node = add_frame(flames, node_of(flames, first, sum->key.stack.caller),
			       sum->key.stack.frame);
	entry.site = sites_own(&flames->sites, sum->key.stack.frame);
	vec_push(&flames->entries, entry);
}

static struct flame_cell *add_to_cell(struct table *cells, const struct flames_entry *entry, u32 id)
{
	struct flame_cell *cell =
		table_entry(cells, &(struct flame_cell){ .slot = entry->slot, .id = id });

	cell->samples += u128_to_double(entry->sum->samples);
	cell->sampled.count += u128_to_double(entry->sum->count);
	cell->sampled.squares += entry->sum->squares;
	return cell;
}

/* Each step has the same say, so that what filled one hour of a month is kept. */
static void weigh(struct flames *flames, double *site_interests)
{
	struct table totals;

	init_cells(&totals);
	vec_for_each(entry, &flames->entries)
		add_to_cell(&totals, entry, 0);
	vec_for_each(entry, &flames->entries) {
		const struct flame_cell *total =
			table_entry(&totals, &(struct flame_cell){ .slot = entry->slot });
		double share = u128_to_double(entry->sum->count) / MAX(total->sampled.count, 1);

		flames_node(flames, entry->node)->interest += share;
		site_interests[entry->site] += share;
	}
	for (u32 id = flames->nodes.len; --id;)
		flames_node(flames, flames_node(flames, id)->parent)->interest +=
			flames_node(flames, id)->interest;
	table_free(&totals);
}

static int compare_larger(const void *left, const void *right)
{
	return COMPARE(*(const double *)right, *(const double *)left);
}

/* Sorts @interests. At most @count are above the result. */
static double threshold(double *interests, size_t len, size_t count)
{
	qsort(interests, len, sizeof(*interests), compare_larger);
	return count < len ? interests[count] : -1;
}

static void keep(struct flames *flames, u32 id)
{
	flames_node(flames, id)->number = flames->kept.len;
	vec_push(&flames->kept, id);
}

/* A caller has at least the interest of what it calls, so the kept nodes are a tree. */
static void fill_node_cells(struct flames *flames, u32 nr_nodes, double least)
{
	u32 rare = rare_site(flames), *shown = mem_zalloc(nr_nodes, sizeof(*shown));

	flames->kept.len = 0;
	keep(flames, FLAMES_ROOT);
	for (u32 id = 1; id < nr_nodes; id++) {
		struct flame_node node = *flames_node(flames, id);

		if (node.interest > least)
			shown[id] = id;
		else if (shown[node.parent] == node.parent)
			shown[id] = child_of(flames, node.parent, rare);
		else
			shown[id] = shown[node.parent];
		if (flames_node(flames, shown[id])->number >= flames->kept.len ||
		    flames->kept.at[flames_node(flames, shown[id])->number] != shown[id])
			keep(flames, shown[id]);
	}
	table_clear(&flames->node_cells);
	vec_for_each(entry, &flames->entries)
		add_to_cell(&flames->node_cells, entry,
			    flames_node(flames, shown[entry->node])->number);
	free(shown);
}

static void prune_nodes(struct flames *flames)
{
	u32 nr_nodes = flames->nodes.len;
	double *interests = mem_zalloc(nr_nodes, sizeof(*interests));
	size_t count = MAX_NODES;

	for (u32 id = 0; id < nr_nodes; id++)
		interests[id] = flames_node(flames, id)->interest;
	do {
		fill_node_cells(flames, nr_nodes, threshold(interests, nr_nodes, count));
		count = count * MAX_CELLS / MAX(flames->node_cells.len, 1U) * 3 / 4;
	} while (flames->node_cells.len > MAX_CELLS && count);
	free(interests);
}

static void prune_sites(struct flames *flames, const double *interests, u32 nr_sites)
{
	double *sorted = mem_zalloc(nr_sites, sizeof(*sorted));
	size_t count = MAX_SITES;
	u32 rare = rare_site(flames);

	for (u32 site = 0; site < nr_sites; site++)
		sorted[site] = interests[site];
	do {
		double least = threshold(sorted, nr_sites, count);

		table_clear(&flames->site_cells);
		vec_for_each(entry, &flames->entries)
			add_to_cell(&flames->site_cells, entry,
				    interests[entry->site] > least ? entry->site : rare);
		count = count * MAX_CELLS / MAX(flames->site_cells.len, 1U) * 3 / 4;
	} while (flames->site_cells.len > MAX_CELLS && count);
	free(sorted);
}

static double rare_share(struct flames *flames, const struct table *cells)
{
	double wholes[WINDOW_MAX_EVENTS] = {}, parts[WINDOW_MAX_EVENTS] = {}, most = 0;
	u32 rare = rare_site(flames);

	for (u32 i = 0; i < cells->len; i++) {
		const struct flame_cell *cell = table_at(cells, i);
		u32 event = cell->slot.event % WINDOW_MAX_EVENTS, site = cell->id;

		if (cells == &flames->node_cells)
			site = flames_node(flames, flames->kept.at[cell->id])->site;
		wholes[event] += cell->sampled.count;
		parts[event] += site == rare ? cell->sampled.count : 0;
	}
	for (size_t event = 0; event < WINDOW_MAX_EVENTS; event++)
		most = MAX(most, parts[event] / MAX(wholes[event], 1));
	return most;
}

void flames_finish(struct flames *flames)
{
	u32 nr_sites = flames->sites.all.len;
	double *site_interests = mem_zalloc(nr_sites, sizeof(*site_interests));

	table_free(&flames->known);
	weigh(flames, site_interests);
	prune_nodes(flames);
	prune_sites(flames, site_interests, nr_sites);
	flames->rare_node_share = rare_share(flames, &flames->node_cells);
	flames->rare_site_share = rare_share(flames, &flames->site_cells);
	free(site_interests);
}
