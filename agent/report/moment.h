/* SPDX-License-Identifier: GPL-2.0 */
/* report/moment.h: what --since and --until take. */
#ifndef REPORT_MOMENT_H
#define REPORT_MOMENT_H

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
