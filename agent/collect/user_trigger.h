/* SPDX-License-Identifier: GPL-2.0 */
/* collect/user_trigger.h: a user's "EXPRESSION for TIME", and what the names in it stand for. */
#ifndef COLLECT_USER_TRIGGER_H
#define COLLECT_USER_TRIGGER_H

#include "collect/board_reading.h"
#include "collect/settings.h"
#include "measure/metric_plan.h"

#define MAX_USER_TRIGGERS 16

struct user_trigger {
	const char *text;
	struct expr expr;
	u64 for_ns;
	u64 true_ns; /* for how long it has been so */
};

/* A zeroed one has only the default triggers. */
struct trigger_plan {
	VEC(struct user_trigger) list;
	bool omits_defaults;
	const struct metric_plan *metrics; /* NULL unless a trigger needs one of them */
};

/*
 * Takes each "trigger" of @settings, which must outlive the plan. It adds the metrics that they name
 * to @metrics, and the events to @counted. An error names the line or the flag. What this board
 * cannot count is no error, and goes to @notes.
 */
int trigger_plan_load(struct trigger_plan *plan, const struct settings *settings,
		      struct metric_plan *metrics, event_vec *counted, struct warnings *notes,
		      struct error *err);
void trigger_plan_free(struct trigger_plan *plan);

/*
 * Returns whether the expression holds in @reading, or NaN if that is not known. A name that has no
 * value goes to @notes, the first time. @root holds proc/ and sys/.
 */
double user_trigger_evaluate(struct user_trigger *trigger, const struct trigger_plan *plan,
			     const struct board_reading *reading, const char *root,
			     struct warnings *notes);
/* Appends to *@text the values of its names, as of the last evaluation. */
void user_trigger_describe(const struct user_trigger *trigger, char **text);

#endif
