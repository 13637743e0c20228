// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "collect/board_poller.h"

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

void pulse_start(struct pulse *pulse, const char *root)
{
	*pulse = (struct pulse){ .root = root,
				 .cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
				 .asleep_ns = asleep_at_most_ns() };
	odometers_advance(&pulse->odometers, root, &(struct odometers){});
}

static void add_counter(struct dict *dict, struct window *window, const char *name, u64 growth)
{
	vec_push(&window->counters, (struct window_counter){ dict_add_string(dict, name), growth });
}

void pulse_add_growth(struct pulse *pulse, struct dict *dict, struct window *window)
{
	static const char *const names[ODOMETERS] = {
		[ODOMETER_BUSY_NS] = "board:cpu_busy_ns",
		[ODOMETER_IOWAIT_NS] = "board:cpu_iowait_ns",
		[ODOMETER_STALL_CPU_NS] = "board:stall_cpu_ns",
		[ODOMETER_STALL_MEMORY_NS] = "board:stall_memory_ns",
		[ODOMETER_STALL_IO_NS] = "board:stall_io_ns",
		[ODOMETER_PACKETS_IN] = "board:packets_in",
		[ODOMETER_PACKETS_OUT] = "board:packets_out",
	};
	u64 cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	struct odometers growth;

	pulse->slept_ns = MAX(asleep_at_least_ns(), pulse->asleep_ns) - pulse->asleep_ns;
	pulse->asleep_ns = asleep_at_most_ns();
	odometers_advance(&pulse->odometers, pulse->root, &growth);
	pulse->suspended = pulse->slept_ns || growth.value[ODOMETER_SUSPENDS];

	for (int i = 0; i < ODOMETERS; i++)
		if (names[i] && growth.known[i])
			add_counter(dict, window, names[i], growth.value[i]);
	if (growth.known[ODOMETER_IDLE_NS])
		add_counter(dict, window, "board:cpu_total_ns",
			    growth.value[ODOMETER_BUSY_NS] + growth.value[ODOMETER_IOWAIT_NS] +
				    growth.value[ODOMETER_IDLE_NS]);
	add_counter(dict, window, "collector:cpu_ns", cpu_ns - pulse->cpu_ns);
	pulse->cpu_ns = cpu_ns;
}

void pulse_add_levels(const struct pulse *pulse, struct dict *dict, struct window *window)
{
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

	array_for_each(kind, kinds) {
		struct level level = kind->read(pulse->root);

		if (!level.count)
			continue;
		add_counter(dict, window, kind->sum, level.sum);
		add_counter(dict, window, kind->count, level.count);
	}
}
