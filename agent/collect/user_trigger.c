// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "collect/board_poller.h"
#include "collect/user_trigger.h"
#include "collect/window_metrics.h"
#include "profile/waits.h"

enum leaf_kind {
	LEAF_CONSTANT,
	LEAF_COUNTER,
	LEAF_STATISTIC,
	LEAF_SHARE,
	LEAF_DELAY,
	LEAF_EVENT,
	LEAF_METRIC,
};

/* The names and units are those of a timeline's columns. */
static const struct statistic {
	char name[13];
	char alias[13];
	u8 kind;
	u8 unit;
	const char *counter;
	const char *divisor; /* may be NULL */
	double units; /* of the counter, for one of the statistic */
} statistics[] = {
	{ "load", "cpu", LEAF_STATISTIC, 0, "board:cpu_busy_ns", "board:cpu_total_ns", 0.01 },
	{ "iowait", "", LEAF_STATISTIC, 0, "board:cpu_iowait_ns", "board:cpu_total_ns", 0.01 },
	{ "cpu_stall", "stall_cpu", LEAF_STATISTIC, 0, "board:stall_cpu_ns", NULL, 1e7 },
	{ "memory_stall", "stall_memory", LEAF_STATISTIC, 0, "board:stall_memory_ns", NULL, 1e7 },
	{ "io_stall", "stall_io", LEAF_STATISTIC, 0, "board:stall_io_ns", NULL, 1e7 },
	{ "temperature", "temp", LEAF_STATISTIC, 0, "board:millikelvin_sum", NULL, 1e3 },
	{ "free", "free_memory", LEAF_STATISTIC, EXPR_MIB, "board:free_kib_sum", NULL, 1024 },
	{ "clock", "", LEAF_STATISTIC, 0, "board:khz_sum", "board:khz_n", 1e3 },
	{ "packets_in", "", LEAF_STATISTIC, 0, "board:packets_in", NULL, 1 },
	{ "packets_out", "", LEAF_STATISTIC, 0, "board:packets_out", NULL, 1 },
	{ "share", "process", LEAF_SHARE, 0, NULL, NULL, 0 },
	{ "delay", "", LEAF_DELAY, EXPR_SECONDS, NULL, NULL, 0 },
};

/* The binding of a node that has no arguments. */
struct leaf {
	enum leaf_kind kind;
	const struct statistic *statistic;
	char *name; /* a counter's, or an event's meaning */
	double constant;
	char worst[PROCESS_NAME_BYTES]; /* the thread with the longest delay */
	bool told; /* that it has no value */
};

struct binder {
	struct trigger_plan *plan;
	const struct settings *settings;
	struct metric_plan *metrics;
	event_vec *counted;
	struct warnings *notes;
	struct error *err;
};

static bool bind_counter(struct leaf *leaf, const char *name, const struct settings *settings)
{
	size_t len = strlen(name);

	leaf->kind = LEAF_COUNTER;
	vec_for_each(counter, &settings->counters) {
		if (strncasecmp(*counter, name, len) != 0 || strcspn(*counter, "=") != len)
			continue;
		/* Two may differ in case alone. */
		if (!leaf->name || !strncmp(*counter, name, len)) {
			free(leaf->name);
			leaf->name = mem_strndup(*counter, len);
		}
	}
	if (leaf->name)
		return true;
	leaf->name = text_lower(mem_strdup(name));
	return board_counter_exists(leaf->name);
}

static bool bind_statistic(struct leaf *leaf, const char *name)
{
	array_for_each(statistic, statistics) {
		if (strcasecmp(name, statistic->name) != 0 &&
		    strcasecmp(name, statistic->alias) != 0)
			continue;
		leaf->kind = statistic->kind;
		leaf->statistic = statistic;
	}
	return leaf->statistic;
}

