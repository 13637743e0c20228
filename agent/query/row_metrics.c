// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "event/event.h"
#include "event/topology.h"
#include "query/row_metrics.h"

/* A name in a metric, and the sums that it stands for. */
struct term {
	char *name;
	u32_vec sums;
};

/* The recording's events, or those of one PMU or of the CPUs that have one, in one mode. */
struct view {
	struct row_metrics *owner;
	const struct window_event *place; /* NULL for all */
	const char *part; /* as in struct machine_part, or NULL */
	struct metric_set *set;
	VEC(struct term) terms;
};

struct row_metrics {
	const struct histogram *hist; /* NULL for totals */
	const struct summary *summary;
	const struct stack_sums_config *config;
	const struct catalog *catalog;
	const char *mode;
	VEC(struct window_event) places; /* an event of each kind of core */
	name_vec parts;
	json_t *entries;
	VEC(struct view) views; /* of all, then of each place, then of each part */
	struct metric_menu menu;
	/* Of the value that is being worked out. */
	struct view *view;
	const struct line *line;
	const struct summary *part;
	bool uncertain;
};

static const char *text_of(const struct row_metrics *metrics, u32 id)
{
	return dict_string(metrics->config->dict, id);
}

static bool same_place(const struct window_event *a, const struct window_event *b)
{
	return a->pmu == b->pmu && a->core == b->core;
}

static bool is_software(const struct row_metrics *metrics, const struct window_event *event)
{
	return !strcmp(text_of(metrics, event->pmu), "software");
}

static bool is_named(const struct view *view, const struct window_event *event, const char *name)
{
	const struct row_metrics *metrics = view->owner;
	char *moded = mem_printf("%s%s", name, strchr(name, ':') ? "" : metrics->mode);
	event_vec described = {};
	bool named;

	event_describe(metrics->catalog, moded, text_of(metrics, event->pmu),
		       text_of(metrics, event->core), &described);
	if (view->part)
		text_append(&described.at->meaning, ":%s", view->part);
	named = (!view->part && !strcasecmp(moded, text_of(metrics, event->name))) ||
		!strcmp(described.at->meaning, text_of(metrics, event->meaning));
	event_vec_free(&described);
	free(moded);
	return named;
}

/* A ratio of one kind of core's count to that of all would be wrong, so every kind must have it. */
static void find_sums(const struct view *view, struct term *term)
{
	const struct row_metrics *metrics = view->owner;
	const struct summary *summary = metrics->summary;
	size_t places = 0;
	bool whole = false;

	vec_for_each(sum, &summary->events) {
		size_t named = 0;

		if (sum->is_wait)
			continue;
		if (term->sums.len &&
		    sum->event.meaning != summary->events.at[*term->sums.at].event.meaning)
			continue;
		vec_for_each(member, &sum->members)
			named += (!view->place || same_place(member, view->place)) &&
				 is_named(view, member, term->name);
		if (!named)
			continue;
		vec_push(&term->sums, sum - summary->events.at);
		places += sum->members.len;
		whole |= view->place || view->part || is_software(metrics, &sum->event);
	}
	if (!whole && places < metrics->places.len)
		term->sums.len = 0;
}

static const struct term *find_term(struct view *view, const char *name)
{
	vec_for_each(term, &view->terms)
		if (!strcmp(term->name, name))
			return term;
	vec_push(&view->terms, (struct term){ .name = mem_strdup(name) });
	find_sums(view, vec_last(&view->terms));
	return vec_last(&view->terms);
}

/* NaN unless every recording agrees. */
static double recorded_literal(const struct row_metrics *metrics, const char *name)
{
	char *key = mem_printf("literal:%s", name);
	name_vec values = {};
	double value;

	summary_facts(metrics->summary, key, &values);
	value = values.len == 1 ? strtod(*values.at, NULL) : NAN;
	vec_free(&values);
	free(key);
	return value;
}

static double constant(void *context, const struct expr_node *leaf)
{
	struct view *view = context;

	if (leaf->op == EXPR_CPUID)
		return topology_has_cpuid(recorded_literal(view->owner, "cpuid"), leaf->name);
	if (leaf->op != EXPR_LITERAL)
		return !strcasecmp(leaf->name, "duration_time") ||
		       find_term(view, leaf->name)->sums.len;
	if (!strcmp(leaf->name, "core_wide"))
		return recorded_literal(view->owner, "smt_on") == 0;
	if (!strcmp(leaf->name, "has_pmem") || !strcmp(leaf->name, "system_tsc_freq"))
		return 0;
	return recorded_literal(view->owner, leaf->name);
}

