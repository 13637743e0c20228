// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "source/cpus.h"
#include "event/board.h"

static const char *format(const char *list)
{
	struct cpuset cpus;

	assert_true(cpuset_parse(&cpus, list));
	return test_printf("%s", cpus_text(&cpus));
}

TEST(cpus_are_written_as_ranges)
{
	assert_string_equal(format("3"), "CPU 3");
	assert_string_equal(format("0,1,2,5,7,8"), "CPUs 0-2,5,7-8");
	assert_string_equal(format("31,32,1022,1023"), "CPUs 31-32,1022-1023");
}

TEST(a_list_that_is_too_long_is_cut_off)
{
	struct cpuset cpus = {};
	const char *text;

	for (int cpu = 900; cpu < CPUSET_MAX; cpu++)
		if (cpu % 3)
			cpuset_add(&cpus, cpu);
	text = test_printf("%s", cpus_text(&cpus));
	assert_contains(text, "CPUs 901-902,904-905,");
	assert_string_equal(text + strlen(text) - strlen(",..."), ",...");
	assert_in_range(strlen(text), 1, CPUS_TEXT_BYTES - 1);
}

TEST(a_cpu_is_without_a_pmu_only_if_others_have_one)
{
	struct cpuset cpus;
	struct board board;

	put_cpus(A53, A72);
	board_init(&board);
	cpus = cpus_without_pmu(&board.machine);
	assert_int_equal(cpuset_count(&cpus), 0);
	board_free(&board);

	put_pmu("armv8_cortex_a53", "8\n", "0\n");
	board_init(&board);
	cpus = cpus_without_pmu(&board.machine);
	assert_string_equal(cpus_text(&cpus), "CPU 1");
	board_free(&board);
}

TEST(visits_reach_each_cpu_and_leave_the_affinity_as_it_was)
{
	struct cpuset before = cpus_allowed(), after;
	struct home home = cpus_leave();
	struct machine machine = { .root = "", .cpus = before };

	for_each_cpu(cpu, &before) {
		assert_true(cpus_visit(cpu));
		assert_int_equal(sched_getcpu(), cpu);
	}
	cpus_return(&machine, &home);
	after = cpus_allowed();
	assert_memory_equal(&after, &before, sizeof(after));
}
