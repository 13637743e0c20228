// SPDX-License-Identifier: GPL-2.0
/*
 * The default triggers through a week of each of several boards, with incidents planted at random
 * times. $WEEKS repeats each, with other random numbers and nothing learned, and only prints the rates.
 */
#include <unistd.h>

#include "base/text.h"
#include "support/simulated_board.h"
#include "support/test.h"

#define WEEK_S (7 * DAY_S)
#define PROMISED_S 5
#define INCIDENTS 42

enum incident {
	RUNAWAY,
	FORK_STORM,
	SLOW_STORAGE,
	THRASHING,
	LOW_MEMORY,
	KILL,
	STARVATION,
	NR_INCIDENTS
};

struct outcome {
	u32 planted;
	u32 missed;
	u32 false_marks;
	double slowest_s;
};

struct week {
	u32 nr_cpus;
	bool has_psi;
	struct work works[MAX_WORKS - 1];
	u32 reboot_s; /* 0 for never */
	/* The known limits, for one week. */
	u32 most_false_marks;
	u32 most_missed;
};

static void count_false_marks(struct simulated_board *board, size_t first, struct outcome *outcome)
{
	for (size_t i = first; i < board->marks.len; i++) {
		print_message("  no incident at %.2f h: %s\n", board->marks.at[i].time_s / HOUR_S,
			      board->marks.at[i].text);
		outcome->false_marks++;
	}
}

static void run_until(struct simulated_board *board, const struct week *week, double end_s,
		      struct outcome *outcome)
{
	size_t first = board->marks.len;

	while (board->now_s < end_s) {
		if (week->reboot_s && board->now_s >= MAX(board->boot_s, 0) + week->reboot_s)
			simulated_board_reboot(board);
		simulated_board_run(board, 1);
	}
	count_false_marks(board, first, outcome);
}

/* Returns when it began. */
static double plant(struct simulated_board *board, enum incident incident)
{
	static const char *const names[] = { "modem", "logger", "planner", "ui" };
	struct work work = { .start_s = board->now_s + random_below(1000) / 1000.0,
			     .length_s = 8 + random_below(120) };

	if (incident == RUNAWAY || incident == FORK_STORM)
		work.name = names[random_below(ARRAY_SIZE(names))];
	work.cpus = incident == RUNAWAY ? 1 : incident == FORK_STORM ? 5 * board->nr_cpus : 0;
	work.io_stall = incident == SLOW_STORAGE || incident == THRASHING ? 0.95 : 0;
	work.memory_stall = incident == THRASHING ? 0.6 : 0;
	simulated_board_add(board, work);
	if (incident == LOW_MEMORY)
		board->free_kib = SIMULATED_KIB / 50;
	if (incident == KILL)
		board->oom = (struct oom_news){ 1, "ui" };
	/* Nothing can be done before the collector runs again. */
	if (incident == STARVATION)
		board->starved_ns = (2 + random_below(60)) * NS_PER_S;
	return work.start_s + (double)board->starved_ns / 1e9;
}

static void suffer(struct simulated_board *board, enum incident incident, struct outcome *outcome)
{
	size_t first = board->marks.len;
	double began_s = plant(board, incident), delay_s;

	simulated_board_run(board, board->works[board->nr_works - 1].length_s + 5);
	board->nr_works--;
	board->free_kib = SIMULATED_KIB / 2;

	outcome->planted++;
	delay_s = board->marks.len > first ? board->marks.at[first].time_s - began_s : WEEK_S;
	if (delay_s <= PROMISED_S) {
		outcome->slowest_s = MAX(outcome->slowest_s, delay_s);
		return;
	}
	print_message("  incident %d at %.2f h: %s\n", incident, began_s / HOUR_S,
		      delay_s < WEEK_S ? test_printf("after %.1f s", delay_s) : "no mark");
	outcome->missed++;
}

