/* SPDX-License-Identifier: GPL-2.0 */
/* query/time_spec.h: what --since and --until take. */
#ifndef QUERY_TIME_SPEC_H
#define QUERY_TIME_SPEC_H

#include "base/error.h"

enum time_spec_kind {
	TIME_SPEC_NONE,
	TIME_SPEC_DATE,
	TIME_SPEC_BEFORE_END, /* of the recording; @ns is not positive */
	TIME_SPEC_AFTER_BOOT,
};

struct time_spec {
	enum time_spec_kind kind;
	s64 ns;
};

int time_spec_parse(struct time_spec *time, const char *text, struct error *err);

#endif
