// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <strings.h>

#include "collect/window_metrics.h"

struct evaluation {
	const struct dict *dict;
	const struct window *window;
	const struct planned_metric *planned;
};

double window_event_count(const struct dict *dict, const struct window *window, const char *meaning,
			  const char *pmu)
{
	bool found = false, of_threads = window_follows_threads(window, dict);
	double count = 0, enabled_ns = 0, running_ns = 0;

	vec_for_each(total, &window->totals) {
		const struct window_event *event = &window->events.at[total->event];

		if (strcmp(dict_string(dict, event->meaning), meaning) != 0 ||
		    (pmu && strcmp(dict_string(dict, event->pmu), pmu) != 0))
			continue;
		found = true;
		count += (double)total->count;
		running_ns += (double)total->running_ns;
		enabled_ns = of_threads ? MAX(enabled_ns, (double)total->enabled_ns) :
					  enabled_ns + (double)total->enabled_ns;
	}
	if (found && running_ns >= enabled_ns)
		return count;
	return running_ns > 0 ? count * enabled_ns / running_ns : NAN;
}

static double read_event(void *context, const char *name)
{
	const struct evaluation *at = context;
	const struct planned_metric *planned = at->planned;

	if (!strcasecmp(name, "duration_time"))
		return (double)(at->window->end_ns - at->window->start_ns) / 1e9;
	for (size_t i = 0; i < planned->meanings.len; i++)
		if (!strcasecmp(planned->metric->events.at[i], name))
			return window_event_count(at->dict, at->window, planned->meanings.at[i],
						  planned->cluster ? planned->cluster->pmu : NULL);
	return NAN;
}

double window_metric_value(const struct dict *dict, const struct window *window,
			   const struct planned_metric *planned)
{
	struct evaluation at = { dict, window, planned };
	bool alarming;

	return metric_evaluate(planned->metric, read_event, &at, &alarming);
}