static bool fits(void *context, const json_t *entry, struct error *why_not)
{
	if (entry_is_system(entry))
		error_describe(why_not, -ENODEV, "it needs the PMU %s, which only stat can count",
			       entry_text(entry, "Unit"));
	return !entry_is_system(entry);
}

static void add_place(struct row_metrics *metrics, const struct window_event *event)
{
	vec_for_each(place, &metrics->places)
		if (same_place(place, event))
			return;
	vec_push(&metrics->places, *event);
}

static void add_part(struct row_metrics *metrics, const struct window_event *event)
{
	const char *part = event_meaning_part(text_of(metrics, event->meaning));

	if (!part)
		return;
	vec_for_each(known, &metrics->parts)
		if (!strcmp(*known, part))
			return;
	vec_push(&metrics->parts, part);
}

/* A recording of cycles:u and instructions:u has the IPC of user code. */
static const char *mode_of(const char *meaning)
{
	const char *part = event_meaning_part(meaning);
	size_t len = part ? (size_t)(part - 1 - meaning) : strlen(meaning);

	if (len < 2 || meaning[len - 2] != ':')
		return "";
	return meaning[len - 1] == 'u' ? ":u" : meaning[len - 1] == 'k' ? ":k" : "";
}

/* Imported samples name no core, but their events' names may tell it. */
static void add_entries(struct row_metrics *metrics, const struct window_event *event)
{
	const struct catalog *catalog = metrics->catalog;
	struct core *core = catalog_core(catalog, text_of(metrics, event->core));
	const char *name = text_of(metrics, event->name);

	if (!event->core && strchr(name, '_'))
		core = catalog_core_of(catalog, name);
	if (core)
		json_array_extend(metrics->entries, (json_t *)catalog_entries(catalog, core));
}

static void survey(struct row_metrics *metrics)
{
	json_t *system = catalog_system_entries(metrics->catalog);
	const struct window_event *first = NULL;

	metrics->entries = mem_check(json_array());
	vec_for_each(sum, &metrics->summary->events) {
		vec_for_each(member, &sum->members) {
			size_t known = metrics->places.len;

			if (sum->is_wait)
				continue;
			first = first ?: member;
			if (is_software(metrics, member))
				continue;
			add_place(metrics, member);
			add_part(metrics, member);
			if (metrics->places.len > known || !member->core)
				add_entries(metrics, member);
		}
	}
	json_array_extend(metrics->entries, (json_t *)catalog_entries(metrics->catalog, NULL));
	json_array_extend(metrics->entries, system);
	json_decref(system);
	metrics->mode = first ? mode_of(text_of(metrics, first->meaning)) : "";
}

static void open_views(struct row_metrics *metrics)
{
	bool split = metrics->summary->per_pmu && metrics->places.len > 1;

	vec_push(&metrics->views, (struct view){ .owner = metrics });
	for (size_t i = 0; split && i < metrics->places.len; i++)
		vec_push(&metrics->views,
			 (struct view){ .owner = metrics, .place = &metrics->places.at[i] });
	vec_for_each(part, &metrics->parts)
		vec_push(&metrics->views, (struct view){ .owner = metrics, .part = *part });
	vec_for_each(view, &metrics->views) {
		view->set = metric_set_new(
			&(struct metric_host){ metrics->entries, fits, constant, view });
		if (view->part)
			vec_push(&metrics->menu.parts,
				 (struct metric_part){ view->set, view->part });
		else if (view->place)
			vec_push(&metrics->menu.parts,
				 (struct metric_part){ view->set,
						       text_of(metrics, view->place->pmu) });
	}
	metrics->menu.whole = metrics->views.at->set;
	metrics->menu.parts_first = split;
}

/* Takes @usual, as far as it can be had, if there are no @lists. Frees @metrics on failure. */
static struct row_metrics *choose(struct row_metrics *metrics, const name_vec *lists,
				  const char *usual, struct error *err)
{
	int ret = 0;

	if (!lists->len && metrics->summary->events.len < 2)
		return metrics;
	survey(metrics);
	open_views(metrics);
	if (!lists->len && metric_choose(&metrics->menu, usual, NULL, err) && err->code != -ENODEV)
		ret = err->code;
	vec_for_each(list, lists)
		ret = ret ?: metric_choose(&metrics->menu, *list, metrics->config->warnings, err);
	if (!ret)
		return metrics;
	if (ret == -ENODEV)
		error_advise(err, "Record its events with 'fieldprof record -M'.%s",
			     metrics->places.len > 1 && !metrics->summary->per_pmu ?
				     " If only one kind of core has them, add --per-pmu." :
				     "");
	row_metrics_free(metrics);
	return NULL;
}

