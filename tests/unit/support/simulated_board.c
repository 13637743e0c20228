// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "support/files.h"
#include "support/simulated_board.h"
#include "support/test.h"

#define SAMPLES_HZ 97
#define FIRST_DATE_S 1800057600 /* a midnight */
/* The mean length of the stretches in which a series is played, each from a random place. */
#define STRETCH_S 30

struct second {
	double load;
	double cpu_stall;
	double io_stall;
};

struct series {
	u32 len;
	struct second seconds[256];
};

static double random_share(void)
{
	return random_below(1 << 24) / (double)(1 << 24);
}

/* After a line with its name come those with three figures, in thousandths. */
static const struct series *read_series(const char *name)
{
	char *text =
		until_test_ends(file_text("%s", tests_path("unit/collect/recorded_loads.txt")));
	struct series *series = until_test_ends(mem_new(struct series));
	char *at = strstr(text, test_printf("\n%s:\n", name)), *end;

	assert_non_null(at);
	at += strlen(name) + 2;
	while (series->len < ARRAY_SIZE(series->seconds)) {
		struct second *second = &series->seconds[series->len];

		second->load = strtod(at, &end) / 1000;
		if (end == at)
			break;
		second->cpu_stall = strtod(end, &end) / 1000;
		second->io_stall = strtod(end, &at) / 1000;
		series->len++;
	}
	return series;
}

void simulated_board_init(struct simulated_board *board, u32 nr_cpus, bool has_psi)
{
	*board = (struct simulated_board){ .nr_cpus = nr_cpus,
					   .has_psi = has_psi,
					   .free_kib = SIMULATED_KIB / 2,
					   .triggers = triggers_new(".", "."),
					   .boot_s = -DAY_S };
}

void simulated_board_free(struct simulated_board *board)
{
	triggers_free(board->triggers);
	board_reading_free(&board->reading);
	vec_for_each(mark, &board->marks)
		free(mark->text);
	vec_free(&board->marks);
}

static void schedule(const struct simulated_board *board, struct work *work)
{
	work->next_s = (work->from_boot ? board->boot_s : 0) + work->start_s +
		       work->jitter_s * random_share();
}

struct work *simulated_board_add(struct simulated_board *board, struct work work)
{
	assert_true(board->nr_works < MAX_WORKS);
	work.recorded = work.series ? read_series(work.series) : NULL;
	schedule(board, &work);
	board->works[board->nr_works] = work;
	return &board->works[board->nr_works++];
}

void simulated_board_reboot(struct simulated_board *board)
{
	triggers_free(board->triggers);
	board->triggers = triggers_new(".", ".");
	board->boot_s = board->now_s;
	for (u32 i = 0; i < board->nr_works; i++)
		if (board->works[i].from_boot)
			schedule(board, &board->works[i]);
}

/* How much of the coming @seconds it runs. */
static double activity(const struct simulated_board *board, struct work *work, double seconds)
{
	double from_s = MAX(board->now_s, work->next_s);
	double to_s = MIN(board->now_s + seconds, work->next_s + work->length_s);
	double part = work->length_s ? MAX(to_s - from_s, 0) / seconds : 1;

	if (work->every_s && board->now_s + seconds >= work->next_s + work->length_s) {
		work->start_s += work->every_s;
		schedule(board, work);
	}
	return work->by_day ? part * (1 - cos(board->now_s * 2 * M_PI / DAY_S)) / 2 : part;
}

static struct second play(struct work *work)
{
	const struct series *series = work->recorded;
	struct second second;

	if (!series)
		return (struct second){ work->cpus, 0, work->io_stall };
	work->place = random_below(STRETCH_S) ? (work->place + 1) % series->len :
						random_below(series->len);
	second = series->seconds[work->place];
	/* It was recorded on one CPU, where a second thread could only wait. */
	second.load = (second.load + second.cpu_stall) * (work->gain ?: 1);
	return second;
}

/* Samples tell a process's share only roughly. */
static float sampled(double cpus)
{
	double noise = (random_share() + random_share() + random_share() - 1.5) * 2;

	return (float)MAX(cpus + noise * sqrt(MIN(cpus, 0.25) / SAMPLES_HZ), 0);
}

static void take_reading(struct simulated_board *board, double seconds)
{
	struct board_reading *reading = &board->reading;
	double cpus = board->nr_cpus, demand = 0, threads = 0, cpu = 0, io = 0, memory = 0, busy;
	float *strains = reading->strains;

	reading->processes.len = 0;
	for (struct work *work = board->works; work < board->works + board->nr_works; work++) {
		double part = activity(board, work, seconds);
		struct second second = part ? play(work) : (struct second){};

		demand += part * second.load;
		threads += floor(part * second.load + random_share());
		cpu += part * second.cpu_stall / cpus;
		io += part * second.io_stall;
		memory += part * work->memory_stall;
		if (work->name && part)
			vec_push(&reading->processes,
				 (struct process_load){ work->name, work->by_cron,
							(float)(part * second.load) });
	}
	busy = MIN(demand, cpus);
	vec_for_each(process, &reading->processes)
		process->cpus = demand ? sampled(process->cpus * busy / demand) : 0;
	strains[STRAIN_LOAD] = (float)busy;
	strains[STRAIN_RUN_QUEUE] = busy > 0.95 * cpus ? (float)MAX(threads / cpus - 1, 0) : 0;
	strains[STRAIN_CPU_STALL] = board->has_psi ? (float)MIN(MAX(cpu, demand / cpus - 1), 1) : 0;
	strains[STRAIN_MEMORY_STALL] = board->has_psi ? (float)MIN(memory, 1) : 0;
	/* Without PSI, it takes an idle CPU to see that. */
	strains[STRAIN_IO_STALL] =
		(float)(MIN(io, 1) * (board->has_psi ? 1 : MIN(4 * (cpus - busy), 1)));
}

static void step(struct simulated_board *board)
{
	double seconds = 1 + 0.004 * random_share() + (double)board->starved_ns / 1e9;
	struct board_reading *reading = &board->reading;

	take_reading(board, seconds);
	board->now_s += seconds;
	reading->end_ns = (u64)((board->now_s - board->boot_s) * 1e9);
	reading->date_s = FIRST_DATE_S + (u32)board->now_s;
	reading->seconds = (float)seconds;
	reading->nr_cpus = board->nr_cpus;
	reading->total_kib = SIMULATED_KIB;
	reading->free_kib = board->free_kib;
	reading->starved_ns = board->starved_ns;
	reading->oom = board->oom;
	board->starved_ns = 0;
	board->oom = (struct oom_news){};

	board->held_back += triggers_judge_reading(board->triggers, &board->plan, reading, NULL);
	for (const char *text; (text = triggers_next_mark(board->triggers));)
		vec_push(&board->marks, (struct simulated_mark){ board->now_s, mem_strdup(text) });
}

void simulated_board_run(struct simulated_board *board, double seconds)
{
	for (double end_s = board->now_s + seconds; board->now_s < end_s;)
		step(board);
}
