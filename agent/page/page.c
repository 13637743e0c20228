// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "view/comparison_print.h"
#include "page/flame_graph.h"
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

/* Sites get new numbers, so that the page holds only those that it shows. */
static json_t *site_number(struct table *shown, u32 site)
{
	return json_integer(table_add(shown, &site));
}

static void print_cells(const char *name, const flame_cell_vec *cells, struct table *shown,
			FILE *out)
{
	fprintf(out, "\"%s\": [", name);
	vec_for_each(cell, cells)
		fprintf(out, "%s%u,%u,%u,%.0f,%.0f", cell == cells->at ? "" : ",", cell->slot.step,
			cell->slot.event, shown ? table_add(shown, &cell->id) : cell->id,
			cell->samples, cell->sampled.count);
	fputs("],\n", out);
}

struct slot_noise {
	struct flames_slot slot;
	double variance;
	double grain;
};

static json_t *describe_thinning(const flame_cell_vec *cells)
{
	json_t *list = json_array();
	struct table slots;

	table_init(&slots, sizeof(struct flames_slot), sizeof(struct slot_noise));
	vec_for_each(cell, cells) {
		struct slot_noise *noise = cell->variance > 0 ? table_entry(&slots, &cell->slot) :
								NULL;

		if (!noise)
			continue;
		noise->variance += cell->variance;
		noise->grain = MAX(noise->grain, flame_cell_grain(cell));
	}
	for (u32 i = 0; i < slots.len; i++) {
		const struct slot_noise *noise = table_at(&slots, i);

		json_array_append_new(
			list, json_pack("[iioo]", (int)noise->slot.step, (int)noise->slot.event,
					number(noise->variance), number(noise->grain)));
	}
	table_free(&slots);
	return list;
}

static void print_flames(const struct flames *flames, FILE *out)
{
	json_t *parents = json_array(), *node_sites = json_array(), *sites = json_array();
	const struct dict *dict = flames->sites.dict;
	struct table shown;

	table_init(&shown, sizeof(u32), sizeof(u32));
	vec_for_each(id, &flames->kept) {
		const struct flame_node *node = flames_node(flames, *id);

		json_array_append_new(parents,
				      json_integer(flames_node(flames, node->parent)->number));
		json_array_append_new(node_sites, site_number(&shown, node->site));
	}
	print_cells("nodeCells", &flames->node_cells, NULL, out);
	print_cells("siteCells", &flames->site_cells, &shown, out);
	for (u32 i = 0; i < shown.len; i++) {
		const struct site *site = sites_at(&flames->sites, *(u32 *)table_at(&shown, i));

		json_array_append_new(sites,
				      json_pack("[oob]", text(dict_string(dict, site->symbol)),
						text(dict_string(dict, site->dso)), site->inlined));
	}
	print_member("parents", parents, out);
	print_member("nodeSites", node_sites, out);
	print_member("sites", sites, out);
	print_member("nodeThinning", describe_thinning(&flames->node_cells), out);
	print_member("siteThinning", describe_thinning(&flames->site_cells), out);
	table_free(&shown);
}

static json_t *describe_step(const struct page_source *source, const struct time_step *step)
{
	const struct summary *summary = &step->summary;
	const struct dates *dates = &step->place;
	char from[DATE_TEXT_BYTES], to[DATE_TEXT_BYTES];
	json_t *values = json_array();
	double lost = 0;

	for (const struct vital *vital = vitals; vital->name; vital++)
		json_array_append_new(values, number(vital_value(vital, summary)));
	vec_for_each(choice, &row_metrics_menu(source->total_metrics)->chosen)
		json_array_append_new(
			values, number(row_metrics_total(source->total_metrics, choice, summary)));
	vec_for_each(sum, &summary->events)
		lost += u128_to_double(sum->lost);
	return json_pack(
		"{sososs?ss?sosisoso}", "start",
		dates->known ? json_integer(dates->start_ns / (s64)NS_PER_MS) : json_null(), "end",
		dates->known ? json_integer(dates->end_ns / (s64)NS_PER_MS) : json_null(), "from",
		coverage_edge(&summary->coverage, EDGE_START, 1, from), "to",
		coverage_edge(&summary->coverage, EDGE_END, 1, to), "seconds",
		number(u128_to_double(summary->duration_ns) / 1e9), "reboots", (int)step->reboots,
		"lost", number(lost), "values", values);
}

static void print_timeline(const struct page_source *source, FILE *out)
{
	json_t *lanes = json_array(), *steps = json_array();

	for (const struct vital *vital = vitals; vital->name; vital++)
		json_array_append_new(lanes, json_pack("[ss]", vital->name, vital->unit));
	vec_for_each(choice, &row_metrics_menu(source->total_metrics)->chosen)
		json_array_append_new(lanes, json_pack("[oo]", text(choice->title),
						       text(choice->metric->unit)));
	for (u32 place = 0; place < source->steps->order.len; place++)
		json_array_append_new(steps, describe_step(source, steps_at(source->steps, place)));
	print_member("lanes", lanes, out);
	print_member("steps", steps, out);
	print_member("stepSeconds", number((double)source->steps->step_ns / 1e9), out);
}

