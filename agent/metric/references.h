/* SPDX-License-Identifier: GPL-2.0 */
/* metric/references.h: finds cycles and runaway nesting among metrics, without a machine. */
#ifndef METRIC_REFERENCES_H
#define METRIC_REFERENCES_H

#include "metric/metric.h"

/* Whether some machine has an event of that name. */
typedef bool event_test(void *context, const char *name);

/*
 * Appends a line to @faults for each, in time linear in the size of @entries, which all have a
 * "File". The entries may be of many cores: a name is first looked for among those with the same
 * folder, Unit and Compat.
 */
void references_check(const json_t *entries, event_test *is_event, void *context,
		      string_vec *faults);

#endif
