/* SPDX-License-Identifier: GPL-2.0 */
/* metric/slot.h: a metric set's insides, for the files of this folder alone. */
#ifndef METRIC_SLOT_H
#define METRIC_SLOT_H

#include "base/strtab.h"
#include "metric/metric.h"

/* All that is known under one name. */
struct slot {
	struct metric metric;
	struct metric_set *set;
	u32_vec definitions; /* indexes of the host's entries */
	enum {
		UNTRIED,
		BINDING,
		BOUND,
		FAILED
	} state;
	struct error *failure;
	int depth; /* of the metrics below it */
	size_t nr_own_events; /* the rest are its threshold's */
	struct expr expr;
	struct expr threshold;
	bool threshold_tried;
	u64 round; /* of evaluation, in which @value was worked out */
	double value;
	size_t place; /* in a program, as of @round */
};

struct metric_set {
	struct metric_host host;
	struct strtab names; /* in lower case */
	VEC(struct slot) slots;
	int depth;
	bool too_deep; /* which is the fault of the outermost metric, not of those on the way */
	u64 round;
	metric_reader *read;
	void *read_context;
};

#endif