static json_t *describe_event(const struct event_sum *sum)
{
	return json_pack("{sososb}", "title", text(sum->title), "extrapolation",
			 number(event_extrapolation(sum)), "exact", sum->max_period == 1);
}

static void print_profile(const void *context, FILE *out)
{
	const struct page_source *source = context;
	const struct intake *intake = source->intake;
	json_t *events = json_array(), *metrics = json_array();
	struct flames flames;

	flames_init(&flames, intake->config.dict, intake->config.namer, source->inlined);
	for (u32 i = 0; i < intake->sums.len; i++) {
		const struct stack_sum *sum = intake_sum(intake, i);

		flames_add_stack(&flames, sum, intake_values(intake, sum)[1],
				 (struct flames_slot){ steps_place_of(source->steps, intake, sum),
						       sum->key.event });
	}
	for (u32 i = 0; i < intake_own_sums(intake)->len; i++) {
		const struct stack_sum *sum = table_at(intake_own_sums(intake), i);

		flames_add_function(
			&flames, sum,
			(struct flames_slot){ steps_place_of(source->steps, intake, sum),
					      sum->key.event });
	}
	flames_finish(&flames);
	print_flames(&flames, out);
	flames_free(&flames);

	vec_for_each(sum, &intake->summary.events)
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
	header_print_json(&intake->summary, out);
	fprintf(out, "\"windows\": %llu},\n\"firstEvent\": %u", intake->summary.windows,
		source->event);
}

struct comparison_source {
	const struct comparison *comparison;
	double percent_limit;
};

static bool is_cut_off(const struct flames *flames, u32 id)
{
	u32 site;

	while (flames_node(flames, id)->parent != FLAMES_ROOT)
		id = flames_node(flames, id)->parent;
	site = flames_node(flames, id)->site;
	return !strcmp(dict_string(flames->sites.dict, sites_at(&flames->sites, site)->symbol),
		       OTHER_NAME);
}

/* For each node, with all that it calls: its points, or 0 if they are within the noise. */
static json_t *judge_nodes(const struct comparison *comparison, const struct flames *flames,
			   u32 event)
{
	struct compared_line *lines = mem_zalloc(flames->kept.len, sizeof(*lines));
	struct compared_event by_stack = comparison->events.at[event];
	json_t *points = json_array();

	for (int side = 0; side < SIDES; side++) {
		by_stack.grains[side] = by_stack.sums[side]->thinning.stacks.grain;
		by_stack.unplaced[side] = by_stack.sums[side]->thinning.cut_count;
	}
	vec_for_each(cell, &flames->node_cells) {
		if (cell->slot.event != event)
			continue;
		lines[cell->id].sampled[cell->slot.step] = cell->sampled;
		by_stack.grains[cell->slot.step] =
			MAX(by_stack.grains[cell->slot.step], flame_cell_grain(cell));
	}
	for (size_t i = flames->kept.len; --i;) {
		u32 parent = flames_node(flames, flames->kept.at[i])->parent;
		struct sampled *sums = lines[flames_node(flames, parent)->number].sampled;

		for (int side = 0; side < SIDES; side++) {
			sums[side].count += lines[i].sampled[side].count;
			sums[side].squares += lines[i].sampled[side].squares;
		}
	}
	for (size_t i = 0; i < flames->kept.len; i++) {
		const struct change *change = &lines[i].changes[comparison->deciding];

		comparison_judge(comparison, &by_stack, &lines[i], flames->kept.len);
		json_array_append_new(
			points, change->significant && !is_cut_off(flames, flames->kept.at[i]) ?
					number(lines[i].points) :
					json_integer(0));
	}
	free(lines);
	return points;
}

static void add_side(struct flames *flames, const struct comparison *comparison, u32 event,
		     enum side side)
{
	const struct intake *intake = &comparison->intakes[side];

	for (u32 i = 0; i < intake->sums.len; i++)
		if (intake_sum(intake, i)->key.event == comparison->events.at[event].indexes[side])
			flames_add_stack(flames, intake_sum(intake, i), ID_NONE,
					 (struct flames_slot){ side, event });
}

static void print_comparison(const void *context, FILE *out)
{
	const struct comparison_source *source = context;
	const struct comparison *comparison = source->comparison;
	const struct intake_config *config = &comparison->intakes->config;
	json_t *events = json_array(), *points = json_array();
	struct flames flames;

	/* What is inlined differs from build to build. */
	flames_init(&flames, config->dict, config->namer, false);
	for (u32 event = 0; event < comparison->events.len; event++)
		for (int side = 0; side < SIDES; side++)
			add_side(&flames, comparison, event, side);
	flames_finish(&flames);
	print_flames(&flames, out);
	for (u32 event = 0; event < comparison->events.len; event++) {
		json_array_append_new(events, describe_event(*comparison->events.at[event].sums));
		json_array_append_new(points, judge_nodes(comparison, &flames, event));
	}
	flames_free(&flames);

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
