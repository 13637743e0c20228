/* SPDX-License-Identifier: GPL-2.0 */
/* measure/stat_display.h: prints counts and metrics, an interval at a time. */
#ifndef MEASURE_STAT_DISPLAY_H
#define MEASURE_STAT_DISPLAY_H

#include "output/result_table.h"
#include "measure/stat_reading.h"

struct display {
	FILE *out;
	enum format format;
	bool per_cpu;
	bool intervals;
	const struct machine *machine;
	const struct metric_plan *metrics;
	bool begun;
	size_t rows_printed;
};

void display_counts(struct display *display, const struct counts *counts, const char *source);
/* JSON ends with the notes; other formats leave them to the caller. */
void display_end(struct display *display, const struct warnings *notes);

#endif
