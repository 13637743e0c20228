// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/name_guess.h"
#include "base/text.h"
#include "base/units.h"
#include "metric/slot.h"

static const char *member(const json_t *entry, const char *name)
{
	return json_string_value(json_object_get(entry, name));
}

static struct slot *find_slot(const struct metric_set *set, const char *name)
{
	char *lower = text_lower(mem_strdup(name));
	u32 number = strtab_find(&set->names, lower);

	free(lower);
	return number == ID_TABLE_ABSENT ? NULL : &set->slots.at[number];
}

static struct slot *add_slot(struct metric_set *set, const char *name)
{
	char *lower = text_lower(mem_strdup(name));
	u32 number = strtab_add(&set->names, lower);

	free(lower);
	if (number == set->slots.len)
		vec_push(&set->slots, (struct slot){ .metric.name = name, .set = set });
	return &set->slots.at[number];
}

struct metric_set *metric_set_new(const struct metric_host *host)
{
	struct metric_set *set = mem_new(struct metric_set);
	const json_t *entry;
	size_t i;

	set->host = *host;
	strtab_init(&set->names);
	json_array_foreach(host->entries, i, entry) {
		struct slot *slot;

		if (!member(entry, "MetricName"))
			continue;
		slot = add_slot(set, member(entry, "MetricName"));
		vec_push(&slot->definitions, i);
	}
	return set;
}

void metric_set_free(struct metric_set *set)
{
	vec_for_each(slot, &set->slots) {
		vec_free(&slot->metric.events);
		vec_free(&slot->definitions);
		expr_free(&slot->expr);
		expr_free(&slot->threshold);
		free(slot->failure);
	}
	vec_free(&set->slots);
	strtab_free(&set->names);
	free(set);
}

void metric_set_names(const struct metric_set *set, name_vec *names)
{
	vec_for_each(slot, &set->slots)
		vec_push(names, slot->metric.name);
}

static bool is_in_group(const json_t *entry, struct guess *guess)
{
	string_vec groups = {};
	bool found = false;

	text_split(member(entry, "MetricGroup") ?: "", ";", &groups);
	vec_for_each(group, &groups) {
		found |= !strcasecmp(*group, guess->wanted);
		guess_offer(guess, *group);
	}
	string_vec_free(&groups);
	return found;
}

/* Members come in the order of their last definitions, which are the most general. */
int metric_set_expand(const struct metric_set *set, const char *word, name_vec *names,
		      bool *is_group, struct error *err)
{
	const struct slot *slot = find_slot(set, word);
	struct guess guess = { .wanted = word };
	size_t before = names->len, i;
	const json_t *entry;

	*is_group = !slot;
	if (slot) {
		vec_push(names, slot->metric.name);
		return 0;
	}
	json_array_foreach(set->host.entries, i, entry) {
		bool belongs = false;

		slot = find_slot(set, member(entry, "MetricName") ?: "");
		if (!slot || i != *vec_last(&slot->definitions))
			continue;
		vec_for_each(index, &slot->definitions)
			belongs |= is_in_group(json_array_get(set->host.entries, *index), &guess);
		if (belongs)
			vec_push(names, slot->metric.name);
		guess_offer(&guess, slot->metric.name);
	}
	if (names->len > before)
		return 0;
	error_describe(err, -ENOENT, "unknown metric or group '%s'", word);
	return *guess.best ?
		       error_advise(err, "Did you mean %s?", guess.best) :
		       error_advise(err, "'fieldprof list metrics' shows those of this core.");
}

const json_t *metric_definition(const struct metric_set *set, const char *name)
{
	const struct slot *slot = find_slot(set, name);

	for (size_t i = 0; slot && i < slot->definitions.len; i++) {
		const json_t *entry = json_array_get(set->host.entries, slot->definitions.at[i]);

		if (set->host.fits(set->host.context, entry, NULL))
			return entry;
	}
	return NULL;
}

static int blame(const json_t *entry, const char *field, struct error *err)
{
	if (!*err->next_step)
		error_advise(err, "Correct the metric's definition; 'fieldprof list --check FILE' "
				  "tests it.");
	return error_prefix(err, "%s: metric %s: %s", member(entry, "File") ?: "built in",
			    member(entry, "MetricName"), field);
}