/* Fails with -ENOENT if there is no such metric. A group is none. */
static int bind_metric(struct binder *binder, struct leaf *leaf, const char *name)
{
	name_vec names = {};
	bool is_group;
	int ret = metric_set_expand(binder->metrics->menu.whole, name, &names, &is_group,
				    binder->err);

	vec_free(&names);
	if (ret || is_group)
		return -ENOENT;
	leaf->kind = LEAF_METRIC;
	binder->plan->metrics = binder->metrics;
	return metric_plan_add(binder->metrics, name, binder->notes, binder->err);
}

static int bind_event(struct binder *binder, struct leaf *leaf, const char *name)
{
	size_t before = binder->counted->len;
	event_vec events = {};
	int ret;

	if (metric_scope_events(binder->metrics->scopes.at, name, binder->counted)) {
		leaf->kind = LEAF_EVENT;
		free(leaf->name);
		leaf->name = mem_strdup(binder->counted->at[before].meaning);
		return 0;
	}
	ret = event_parse(binder->metrics->machine, name, &events, NULL, binder->err);
	event_vec_free(&events);
	if (ret && ret != -ENODEV)
		return -ENOENT;
	return error_set(binder->err, -ENODEV, "this board cannot count %s", name);
}

static int refuse_name(const struct expr_node *node, struct error *err)
{
	char *known = NULL;

	array_for_each(statistic, statistics)
		text_append(&known, "%s, ", statistic->name);
	error_describe(err, -EINVAL, "unknown name '%s'", node->name);
	error_advise(err, "Use %sa counter, or an event or metric from 'fieldprof list'.", known);
	free(known);
	return -EINVAL;
}

/* What the board lacks is no error, as one file may serve many kinds of board. */
static int bind_counted(struct binder *binder, struct leaf *leaf, const struct expr_node *node)
{
	int ret = bind_metric(binder, leaf, node->name);

	if (ret == -ENOENT)
		ret = bind_event(binder, leaf, node->name);
	if (ret != -ENODEV)
		return ret == -ENOENT ? refuse_name(node, binder->err) : ret;
	warn(binder->notes, "a trigger lacks a value: %s", binder->err->cause);
	leaf->kind = LEAF_CONSTANT;
	leaf->constant = NAN;
	leaf->told = true;
	return 0;
}

static int bind_leaf(struct binder *binder, struct expr_node *node)
{
	struct leaf *leaf = node->binding = mem_new(struct leaf);
	struct error *err = binder->err;

	if (node->op != EXPR_NAME)
		leaf->constant = metric_scope_constant(binder->metrics->scopes.at, node);
	else if (!strcasecmp(node->name, "duration_time"))
		leaf->constant = 1; /* for all counts are by the second */
	else if (!bind_counter(leaf, node->name, binder->settings) &&
		 !bind_statistic(leaf, node->name) && bind_counted(binder, leaf, node))
		return err->code;

	if (leaf->kind == LEAF_DELAY && !binder->settings->off_cpu)
		return error_set(err, -EINVAL, "delay needs off-cpu = yes");
	if (leaf->kind != LEAF_DELAY && (leaf->kind == LEAF_SHARE) != !!node->subject)
		return error_set(err, -EINVAL, "%s takes %s process's name in brackets", node->name,
				 node->subject ? "no" : "a");
	return 0;
}

static enum expr_unit unit_of(const struct expr_node *node)
{
	const struct leaf *leaf = node->binding;

	return leaf && leaf->statistic ? leaf->statistic->unit : node->unit;
}

/* Else "cycles > 500M" would compare with 500, and "free < 10%" with 10 MiB. */
static int check_unit(const struct expr *expr, const struct expr_node *number, struct error *err)
{
	bool fits = number->unit == EXPR_PERCENT;

	vec_for_each(node, &expr->nodes) {
		const struct expr_node *left = &expr->nodes.at[node->arguments[0]];
		const struct expr_node *right = &expr->nodes.at[node->arguments[1]];

		fits |= node->binding && unit_of(node) == number->unit;
		if (number->unit == EXPR_PERCENT && node->op >= EXPR_LESS &&
		    node->op <= EXPR_SUBTRACT && (left == number || right == number) &&
		    unit_of(left == number ? right : left) == EXPR_MIB)
			return error_set(err, -EINVAL, "compare free with a size, such as 20M");
	}
	return fits ? 0 :
		      error_set(err, -EINVAL, "%s; write a plain number",
				number->unit == EXPR_MIB ? "a size goes only with free" :
							   "a time goes only with delay");
}

