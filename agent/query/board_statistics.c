// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "query/board_statistics.h"

const struct board_statistic board_statistics[] = {
	{ "load", "%", "board:cpu_busy_ns", "board:cpu_total_ns", 100, 0 },
	{ "iowait", "%", "board:cpu_iowait_ns", "board:cpu_total_ns", 100, 0 },
	{ "cpu_stall", "%", "board:stall_cpu_ns", NULL, 1e-7, 0 },
	{ "memory_stall", "%", "board:stall_memory_ns", NULL, 1e-7, 0 },
	{ "io_stall", "%", "board:stall_io_ns", NULL, 1e-7, 0 },
	{ "clock", "MHz", "board:khz_sum", "board:khz_n", 1e-3, 0 },
	{ "temperature", "C", "board:millikelvin_sum", "board:millikelvin_n", 1e-3, -273.15 },
	{ "free", "MiB", "board:free_kib_sum", "board:free_kib_n", 1.0 / 1024, 0 },
	{ "packets_in", "/s", "board:packets_in", NULL, 1, 0 },
	{ "packets_out", "/s", "board:packets_out", NULL, 1, 0 },
	{},
};

static double growth(const struct summary *summary, const char *name)
{
	vec_for_each(counter, &summary->counters)
		if (!strcmp(dict_string(summary->dict, counter->name), name))
			return u128_to_double(counter->growth);
	return NAN;
}

double board_statistic_value(const struct board_statistic *statistic, const struct summary *summary)
{
	double divisor = statistic->divisor ? growth(summary, statistic->divisor) :
					      u128_to_double(summary->duration_ns) / 1e9;

	return divisor > 0 ? growth(summary, statistic->sum) / divisor * statistic->scale +
				     statistic->offset :
			     NAN;
}

bool board_statistic_owns_counter(const char *name)
{
	return text_starts_with(name, "board:") || text_starts_with(name, "collector:");
}
