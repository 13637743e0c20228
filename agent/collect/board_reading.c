// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "board/statistics.h"
#include "collect/board_reading.h"

#define SATURATED 0.95F
#define LEAST_IDLE_CPUS 0.25F

double board_reading_growth(const struct board_reading *reading, const char *counter)
{
	vec_for_each(known, &reading->interval->counters)
		if (!strcmp(dict_string(reading->dict, known->name), counter))
			return (double)known->growth;
	return NAN;
}

/* @otherwise stands in for what is not known. */
static float time_share(const struct board_reading *reading, const char *counter, float otherwise)
{
	float share = (float)board_reading_growth(reading, counter) / 1e9F / reading->seconds;

	return isfinite(share) ? share : otherwise;
}

/* The first name is init's. */
static bool descends_from_cron(const char *ancestry)
{
	return strstr(ancestry, ";cron;") || strstr(ancestry, ";crond;") ||
	       strstr(ancestry, ";anacron;");
}

static struct process_load *load_of(struct board_reading *reading, struct task task)
{
	struct process_load load = {
		.name = dict_string(reading->dict, task.process),
		.by_cron = descends_from_cron(dict_string(reading->dict, task.ancestry)),
	};

	vec_for_each(known, &reading->processes)
		if (known->name == load.name && known->by_cron == load.by_cron)
			return known;
	vec_push(&reading->processes, load);
	return vec_last(&reading->processes);
}

/* Shares the busy time out by the samples of the first event, on whichever PMU. */
static void find_processes(struct board_reading *reading, float busy_cpus)
{
	const struct window *interval = reading->interval;
	const struct window_event *events = interval->events.at;
	struct process_load *load = NULL;
	float all = 0, watched_ns = 0;
	u32 task = 0;

	for (u32 i = 0; i < interval->rows.len; i++) {
		const struct row *row = window_row(interval, i);
		float weight = (float)u128_to_double(row_count(row));

		if (row->key.context >= CONTEXT_IDLE ||
		    events[row->key.event].meaning != events->meaning || !weight)
			continue;
		if (!load || task != row->key.task) {
			task = row->key.task;
			load = load_of(reading, dict_task(reading->dict, task));
		}
		load->cpus += weight;
		all += weight;
	}
	/* The samples may be of some CPUs or processes only. */
	vec_for_each(total, &interval->totals)
		if (events[total->event].meaning == events->meaning)
			watched_ns += (float)total->enabled_ns;
	busy_cpus = MIN(busy_cpus, watched_ns / 1e9F / reading->seconds);
	vec_for_each(process, &reading->processes)
		process->cpus *= busy_cpus / all;
}

void board_reading_take(struct board_reading *reading, const struct dict *dict,
			const struct window *interval, struct polled_files *files)
{
	float *strains = reading->strains, cpus, counted, busy, waiting, iowait;

	*reading = (struct board_reading){
		.dict = dict,
		.interval = interval,
		.end_ns = interval->end_ns,
		.date_s = (u32)time(NULL),
		.seconds = (float)(interval->end_ns - interval->start_ns) / 1e9F,
		.nr_cpus = board_online_cpus(files),
	};
	cpus = (float)reading->nr_cpus;
	counted = time_share(reading, "board:cpu_total_ns", 0);
	busy = counted ? time_share(reading, "board:cpu_busy_ns", 0) / counted : 0;
	/* Idle time is exact, but a CPU that misses its ticks leaves out some of its busy time. */
	strains[STRAIN_LOAD] = counted ? cpus - (1 - busy) * MIN(counted, cpus) : 0;
	strains[STRAIN_LOAD] -=
		MIN(time_share(reading, "collector:cpu_ns", 0), strains[STRAIN_LOAD]);
	/* The collector is one of those that run. */
	waiting = busy > SATURATED ? (float)board_runnable_threads(files) - 1 - cpus : 0;
	strains[STRAIN_RUN_QUEUE] = MAX(waiting, 0) / cpus;
	strains[STRAIN_CPU_STALL] = time_share(reading, "board:stall_cpu_ns", 0);
	strains[STRAIN_MEMORY_STALL] = time_share(reading, "board:stall_memory_ns", 0);
	/* Only an idle CPU counts as waiting for I/O. */
	iowait = time_share(reading, "board:cpu_iowait_ns", 0) /
		 MIN(MAX((1 - busy) * cpus, LEAST_IDLE_CPUS), 1);
	strains[STRAIN_IO_STALL] = time_share(reading, "board:stall_io_ns", MIN(iowait, 1));
	reading->starved_ns =
		(u64)(time_share(reading, "collector:starved_ns", 0) * reading->seconds * 1e9F);
	board_memory_kib(files, &reading->total_kib, &reading->free_kib);
	find_processes(reading, busy * cpus);
}

void board_reading_free(struct board_reading *reading)
{
	vec_free(&reading->processes);
}