static int bind_nodes(struct binder *binder, struct expr *expr)
{
	vec_for_each(node, &expr->nodes)
		if (node->name && bind_leaf(binder, node))
			return error_prefix(binder->err, "column %u", node->column);
	vec_for_each(node, &expr->nodes)
		if (node->unit && check_unit(expr, node, binder->err))
			return error_prefix(binder->err, "column %u", node->column);
	return 0;
}

static int add_trigger(struct binder *binder, const char *text)
{
	struct error *err = binder->err;
	struct user_trigger *trigger;
	const char *rest;

	if (binder->plan->list.len == MAX_USER_TRIGGERS)
		return error_set(err, -E2BIG, "there may be %d at most", MAX_USER_TRIGGERS);
	vec_push(&binder->plan->list, (struct user_trigger){ .text = text });
	trigger = vec_last(&binder->plan->list);
	if (expr_parse_condition(&trigger->expr, text, &rest, err))
		return err->code;
	if (*rest) {
		rest += strlen("for");
		rest += strspn(rest, " \t");
		if (!parse_duration(rest, &trigger->for_ns)) {
			error_describe(err, -EINVAL, "expected a time after 'for', not '%s'", rest);
			return error_advise(err, "%s", duration_advice(rest));
		}
	}
	return bind_nodes(binder, &trigger->expr);
}

int trigger_plan_load(struct trigger_plan *plan, const struct settings *settings,
		      struct metric_plan *metrics, event_vec *counted, struct warnings *notes,
		      struct error *err)
{
	struct binder binder = { plan, settings, metrics, counted, notes, err };

	vec_for_each(entry, &settings->entries) {
		if (strcmp(entry->key, "trigger") != 0)
			continue;
		if (!strcasecmp(entry->value, "none"))
			plan->omits_defaults = true;
		else if (add_trigger(&binder, entry->value))
			return error_prefix(err, "%s: trigger '%.80s'", entry->place, entry->value);
	}
	return 0;
}

void trigger_plan_free(struct trigger_plan *plan)
{
	vec_for_each(trigger, &plan->list) {
		vec_for_each(node, &trigger->expr.nodes) {
			struct leaf *leaf = node->binding;

			if (leaf)
				free(leaf->name);
			free(leaf);
		}
		expr_free(&trigger->expr);
	}
	vec_free(&plan->list);
}

struct evaluation {
	const struct trigger_plan *plan;
	const struct board_reading *reading;
	const char *root;
	struct warnings *notes;
};

/* A level as it is now, and any other counter's growth in a second. */
static double counter_value(const struct evaluation *at, const char *name)
{
	const struct board_reading *reading = at->reading;
	char *gap = mem_printf("counter_gap:%s", name);
	bool in_gap = dict_find_property(reading->dict, reading->interval->origin, gap);
	double value;

	free(gap);
	if (board_level_read(name, at->root, &value))
		return value;
	value = in_gap ? NAN : board_reading_growth(reading, name);
	/* One error in a second that came out a little long is to meet "errors >= 1". */
	if (fabsf(reading->seconds - 1) > 0.02F || text_ends_with(name, "_ns"))
		value /= reading->seconds;
	/* The collector leaves out its own counters while they are 0. */
	return isnan(value) && text_starts_with(name, "collector:") ? 0 : value;
}

static double statistic_value(const struct evaluation *at, const struct statistic *statistic)
{
	double value = counter_value(at, statistic->counter) / statistic->units;

	if (statistic->divisor)
		return value / counter_value(at, statistic->divisor);
	return strstr(statistic->counter, "kelvin") ? value - 273.15 : value;
}

