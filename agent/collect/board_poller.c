// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "collect/board_poller.h"

#define LATE_NS (500 * NS_PER_MS)

static const char *const names[NR_BOARD_COUNTERS] = {
	[BOARD_COUNTER_BUSY_NS] = "board:cpu_busy_ns",
	[BOARD_COUNTER_IOWAIT_NS] = "board:cpu_iowait_ns",
	[BOARD_COUNTER_STALL_CPU_NS] = "board:stall_cpu_ns",
	[BOARD_COUNTER_STALL_MEMORY_NS] = "board:stall_memory_ns",
	[BOARD_COUNTER_STALL_IO_NS] = "board:stall_io_ns",
	[BOARD_COUNTER_PACKETS_IN] = "board:packets_in",
	[BOARD_COUNTER_PACKETS_OUT] = "board:packets_out",
};

static const struct {
	struct level (*read)(const char *root);
	const char *sum;
	const char *count;
} kinds[] = {
	{ level_of_khz, "board:khz_sum", "board:khz_n" },
	{ level_of_millikelvin, "board:millikelvin_sum", "board:millikelvin_n" },
	{ level_of_free_kib, "board:free_kib_sum", "board:free_kib_n" },
	{ level_of_rss_kib, "collector:rss_kib_sum", "collector:rss_kib_n" },
};

/* The two clocks part only in suspend. They cannot be read at once, so each answer is a bound. */
static u64 asleep_at_most_ns(void)
{
	u64 awake_ns = clock_ns(CLOCK_MONOTONIC);

	return clock_ns(CLOCK_BOOTTIME) - awake_ns;
}

static u64 asleep_at_least_ns(void)
{
	u64 all_ns = clock_ns(CLOCK_BOOTTIME);

	return all_ns - MIN(all_ns, clock_ns(CLOCK_MONOTONIC));
}

void board_poller_start(struct board_poller *poller, const char *root)
{
	polled_files_close(&poller->files);
	*poller = (struct board_poller){ .files.root = root,
					 .cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
					 .asleep_ns = asleep_at_most_ns(),
					 .counts = poller->counts };
	board_counters_advance(&poller->counters, &poller->files, &(struct board_counters){});
}

void board_poller_free(struct board_poller *poller)
{
	polled_files_close(&poller->files);
	vec_free(&poller->counts);
}

void board_poller_count(struct board_poller *poller, const char *name, u64 growth)
{
	vec_for_each(count, &poller->counts) {
		if (!strcmp(count->name, name)) {
			count->growth += growth;
			return;
		}
	}
	if (growth)
		vec_push(&poller->counts, (struct poller_count){ name, growth });
}

static void add_counter(struct dict *dict, struct window *window, const char *name, u64 growth)
{
	vec_push(&window->counters, (struct window_counter){ dict_add_string(dict, name), growth });
}

/* After a starvation, the intervals that were due come in a rush, and each gets its share. */
static void share_growth(struct board_poller *poller, const struct window *window,
			 struct board_counters *growth)
{
	u64 length_ns = window->end_ns - window->start_ns;
	u64 late_ns = MAX(clock_ns(CLOCK_BOOTTIME), window->end_ns) - window->end_ns;
	u32 shares = late_ns < LATE_NS || !length_ns ? 1 :
						       1 + (late_ns + length_ns / 2) / length_ns;

	for (int i = 0; i < NR_BOARD_COUNTERS; i++) {
		poller->owed[i] += growth->value[i];
		growth->value[i] = poller->owed[i] / MAX(shares, 1);
		poller->owed[i] -= growth->value[i];
	}
}

void board_poller_add_growth(struct board_poller *poller, struct dict *dict, struct window *window)
{
	u64 cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct board_counters growth;

	poller->slept_ns = MAX(asleep_at_least_ns(), poller->asleep_ns) - poller->asleep_ns;
	poller->asleep_ns = asleep_at_most_ns();
	board_counters_advance(&poller->counters, &poller->files, &growth);
	poller->suspended = poller->slept_ns || growth.value[BOARD_COUNTER_SUSPENDS];
	share_growth(poller, window, &growth);

	for (int i = 0; i < NR_BOARD_COUNTERS; i++)
		if (names[i] && growth.known[i])
			add_counter(dict, window, names[i], growth.value[i]);
	if (growth.known[BOARD_COUNTER_IDLE_NS])
		add_counter(dict, window, "board:cpu_total_ns",
			    growth.value[BOARD_COUNTER_BUSY_NS] +
				    growth.value[BOARD_COUNTER_IOWAIT_NS] +
				    growth.value[BOARD_COUNTER_IDLE_NS]);
	add_counter(dict, window, "collector:cpu_ns", cpu_ns - poller->cpu_ns);
	poller->cpu_ns = cpu_ns;
	vec_for_each(count, &poller->counts)
		add_counter(dict, window, count->name, count->growth);
	poller->counts.len = 0;
}

void board_poller_add_levels(const struct board_poller *poller, struct dict *dict,
			     struct window *window)
{
	array_for_each(kind, kinds) {
		struct level level = kind->read(poller->files.root);

		if (!level.count)
			continue;
		add_counter(dict, window, kind->sum, level.sum);
		add_counter(dict, window, kind->count, level.count);
	}
}

bool board_level_read(const char *counter, const char *root, double *value)
{
	array_for_each(kind, kinds) {
		bool is_sum = !strcmp(counter, kind->sum);
		struct level level;

		if (!is_sum && strcmp(counter, kind->count) != 0)
			continue;
		level = kind->read(root);
		*value = level.count ? (double)(is_sum ? level.sum : level.count) : NAN;
		return true;
	}
	return false;
}

bool board_counter_exists(const char *counter)
{
	static const char *const others[] = { "board:cpu_total_ns", "collector:cpu_ns",
					      "collector:starved_ns", "collector:marks_held_back",
					      "collector:marks_refused" };
	bool found = false;

	array_for_each(name, others)
		found |= !strcmp(counter, *name);
	array_for_each(name, names)
		found |= *name && !strcmp(counter, *name);
	array_for_each(kind, kinds)
		found |= !strcmp(counter, kind->sum) || !strcmp(counter, kind->count);
	return found;
}
