/* SPDX-License-Identifier: GPL-2.0 */
/* query/time_spec.h: what --since and --until take. */
#ifndef QUERY_TIME_SPEC_H
#define QUERY_TIME_SPEC_H

#include "base/error.h"
#include "base/units.h"

#define NS_PER_DAY (86400 * (s64)NS_PER_S)

enum time_spec_kind {
	TIME_SPEC_NONE,
	TIME_SPEC_DATE,
	TIME_SPEC_BEFORE_END, /* of the recording; @ns is not positive */
	TIME_SPEC_AFTER_BOOT,
	TIME_SPEC_FROM_MARK, /* each mark's own time */
	TIME_SPEC_OF_DAY, /* since midnight, UTC; it becomes a date once its day is found */
};

struct time_spec {
	enum time_spec_kind kind;
	s64 ns;
};

int time_spec_parse(struct time_spec *time, const char *text, struct error *err);

/* How long after the last midnight. */
s64 time_of_day_ns(s64 date_ns);

#endif