static int parse_field(struct expr *expr, const json_t *entry, const char *field, struct error *err)
{
	if (member(entry, field))
		return expr_parse(expr, member(entry, field), err) ? blame(entry, field, err) : 0;
	error_describe(err, -EINVAL, "missing");
	return blame(entry, field, err);
}

static int parse_scale_field(struct metric *metric, const json_t *entry, struct error *err)
{
	if (parse_scale(member(entry, "ScaleUnit") ?: "1", &metric->scale, &metric->unit))
		return 0;
	error_describe(err, -EINVAL, "column 1: expected a number and a unit, such as 100%%");
	return blame(entry, "ScaleUnit", err);
}

int metric_check_field(const json_t *entry, const char *field, struct error *err)
{
	struct expr expr = {};
	struct metric metric;
	int ret = 0;

	if (!strcmp(field, "ScaleUnit"))
		ret = parse_scale_field(&metric, entry, err);
	else if (member(entry, field) || !strcmp(field, "MetricExpr"))
		ret = parse_field(&expr, entry, field, err);
	expr_free(&expr);
	return ret;
}

static double constant_or_unknown(void *context, const struct expr_node *leaf)
{
	const struct metric_host *host = context;

	return leaf->op == EXPR_NAME ? NAN : host->constant(host->context, leaf);
}

static void need_event(struct metric *metric, const char *name)
{
	vec_for_each(old, &metric->events)
		if (!strcasecmp(*old, name))
			return;
	vec_push(&metric->events, name);
}

static int bind_slot(struct slot *slot, struct error *err);

static int bind_reference(struct slot *slot, struct slot *used, struct error *err)
{
	struct metric_set *set = slot->set;
	int ret;

	if (used->state == BINDING)
		return error_set(err, -ELOOP, "%s is defined in terms of itself",
				 used->metric.name);
	set->too_deep = set->depth >= METRIC_MAX_NESTING;
	ret = set->too_deep ? 0 : bind_slot(used, err);
	if (ret)
		return ret;
	if (set->too_deep || (used != slot && used->depth + 1 >= METRIC_MAX_NESTING))
		return error_set(err, -ELOOP, "metrics are nested more than %d deep",
				 METRIC_MAX_NESTING);
	slot->depth = MAX(slot->depth, used->depth + 1);
	for (size_t i = 0; used != slot && i < used->nr_own_events; i++)
		need_event(&slot->metric, used->metric.events.at[i]);
	return 0;
}

static bool has_event(const struct metric_host *host, const struct expr_node *leaf)
{
	struct expr_node question = { .op = EXPR_HAS_EVENT, .name = leaf->name };

	return host->constant(host->context, &question) != 0;
}

/*
 * A metric hides an event of its name, as in perf. But it may be made from that event, and the
 * built-in metrics must not change because a user has called one "branches".
 */
static bool prefers_event(const struct slot *slot, const struct slot *used)
{
	return (used == slot && slot->state == BINDING) || !member(slot->metric.entry, "File");
}

static int bind_name(struct slot *slot, struct expr_node *leaf, const char *field,
		     struct error *err)
{
	struct metric_set *set = slot->set;
	struct slot *used = find_slot(set, leaf->name);

	if ((!used || prefers_event(slot, used)) && has_event(&set->host, leaf)) {
		need_event(&slot->metric, leaf->name);
		return 0;
	}
	if (!used)
		return error_set(err, -ENODEV, "it needs the event %s", leaf->name);
	leaf->binding = used;
	if (!bind_reference(slot, used, err))
		return 0;
	if (set->too_deep ? set->depth > 1 : used->state == FAILED)
		return err->code;
	error_prefix(err, "column %u", leaf->column);
	return blame(slot->metric.entry, field, err);
}

static int bind_field(struct slot *slot, struct expr *expr, const char *field, struct error *err)
{
	int ret = parse_field(expr, slot->metric.entry, field, err);

	if (ret)
		return ret;
	expr_evaluate(expr, constant_or_unknown, &slot->set->host);
	expr_prune(expr);
	vec_for_each(node, &expr->nodes)
		if (!ret && node->needed && node->op == EXPR_NAME)
			ret = bind_name(slot, node, field, err);
	return ret;
}

