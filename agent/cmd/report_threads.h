/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/report_threads.h: the part of 'fieldprof report' that --threads selects. */
#ifndef CMD_REPORT_THREADS_H
#define CMD_REPORT_THREADS_H

#include "cmd/query_options.h"

/* Returns the exit status. */
int report_threads(struct query *query, enum format format, bool inlined);

#endif
