/* SPDX-License-Identifier: GPL-2.0 */
/* query/time_spec.h: what --since and --until take. */
#ifndef QUERY_TIME_SPEC_H
#define QUERY_TIME_SPEC_H

#include "base/error.h"

enum moment_kind {
	MOMENT_NONE,
	MOMENT_DATE,
	MOMENT_BEFORE_END, /* of the recording; @ns is not positive */
	MOMENT_AFTER_BOOT,
};

struct moment {
	enum moment_kind kind;
	s64 ns;
};

int moment_parse(struct moment *moment, const char *text, struct error *err);

#endif