static int bind_definition(struct slot *slot, const json_t *entry, struct error *err)
{
	struct metric *metric = &slot->metric;

	metric->entry = entry;
	metric->events.len = 0;
	metric->ungrouped = !strcasecmp(member(entry, "MetricConstraint") ?: "", "NO_GROUP_EVENTS");
	slot->depth = 0;
	expr_free(&slot->expr);
	return parse_scale_field(metric, entry, err) ?:
		       bind_field(slot, &slot->expr, "MetricExpr", err);
}

/* If none will do, the reason is that of the first that fits, or else that none fits. */
static int bind_any_definition(struct slot *slot, struct error *err)
{
	const struct metric_host *host = &slot->set->host;
	bool some_fit = false;

	vec_for_each(index, &slot->definitions) {
		const json_t *entry = json_array_get(host->entries, *index);
		struct error cause;
		int ret;

		if (!host->fits(host->context, entry, NULL))
			continue;
		ret = bind_definition(slot, entry, &cause);
		if (ret && (!some_fit || ret != -ENODEV))
			*err = cause;
		if (ret != -ENODEV)
			return ret;
		some_fit = true;
	}
	if (!some_fit)
		host->fits(host->context, json_array_get(host->entries, *slot->definitions.at),
			   err);
	return -ENODEV;
}

/* Each name is bound once, however many metrics use it. */
static int bind_slot(struct slot *slot, struct error *err)
{
	struct metric_set *set = slot->set;
	int ret;

	if (slot->state == FAILED)
		*err = *slot->failure;
	if (slot->state != UNTRIED)
		return slot->state == FAILED ? err->code : 0;

	slot->state = BINDING;
	set->depth++;
	ret = bind_any_definition(slot, err);
	set->depth--;
	slot->nr_own_events = slot->metric.events.len;
	if (!ret || set->too_deep) {
		slot->state = ret ? UNTRIED : BOUND;
		return ret;
	}
	slot->state = FAILED;
	slot->failure = mem_new(struct error);
	*slot->failure = *err;
	return ret;
}

/* A metric is still of use without a threshold that needs other events. */
static int bind_threshold(struct slot *slot, struct error *err)
{
	int depth = slot->depth, ret;

	if (slot->threshold_tried || !member(slot->metric.entry, "MetricThreshold"))
		return 0;
	ret = bind_field(slot, &slot->threshold, "MetricThreshold", err);
	slot->depth = depth;
	slot->threshold_tried = !ret || ret == -ENODEV;
	if (ret) {
		slot->metric.events.len = slot->nr_own_events;
		expr_free(&slot->threshold);
	}
	return ret == -ENODEV ? 0 : ret;
}

struct metric *metric_bind(struct metric_set *set, const char *name, struct error *err)
{
	struct slot *slot = find_slot(set, name);

	if (!slot) {
		error_describe(err, -ENODEV, "it is not defined for this kind of core");
		return NULL;
	}
	set->too_deep = false;
	return bind_slot(slot, err) || bind_threshold(slot, err) ? NULL : &slot->metric;
}

static double slot_value(struct slot *slot);

static double leaf_value(void *context, const struct expr_node *leaf)
{
	struct metric_set *set = context;

	if (leaf->op != EXPR_NAME)
		return leaf->value;
	return leaf->binding ? slot_value(leaf->binding) : set->read(set->read_context, leaf->name);
}

static double slot_value(struct slot *slot)
{
	if (slot->round != slot->set->round)
		slot->value = expr_evaluate(&slot->expr, leaf_value, slot->set);
	slot->round = slot->set->round;
	return slot->value;
}

double metric_evaluate(struct metric *metric, metric_reader *read, void *context, bool *alarming)
{
	struct slot *slot = container_of(metric, struct slot, metric);
	struct metric_set *set = slot->set;
	double verdict, value;

	set->round++;
	set->read = read;
	set->read_context = context;
	verdict = slot->threshold.nodes.len ? expr_evaluate(&slot->threshold, leaf_value, set) : 0;
	*alarming = !isnan(verdict) && verdict != 0;
	value = slot_value(slot) * metric->scale;
	return isfinite(value) ? value : NAN;
}