/* The kernel keeps only the beginning of a file's own name. */
static bool is_named(const char *name, const char *wanted)
{
	if (*wanted == '/')
		wanted = strrchr(wanted, '/') + 1;
	return !strncmp(name, wanted, PROCESS_NAME_BYTES - 1) || !fnmatch(wanted, name, 0);
}

static double share_value(const struct board_reading *reading, const char *name)
{
	float cpus = 0;

	vec_for_each(process, &reading->processes)
		if (is_named(process->name, name))
			cpus += process->cpus;
	return 100 * cpus;
}

static double delay_value(const struct board_reading *reading, const char *wanted,
			  struct leaf *leaf)
{
	const struct waits *waits = reading->interval->waits;
	u64 longest_ns = 0;

	*leaf->worst = '\0';
	for (u32 i = 0; waits && i < waits->threads.len; i++) {
		const struct thread_times *thread = id_table_at(&waits->threads, i);
		struct task task = dict_task(reading->dict, thread->task);
		const char *comm = dict_string(reading->dict, task.comm);

		if (thread->longest_delay_ns <= longest_ns ||
		    (wanted && !is_named(comm, wanted) &&
		     !is_named(dict_string(reading->dict, task.process), wanted)))
			continue;
		longest_ns = thread->longest_delay_ns;
		snprintf(leaf->worst, sizeof(leaf->worst), "%s", comm);
	}
	return waits ? (double)longest_ns / 1e9 : NAN;
}

/* One that only some kinds of core have is worked out for each, and the highest counts. */
static double metric_value(const struct evaluation *at, const char *name)
{
	double highest = NAN;

	vec_for_each(planned, &at->plan->metrics->list) {
		double value = strcasecmp(planned->metric->name, name) != 0 ?
				       NAN :
				       window_metric_value(at->reading->dict, at->reading->interval,
							   planned);

		if (isnan(highest) || value > highest)
			highest = value;
	}
	return highest;
}

static double read_leaf(const struct evaluation *at, const struct expr_node *node)
{
	const struct board_reading *reading = at->reading;
	struct leaf *leaf = node->binding;

	switch (leaf->kind) {
	case LEAF_COUNTER:
		return counter_value(at, leaf->name);
	case LEAF_STATISTIC:
		return statistic_value(at, leaf->statistic);
	case LEAF_SHARE:
		return share_value(reading, node->subject);
	case LEAF_DELAY:
		return delay_value(reading, node->subject, leaf);
	case LEAF_EVENT:
		return window_event_count(reading->dict, reading->interval, leaf->name, NULL) /
		       reading->seconds;
	case LEAF_METRIC:
		return metric_value(at, node->name);
	default:
		return leaf->constant;
	}
}

static double look_up(void *context, const struct expr_node *node)
{
	const struct evaluation *at = context;
	struct leaf *leaf = node->binding;
	double value = read_leaf(at, node);

	if (isfinite(value))
		return value;
	if (!leaf->told)
		warn(at->notes, "a trigger lacks a value: %s is not known at present", node->name);
	leaf->told = true;
	return NAN;
}

double user_trigger_evaluate(struct user_trigger *trigger, const struct trigger_plan *plan,
			     const struct board_reading *reading, const char *root,
			     struct warnings *notes)
{
	return expr_evaluate(&trigger->expr, look_up,
			     &(struct evaluation){ plan, reading, root, notes });
}

void user_trigger_describe(const struct user_trigger *trigger, char **text)
{
	vec_for_each(node, &trigger->expr.nodes) {
		const struct leaf *leaf = node->binding;

		if (!leaf || leaf->kind == LEAF_CONSTANT || isnan(node->value))
			continue;
		text_append(text, "; %s = %.*g", node->name, node->value < 1000 ? 3 : 12,
			    node->value < 1000 ? node->value : (double)(s64)MIN(node->value, 1e18));
		if (*leaf->worst)
			text_append(text, " s in %s", leaf->worst);
	}
}