static void live(const struct week *week, struct outcome *outcome)
{
	const u32 slot_s = WEEK_S / INCIDENTS;
	struct simulated_board board;

	unlink(".triggers");
	simulated_board_init(&board, week->nr_cpus, week->has_psi);
	if (week->reboot_s)
		simulated_board_reboot(&board);
	for (const struct work *work = week->works; work->name; work++)
		simulated_board_add(&board, *work);
	for (u32 i = 0; i < INCIDENTS; i++) {
		run_until(&board, week, i * slot_s + 300 + random_below(slot_s - 600), outcome);
		run_until(&board, week, board.boot_s + 180, outcome);
		suffer(&board, i % NR_INCIDENTS, outcome);
	}
	run_until(&board, week, WEEK_S, outcome);
	outcome->false_marks += board.held_back;
	simulated_board_free(&board);
}

static void check(const struct week *week)
{
	u32 weeks = strtoul(getenv("WEEKS") ?: "1", NULL, 10);
	struct outcome outcome = {};

	for (u32 i = 0; i < weeks; i++)
		live(week, &outcome);
	print_message("%u of %u incidents marked within %.1f s; %u other marks\n",
		      outcome.planted - outcome.missed, outcome.planted, outcome.slowest_s,
		      outcome.false_marks);
	if (weeks > 1)
		return;
	assert_in_range(outcome.missed, 0, week->most_missed);
	assert_in_range(outcome.false_marks, 0, week->most_false_marks);
}

#define IDLE                             \
	{                                \
		"init", .series = "idle" \
	}
#define MONITOR                                \
	{                                      \
		"monitor", .series = "monitor" \
	}

TEST(a_quiet_board)
{
	check(&(struct week){ 4, true, .works = { IDLE, MONITOR } });
}

/* A stall shows there only in idle time, so its mark is late if it begins in a second with none. */
TEST(a_steady_busy_core_without_psi)
{
	check(&(struct week){ 1, false, .works = { IDLE, { "control", .series = "steady" } },
			      .most_missed = 1 });
}

TEST(a_noisy_server)
{
	check(&(struct week){ 4, true,
			      .works = { MONITOR,
					 { "server", .series = "requests" },
					 { "db", .series = "steady" } } });
}

TEST(a_daily_rhythm_without_psi)
{
	const struct work thread = { "vision", .series = "steady", .by_day = true };

	check(&(struct week){ 4, false, .works = { MONITOR, thread, thread, thread, thread } });
}

TEST(hourly_and_nightly_jobs_from_cron)
{
	check(&(struct week){
		2, true,
		.works = { MONITOR,
			   { "report", .cpus = 1, .by_cron = true, .start_s = 17 * MINUTE_S,
			     .length_s = 20, .every_s = HOUR_S, .jitter_s = 1 },
			   { "backup", .series = "backup", .by_cron = true, .start_s = 3 * HOUR_S,
			     .length_s = 600, .every_s = DAY_S, .jitter_s = 1 } } });
}

/* Nothing tells the first run of such a job from a runaway. */
TEST(jobs_from_other_timers_are_marked_at_first)
{
	check(&(struct week){
		4, true,
		.works = { MONITOR,
			   { "report", .cpus = 1, .start_s = 17 * MINUTE_S, .length_s = 20,
			     .every_s = HOUR_S, .jitter_s = 45 },
			   { "backup", .series = "backup", .start_s = 3 * HOUR_S, .length_s = 600,
			     .every_s = DAY_S, .jitter_s = 20 * MINUTE_S } },
		.most_false_marks = 6 });
}

TEST(three_boots_a_day)
{
	check(&(struct week){ 2, true,
			      .works = { MONITOR,
					 { "udevd", .cpus = 2, .io_stall = 0.6, .length_s = 6,
					   .from_boot = true },
					 { "sh", .series = "backup", .start_s = 5, .length_s = 12,
					   .jitter_s = 4, .from_boot = true },
					 { "ui", .cpus = 1.5, .start_s = 24, .length_s = 15,
					   .jitter_s = 6, .from_boot = true },
					 { "control", .series = "steady", .start_s = 40,
					   .length_s = WEEK_S, .from_boot = true } },
			      .reboot_s = 8 * HOUR_S });
}
