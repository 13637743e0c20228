/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/report_waits.h: 'fieldprof report --waits'. */
#ifndef CMD_REPORT_WAITS_H
#define CMD_REPORT_WAITS_H

#include "cmd/query_options.h"

/* Returns the exit status. */
int report_waits(struct query *query, enum format format, bool inlined);

#endif
