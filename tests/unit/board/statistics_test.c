// SPDX-License-Identifier: GPL-2.0
#include "board/statistics.h"
#include "support/files.h"
#include "support/test.h"

#define TICK_NS 10000000ULL

static void put_packets(unsigned int in, unsigned int out)
{
	put_text("proc/net/dev",
		 test_printf("Inter-|   Receive |  Transmit\n face |bytes packets|bytes packets\n"
			     "    lo: 1 %u 0 0 0 0 0 0 1 %u 0 0 0 0 0 0\n"
			     "  eth0:12345678901 %u 0 0 0 0 0 0 9 %u 0 0 0 0 0 0\n"
			     "  can0: 5 %u 0 0 0 0 0 0 9 0 0 0 0 0 0 0\n",
			     7 * in, 7 * in, in, out, in));
}

static struct board_counters advance(struct board_counters *last)
{
	struct polled_files files = { .root = "." };
	struct board_counters growth;

	board_counters_advance(last, &files, &growth);
	polled_files_close(&files);
	return growth;
}

TEST(a_board_with_none_of_the_files_knows_nothing)
{
	struct board_counters last = {}, growth;

	advance(&last);
	growth = advance(&last);
	for (int i = 0; i < NR_BOARD_COUNTERS; i++)
		assert_false(growth.known[i]);
	assert_int_equal(level_of_khz(".").count + level_of_millikelvin(".").count +
				 level_of_free_kib(".").count + level_of_rss_kib(".").count,
			 0);
}

TEST(growth_is_known_from_the_second_reading_on)
{
	struct board_counters last = {}, growth;

	put_text("proc/stat", "cpu  10 10 10 10 10 10 10 0 0 0\ncpu0 1 1 1 1 1 1 1 0 0 0\n");
	put_text("proc/pressure/io", "some avg10=0.00 total=100\nfull avg10=0.00 total=50\n");
	put_packets(10, 20);
	assert_false(advance(&last).known[BOARD_COUNTER_BUSY_NS]);

	put_text("proc/stat", "cpu  11 12 14 110 60 18 26 0 0 0\n");
	put_text("proc/pressure/io", "some avg10=0.00 total=350\nfull avg10=0.00 total=60\n");
	put_packets(13, 25);
	growth = advance(&last);
	assert_int_equal(growth.value[BOARD_COUNTER_BUSY_NS], (1 + 2 + 4 + 8 + 16) * TICK_NS);
	assert_int_equal(growth.value[BOARD_COUNTER_IDLE_NS], 100 * TICK_NS);
	assert_int_equal(growth.value[BOARD_COUNTER_IOWAIT_NS], 50 * TICK_NS);
	assert_int_equal(growth.value[BOARD_COUNTER_STALL_IO_NS], 250000);
	assert_false(growth.known[BOARD_COUNTER_STALL_CPU_NS]);
	assert_int_equal(growth.value[BOARD_COUNTER_PACKETS_IN], 2 * 3);
	assert_int_equal(growth.value[BOARD_COUNTER_PACKETS_OUT], 5);
}

TEST(a_dip_in_idle_time_is_not_counted_again_and_packets_start_afresh)
{
	static const unsigned int readings[] = { 100, 40, 105 };
	struct board_counters last = {}, growth = {};

	array_for_each(reading, readings) {
		put_text("proc/stat", test_printf("cpu  0 0 0 %u 0 0 0\n", *reading));
		put_packets(0, *reading);
		growth = advance(&last);
	}
	assert_int_equal(growth.value[BOARD_COUNTER_IDLE_NS], 5 * TICK_NS);
	assert_int_equal(growth.value[BOARD_COUNTER_PACKETS_OUT], 65);
}

TEST(levels_are_each_clock_and_the_hottest_zone_even_in_frost)
{
	put_text("sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq", "600000\n");
	put_text("sys/devices/system/cpu/cpufreq/policy2/scaling_cur_freq", "1800000\n");
	put_text("sys/devices/system/cpu/cpufreq/policy4/scaling_cur_freq", "<unknown>\n");
	put_text("sys/class/thermal/thermal_zone0/temp", "-25000\n");
	put_text("sys/class/thermal/thermal_zone1/temp", "-10000\n");
	put_text("sys/class/thermal/thermal_zone2/temp", "-274000\n");
	put_text("proc/meminfo", "MemFree:  100 kB\nMemAvailable:   2048 kB\n");

	assert_int_equal(level_of_khz(".").sum, 2400000);
	assert_int_equal(level_of_khz(".").count, 2);
	assert_int_equal(level_of_millikelvin(".").sum, 263150);
	assert_int_equal(level_of_millikelvin(".").count, 1);
	assert_int_equal(level_of_free_kib(".").sum, 2048);
}
