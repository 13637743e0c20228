// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "view/comparison_print.h"
#include "page/flame_graph.h"
#include "view/incident_notes.h"
#include "view/report_header.h"
#include "page/page.h"
#include "query/board_statistics.h"

#define EMBED(name, file)                                                           \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name \
		": .incbin \"agent/page/web/" file "\"\n.byte 0\n.popsection");     \
	extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT */

EMBED(page_markup, "page.html");
EMBED(page_style, "page.css");
EMBED(page_model, "model.js");
EMBED(page_flame, "flame.js");
EMBED(page_table, "table.js");
EMBED(page_timeline, "timeline.js");
EMBED(page_main, "main.js");

/* A figure that the page shows to a few digits. */
static json_t *number(double value)
{
	if (!isfinite(value))
		return json_null();
	return fabs(value) < 1e15 && value == (double)(s64)value ? json_integer((s64)value) :
								   json_real(value);
}

static json_t *text(const char *raw)
{
	char *printable = text_printable(raw);
	json_t *string = json_string(printable);

	free(printable);
	return string;
}

/* Frees @value. */
static void print_member(const char *name, json_t *value, FILE *out)
{
	fprintf(out, "\"%s\": ", name);
	json_dumpf(mem_check(value), out, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
	fputs(",\n", out);
	json_decref(value);
}

/* Locations get new numbers, so that the page holds only those that it shows. */
static json_t *location_number(struct id_table *shown, u32 location)
{
	return json_integer(id_table_add(shown, &location));
}

static void print_cells(const char *name, const flame_cell_vec *cells, struct id_table *shown,
			FILE *out)
{
	fprintf(out, "\"%s\": [", name);
	vec_for_each(cell, cells)
		fprintf(out, "%s%u,%u,%u,%.0f,%.0f", cell == cells->at ? "" : ",", cell->slot.step,
			cell->slot.event, shown ? id_table_add(shown, &cell->id) : cell->id,
			cell->samples, cell->sampled.count);
	fputs("],\n", out);
}

struct slot_noise {
	struct flame_slot slot;
	double variance;
	double grain;
};

static json_t *describe_thinning(const flame_cell_vec *cells)
{
	json_t *list = json_array();
	struct id_table slots;

	id_table_init(&slots, sizeof(struct flame_slot), sizeof(struct slot_noise));
	vec_for_each(cell, cells) {
		struct slot_noise *noise =
			cell->variance > 0 ? id_table_entry(&slots, &cell->slot) : NULL;

		if (!noise)
			continue;
		noise->variance += cell->variance;
		noise->grain = MAX(noise->grain, flame_cell_grain(cell));
	}
	for (u32 i = 0; i < slots.len; i++) {
		const struct slot_noise *noise = id_table_at(&slots, i);

		json_array_append_new(
			list, json_pack("[iioo]", (int)noise->slot.step, (int)noise->slot.event,
					number(noise->variance), number(noise->grain)));
	}
	id_table_free(&slots);
	return list;
}

static void print_flames(const struct flame_graph *graph, FILE *out)
{
	json_t *parents = json_array(), *node_locations = json_array(), *locations = json_array();
	const struct dict *dict = graph->locations.dict;
	struct id_table shown;

	id_table_init(&shown, sizeof(u32), sizeof(u32));
	vec_for_each(id, &graph->kept) {
		const struct flame_node *node = flame_graph_node(graph, *id);

		json_array_append_new(parents,
				      json_integer(flame_graph_node(graph, node->parent)->number));
		json_array_append_new(node_locations, location_number(&shown, node->location));
	}
	print_cells("nodeCells", &graph->node_cells, NULL, out);
	print_cells("siteCells", &graph->location_cells, &shown, out);
	for (u32 i = 0; i < shown.len; i++) {
		const struct location *location =
			locations_at(&graph->locations, *(u32 *)id_table_at(&shown, i));

		json_array_append_new(locations,
				      json_pack("[oob]", text(dict_string(dict, location->symbol)),
						text(dict_string(dict, location->dso)),
						location->inlined));
	}
	print_member("parents", parents, out);
	print_member("nodeSites", node_locations, out);
	print_member("sites", locations, out);
	print_member("nodeThinning", describe_thinning(&graph->node_cells), out);
	print_member("siteThinning", describe_thinning(&graph->location_cells), out);
	id_table_free(&shown);
}

static json_t *describe_step(const struct page_source *source, const struct time_step *step)
{
	const struct summary *summary = &step->summary;
	const struct dates *dates = &step->place;
	char from[DATE_TEXT_BYTES], to[DATE_TEXT_BYTES];
	json_t *values = json_array();
	double lost = 0;

	for (const struct board_statistic *statistic = board_statistics; statistic->name;
	     statistic++)
		json_array_append_new(values, number(board_statistic_value(statistic, summary)));
	vec_for_each(choice, &row_metrics_menu(source->total_metrics)->chosen)
		json_array_append_new(
			values, number(row_metrics_total(source->total_metrics, choice, summary)));
	vec_for_each(sum, &summary->events)
		lost += sum->is_wait ? 0 : u128_to_double(sum->lost);
	return json_pack(
		"{sososs?ss?sosisoso}", "start",
		dates->known ? json_integer(dates->start_ns / (s64)NS_PER_MS) : json_null(), "end",
		dates->known ? json_integer(dates->end_ns / (s64)NS_PER_MS) : json_null(), "from",
		coverage_edge(&summary->coverage, EDGE_START, 1, from), "to",
		coverage_edge(&summary->coverage, EDGE_END, 1, to), "seconds",
		number(u128_to_double(summary->duration_ns) / 1e9), "reboots", (int)step->reboots,
		"lost", number(lost), "values", values);
}

/* One of a boot that stored no window lies where the next boot's windows begin. */
static json_t *describe_incident(const struct page_source *source, const struct incident *incident)
{
	static const char *const kinds[] = { [INCIDENT_MARK] = "mark",
					     [INCIDENT_RESET] = "reset",
					     [INCIDENT_UNCLEAN_END] = "unclean",
					     [INCIDENT_OPEN_END] = "open" };
	const struct boot_order *boots = &source->steps->boot_order;
	const struct boot *own = boot_order_find(boots, incident->boot);
	const struct boot *boot = own ?: boot_order_find(boots, incident->run.next_boot);
	u64 time_ns = own ? incident->time_ns : incident->run.next_start_ns;
	json_t *description;
	char *label;

	if (!boot)
		return NULL;
	label = incident_notes_label(source->sums->config.dict, incident);
	description = json_pack(
		"{sossso}", "at",
		json_integer(boot->start_ns / (s64)NS_PER_MS + (s64)(time_ns / NS_PER_MS)), "kind",
		kinds[incident->kind], "text", text(label));
	free(label);
	return description;
}

static void print_timeline(const struct page_source *source, FILE *out)
{
	json_t *lanes = json_array(), *steps = json_array(), *incidents = json_array();

	for (const struct board_statistic *statistic = board_statistics; statistic->name;
	     statistic++)
		json_array_append_new(lanes, json_pack("[ss]", statistic->name, statistic->unit));
	vec_for_each(choice, &row_metrics_menu(source->total_metrics)->chosen)
		json_array_append_new(lanes, json_pack("[oo]", text(choice->title),
						       text(choice->metric->unit)));
	for (u32 place = 0; place < source->steps->order.len; place++)
		json_array_append_new(steps,
				      describe_step(source, time_steps_at(source->steps, place)));
	vec_for_each(incident, &source->sums->summary.incidents)
		json_array_append_new(incidents, describe_incident(source, incident));
	print_member("incidents", incidents, out);
	print_member("lanes", lanes, out);
	print_member("steps", steps, out);
	print_member("stepSeconds", number((double)source->steps->step_ns / 1e9), out);
}

static json_t *describe_event(const struct event_sum *sum)
{
	return json_pack("{sososbsb}", "title", text(sum->title), "extrapolation",
			 number(event_extrapolation(sum)), "exact", sum->max_period == 1, "wait",
			 sum->is_wait);
}

static void print_profile(const void *context, FILE *out)
{
	const struct page_source *source = context;
	const struct stack_sums *sums = source->sums;
	json_t *events = json_array(), *metrics = json_array();
	struct flame_graph graph;

	flame_graph_init(&graph, sums->config.dict, sums->config.symbolizer, source->inlined);
	graph.is_rooted_in_ancestry = keys_have(sums->config.keys, KEY_ANCESTRY);
	for (u32 i = 0; i < sums->by_stack.len; i++) {
		const struct stack_sum *sum = stack_sums_at(sums, i);

		flame_graph_add_stack(
			&graph, sum, stack_sums_values(sums, sum)[1],
			(struct flame_slot){ time_steps_place_of(source->steps, sums, sum),
					     sum->key.event });
	}
	for (u32 i = 0; i < stack_sums_by_frame(sums)->len; i++) {
		const struct stack_sum *sum = id_table_at(stack_sums_by_frame(sums), i);

		flame_graph_add_function(
			&graph, sum,
			(struct flame_slot){ time_steps_place_of(source->steps, sums, sum),
					     sum->key.event });
	}
	flame_graph_finish(&graph);
	print_flames(&graph, out);
	flame_graph_free(&graph);

	vec_for_each(sum, &sums->summary.events)
		json_array_append_new(events, describe_event(sum));
	vec_for_each(choice, &row_metrics_menu(source->row_metrics)->chosen)
		json_array_append_new(metrics,
				      json_pack("{sososo}", "title", text(choice->title), "unit",
						text(choice->metric->unit), "program",
						row_metrics_program(source->row_metrics, choice)));
	print_member("events", events, out);
	print_member("metrics", metrics, out);
	print_timeline(source, out);
	fputs("\"facts\": {\n", out);
	report_header_print_json(&sums->summary, out);
	fprintf(out, "\"windows\": %llu},\n\"firstEvent\": %u", sums->summary.windows,
		source->event);
}

struct comparison_source {
	const struct comparison *comparison;
	double percent_limit;
};

static bool is_cut_off(const struct flame_graph *graph, u32 id)
{
	u32 location;

	while (flame_graph_node(graph, id)->parent != FLAMES_ROOT)
		id = flame_graph_node(graph, id)->parent;
	location = flame_graph_node(graph, id)->location;
	return !strcmp(dict_string(graph->locations.dict,
				   locations_at(&graph->locations, location)->symbol),
		       OTHER_NAME);
}

/* A cell takes its samples to be worth the same, and waits are not. */
static void restore_squares(struct compared_line *lines, const struct flame_graph *graph, u32 event)
{
	vec_for_each(entry, &graph->stacks) {
		u32 number = flame_graph_node(graph, entry->id)->number;
		struct sampled *sampled = &lines[number].sampled[entry->slot.step];

		if (entry->slot.event == event && number)
			sampled->squares = MAX(sampled->squares,
					       sampled->count * entry->sum->squares /
						       MAX(u128_to_double(entry->sum->count), 1));
	}
}

/* For each node, with all that it calls: its points, or 0 if they are within the noise. */
static json_t *judge_nodes(const struct comparison *comparison, const struct flame_graph *graph,
			   u32 event)
{
	struct compared_line *lines = mem_zalloc(graph->kept.len, sizeof(*lines));
	struct compared_event by_stack = comparison->events.at[event];
	json_t *points = json_array();

	for (int side = 0; side < SIDES; side++) {
		by_stack.grains[side] = by_stack.sums[side]->thinning.stacks.grain;
		by_stack.unplaced[side] = by_stack.sums[side]->thinning.cut_count;
	}
	vec_for_each(cell, &graph->node_cells) {
		if (cell->slot.event != event)
			continue;
		lines[cell->id].sampled[cell->slot.step] = cell->sampled;
		by_stack.grains[cell->slot.step] =
			MAX(by_stack.grains[cell->slot.step], flame_cell_grain(cell));
	}
	if (by_stack.sums[SIDE_OLD]->is_wait)
		restore_squares(lines, graph, event);
	for (size_t i = graph->kept.len; --i;) {
		u32 parent = flame_graph_node(graph, graph->kept.at[i])->parent;
		struct sampled *parents = lines[flame_graph_node(graph, parent)->number].sampled;

		for (int side = 0; side < SIDES; side++) {
			parents[side].count += lines[i].sampled[side].count;
			parents[side].squares += lines[i].sampled[side].squares;
		}
	}
	for (size_t i = 0; i < graph->kept.len; i++) {
		const struct change *change = &lines[i].changes[comparison->deciding];

		comparison_judge(comparison, &by_stack, &lines[i], graph->kept.len);
		json_array_append_new(points,
				      change->significant && !is_cut_off(graph, graph->kept.at[i]) ?
					      number(lines[i].points) :
					      json_integer(0));
	}
	free(lines);
	return points;
}

static void add_side(struct flame_graph *graph, const struct comparison *comparison, u32 event,
		     enum side side)
{
	const struct stack_sums *sums = &comparison->both_sums[side];

	for (u32 i = 0; i < sums->by_stack.len; i++)
		if (stack_sums_at(sums, i)->key.event == comparison->events.at[event].indexes[side])
			flame_graph_add_stack(graph, stack_sums_at(sums, i), ID_NONE,
					      (struct flame_slot){ side, event });
}

static void print_comparison(const void *context, FILE *out)
{
	const struct comparison_source *source = context;
	const struct comparison *comparison = source->comparison;
	const struct stack_sums_config *config = &comparison->both_sums->config;
	json_t *events = json_array(), *points = json_array();
	struct flame_graph graph;

	/* What is inlined differs from build to build. */
	flame_graph_init(&graph, config->dict, config->symbolizer, false);
	for (u32 event = 0; event < comparison->events.len; event++)
		for (int side = 0; side < SIDES; side++)
			add_side(&graph, comparison, event, side);
	flame_graph_finish(&graph);
	print_flames(&graph, out);
	for (u32 event = 0; event < comparison->events.len; event++) {
		json_array_append_new(events, describe_event(*comparison->events.at[event].sums));
		json_array_append_new(points, judge_nodes(comparison, &graph, event));
	}
	flame_graph_free(&graph);

	print_member("events", events, out);
	fputs("\"metrics\": [], \"lanes\": [], \"steps\": [], \"firstEvent\": 0, \"comparison\": {\n",
	      out);
	print_member("points", points, out);
	print_member("per", config->per_counter ? text(config->per_counter) : json_null(), out);
	comparison_print_members(comparison, source->percent_limit, out);
	fputc('}', out);
}

/* No name can end the script element, since a '<' can only stand in a string, and is escaped. */
static void print_around(void (*print_members)(const void *context, FILE *out), const void *context,
			 FILE *out)
{
	char *members = NULL;
	size_t len = 0;
	FILE *buffer = mem_check(open_memstream(&members, &len));

	print_members(context, buffer);
	fclose(buffer);
	fprintf(out, "%s<style>\n%s</style>\n<script id=\"data\" type=\"application/json\">{\n",
		page_markup, page_style);
	for (size_t i = 0; i < len; i++)
		if (members[i] == '<')
			fputs("\\u003c", out);
		else
			fputc(members[i], out);
	fprintf(out, "\n}</script>\n<script>\n%s%s%s%s%s</script>\n", page_model, page_flame,
		page_table, page_timeline, page_main);
	free(members);
}

void page_print(const struct page_source *source, FILE *out)
{
	print_around(print_profile, source, out);
}

void page_print_comparison(const struct comparison *comparison, double percent_limit, FILE *out)
{
	print_around(print_comparison, &(struct comparison_source){ comparison, percent_limit },
		     out);
}
