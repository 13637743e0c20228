// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/cpuset.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "board/statistics.h"

#define ZERO_CELSIUS_MILLIKELVIN 273150

/* Returns whether @text, which may be NULL, has @count numbers after @label. */
static bool numbers_after(const char *text, const char *label, u64 *numbers, size_t count)
{
	char *end;

	text = text ? strstr(text, label) : NULL;
	if (!text)
		return false;
	for (text += strlen(label); count--; text = end) {
		*numbers++ = strtoull(text, &end, 10);
		if (end == text)
			return false;
	}
	return true;
}

static void add(struct board_counters *counters, enum board_counter which, u64 value)
{
	counters->value[which] += value;
	counters->known[which] = true;
}

static void read_cpu_times(struct board_counters *now, struct polled_files *files)
{
	/* User, nice, system, idle, iowait, irq and softirq. */
	static const enum board_counter columns[] = {
		BOARD_COUNTER_BUSY_NS, BOARD_COUNTER_BUSY_NS,	BOARD_COUNTER_BUSY_NS,
		BOARD_COUNTER_IDLE_NS, BOARD_COUNTER_IOWAIT_NS, BOARD_COUNTER_BUSY_NS,
		BOARD_COUNTER_BUSY_NS
	};
	u64 ticks[ARRAY_SIZE(columns)], tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);

	if (numbers_after(polled_file_read(files, POLLED_STAT), "cpu ", ticks, ARRAY_SIZE(ticks)))
		for (size_t i = 0; i < ARRAY_SIZE(ticks); i++)
			add(now, columns[i], ticks[i] * tick_ns);
}

/* The first line is the time in which at least one task waited. */
static void read_stalls(struct board_counters *now, struct polled_files *files)
{
	u64 us;

	for (int i = 0; i <= POLLED_STALL_IO - POLLED_STALL_CPU; i++)
		if (numbers_after(polled_file_read(files, POLLED_STALL_CPU + i), "total=", &us, 1))
			add(now, BOARD_COUNTER_STALL_CPU_NS + i, us * 1000);
}

static void read_packets(struct board_counters *now, struct polled_files *files)
{
	string_vec lines = {};
	u64 columns[10];

	text_split(polled_file_read(files, POLLED_NET_DEV) ?: "", "\n", &lines);
	vec_for_each(line, &lines) {
		if (text_starts_with(*line, "lo:") ||
		    !numbers_after(*line, ":", columns, ARRAY_SIZE(columns)))
			continue;
		add(now, BOARD_COUNTER_PACKETS_IN, columns[1]);
		add(now, BOARD_COUNTER_PACKETS_OUT, columns[9]);
	}
	string_vec_free(&lines);
}

bool board_suspends(struct polled_files *files, u64 *count)
{
	return numbers_after(polled_file_read(files, POLLED_SUSPENDS), "", count, 1);
}

void board_counters_advance(struct board_counters *last, struct polled_files *files,
			    struct board_counters *growth)
{
	struct board_counters now = {};
	u64 suspends;

	read_cpu_times(&now, files);
	read_stalls(&now, files);
	read_packets(&now, files);
	if (board_suspends(files, &suspends))
		add(&now, BOARD_COUNTER_SUSPENDS, suspends);

	for (int i = 0; i < NR_BOARD_COUNTERS; i++) {
		growth->known[i] = now.known[i] && last->known[i];
		growth->value[i] = MAX(now.value[i], last->value[i]) - last->value[i];
		if (!growth->known[i])
			growth->value[i] = 0;
		/*
		 * Idle times dip while a CPU is offline. The packets of a lost interface stay away.
		 */
		if (i <= BOARD_COUNTER_IDLE_NS)
			now.value[i] = MAX(now.value[i], last->value[i]);
	}
	*last = now;
}

/* Appends the number in @file of each folder in @parent whose name has @prefix. Frees @parent. */
static void read_each(char *parent, const char *prefix, const char *file, string_vec *texts)
{
	string_vec names = {};

	file_list(parent, &names);
	vec_for_each(name, &names) {
		char *text = text_starts_with(*name, prefix) ?
				     file_kernel_text("%s/%s/%s", parent, *name, file) :
				     NULL;

		if (text)
			vec_push(texts, text);
	}
	string_vec_free(&names);
	free(parent);
}

struct level level_of_khz(const char *root)
{
	struct level level = {};
	string_vec texts = {};
	u64 khz;

	read_each(mem_printf("%s/sys/devices/system/cpu/cpufreq", root), "policy",
		  "scaling_cur_freq", &texts);
	vec_for_each(text, &texts)
		if (parse_u64(*text, &khz) && khz)
			level = (struct level){ level.sum + khz, level.count + 1 };
	string_vec_free(&texts);
	return level;
}

struct level level_of_millikelvin(const char *root)
{
	struct level level = {};
	string_vec texts = {};

	read_each(mem_printf("%s/sys/class/thermal", root), "thermal_zone", "temp", &texts);
	vec_for_each(text, &texts) {
		char *end;
		s64 millicelsius = strtoll(*text, &end, 10);

		/* A sensor that is switched off reads below absolute zero. */
		if (end != *text && millicelsius > -ZERO_CELSIUS_MILLIKELVIN)
			level = (struct level){
				MAX(level.sum, (u64)millicelsius + ZERO_CELSIUS_MILLIKELVIN), 1
			};
	}
	string_vec_free(&texts);
	return level;
}

/* Frees @text. */
static struct level level_in(char *text, const char *label)
{
	struct level level = {};

	level.count = numbers_after(text, label, &level.sum, 1);
	free(text);
	return level;
}

struct level level_of_free_kib(const char *root)
{
	return level_in(file_kernel_text("%s/proc/meminfo", root), "MemAvailable:");
}

struct level level_of_rss_kib(const char *root)
{
	return level_in(file_kernel_text("%s/proc/self/status", root), "VmRSS:");
}

struct level level_of_oom_kills(const char *root)
{
	return level_in(file_kernel_text("%s/proc/vmstat", root), "\noom_kill ");
}

void board_memory_kib(struct polled_files *files, u64 *total_kib, u64 *free_kib)
{
	const char *text = polled_file_read(files, POLLED_MEMINFO);

	if (!numbers_after(text, "MemTotal:", total_kib, 1) ||
	    !numbers_after(text, "MemAvailable:", free_kib, 1))
		*total_kib = *free_kib = 0;
}

u32 board_online_cpus(struct polled_files *files)
{
	const char *text = polled_file_read(files, POLLED_ONLINE_CPUS);
	struct cpuset cpus;
	u32 count = text && cpuset_parse(&cpus, text) ? cpuset_count(&cpus) : 1;

	return MAX(count, 1);
}

/* "0.10 0.20 0.30 2/71 345" */
u32 board_runnable_threads(struct polled_files *files)
{
	const char *text = polled_file_read(files, POLLED_LOADAVG);
	u64 count = 0;

	numbers_after(text ? strrchr(text, '.') : NULL, " ", &count, 1);
	return count;
}
