/* SPDX-License-Identifier: GPL-2.0 */
/* metric/choice.h: the metrics that a user names, for all kinds of core at once or else for each. */
#ifndef METRIC_CHOICE_H
#define METRIC_CHOICE_H

#include "metric/metric.h"

#define METRIC_WHOLE (-1)

struct metric_part {
	struct metric_set *set;
	const char *name;
};

struct metric_choice {
	struct metric *metric;
	int part; /* or METRIC_WHOLE */
	char *title;
};

/* The caller fills in the sets, and owns them. */
struct metric_menu {
	struct metric_set *whole;
	VEC(struct metric_part) parts; /* each kind of core, if there are several */
	bool parts_first;
	VEC(struct metric_choice) chosen;
};

/*
 * Chooses the metrics and groups of a list with commas between, each once. A group gives those of
 * its members that can be had. If a name gives none, the error is -ENODEV and says why.
 */
int metric_choose(struct metric_menu *menu, const char *list, struct warnings *warnings,
		  struct error *err);
/* Forgets all but the first @count choices. */
void metric_menu_truncate(struct metric_menu *menu, size_t count);
void metric_menu_free(struct metric_menu *menu);

#endif