struct row_metrics *row_metrics_new(const struct histogram *hist, const struct catalog *catalog,
				    const name_vec *lists, struct error *err)
{
	struct row_metrics *metrics = mem_new(struct row_metrics);

	*metrics = (struct row_metrics){
		.hist = hist, .summary = hist->summary, .config = hist->config, .catalog = catalog
	};
	return choose(metrics, lists, "IPC", err);
}

struct row_metrics *row_metrics_for_totals(const struct summary *summary,
					   const struct stack_sums_config *config,
					   const struct catalog *catalog, const name_vec *lists,
					   struct error *err)
{
	struct row_metrics *metrics = mem_new(struct row_metrics);

	*metrics = (struct row_metrics){ .summary = summary, .config = config, .catalog = catalog };
	return choose(metrics, lists, "Default", err);
}

void row_metrics_free(struct row_metrics *metrics)
{
	if (!metrics)
		return;
	metric_menu_free(&metrics->menu);
	vec_for_each(view, &metrics->views) {
		metric_set_free(view->set);
		vec_for_each(term, &view->terms) {
			free(term->name);
			vec_free(&term->sums);
		}
		vec_free(&view->terms);
	}
	vec_free(&metrics->views);
	vec_free(&metrics->places);
	vec_free(&metrics->parts);
	json_decref(metrics->entries);
	free(metrics);
}

const struct metric_menu *row_metrics_menu(const struct row_metrics *metrics)
{
	return &metrics->menu;
}

static double read_event(void *context, const char *name)
{
	struct row_metrics *metrics = context;
	const struct histogram *hist = metrics->hist;
	double value = NAN, samples = 0;
	bool sampled = false;

	if (!strcasecmp(name, "duration_time"))
		return u128_is_zero(hist->summary->duration_ns) ?
			       NAN :
			       u128_to_double(hist->summary->duration_ns) / 1e9;
	vec_for_each(index, &find_term(metrics->view, name)->sums) {
		const struct event_sum *sum = &hist->summary->events.at[*index];
		const struct cell *cell = &metrics->line->cells[*index];

		if (!histogram_was_counted(hist, metrics->line, *index))
			continue;
		value = (isnan(value) ? 0 : value) +
			u128_to_double(histogram_weight(hist, metrics->line, *index)) *
				event_extrapolation(sum);
		samples += u128_to_double(hist->options.children ? cell->children_samples :
								   cell->samples);
		sampled |= sum->max_period != 1;
	}
	metrics->uncertain |= sampled && samples < ROW_METRIC_MIN_SAMPLES;
	return value;
}

struct row_value row_metrics_value(struct row_metrics *metrics, const struct metric_choice *choice,
				   const struct line *line)
{
	struct row_value result;

	metrics->view = &metrics->views.at[choice->part + 1];
	metrics->line = line;
	metrics->uncertain = false;
	result.value = metric_evaluate(choice->metric, read_event, metrics, &result.alarming);
	result.uncertain = metrics->uncertain && !isnan(result.value);
	return result;
}

static json_t *make_leaf(void *view, const char *name)
{
	json_t *leaf;

	if (!strcasecmp(name, "duration_time"))
		return json_pack("[s]", "seconds");
	leaf = json_pack("[s]", "events");
	vec_for_each(index, &find_term(view, name)->sums)
		json_array_append_new(leaf, json_integer(*index));
	return leaf;
}

json_t *row_metrics_program(struct row_metrics *metrics, const struct metric_choice *choice)
{
	return metric_program(choice->metric, make_leaf, &metrics->views.at[choice->part + 1]);
}

/* A reset's mark has only the sampled event, and its time is seldom like the rest. */
static double whole_count(const struct summary *part, const struct event_sum *sum)
{
	if (u128_to_double(sum->duration_ns) * 100 <
	    u128_to_double(part->duration_ns) * WHOLE_TIME_PERCENT)
		return NAN;
	return u128_to_double(sum->counted) * 100 / event_running_percent(sum);
}

static double read_total(void *context, const char *name)
{
	struct row_metrics *metrics = context;
	const u32_vec *sums = &find_term(metrics->view, name)->sums;

	if (!strcasecmp(name, "duration_time"))
		return u128_to_double(metrics->part->duration_ns) / 1e9;
	vec_for_each(sum, &metrics->part->events)
		if (sums->len &&
		    sum->event.meaning == metrics->summary->events.at[*sums->at].event.meaning &&
		    event_running_percent(sum) > 0)
			return whole_count(metrics->part, sum);
	return NAN;
}

double row_metrics_total(struct row_metrics *metrics, const struct metric_choice *choice,
			 const struct summary *part)
{
	bool alarming;

	metrics->view = &metrics->views.at[choice->part + 1];
	metrics->part = part;
	return metric_evaluate(choice->metric, read_total, metrics, &alarming);
}
