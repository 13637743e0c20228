// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "event/board.h"
#include "event/topology.h"

/* "CORE:CPU-MASK " for each cluster. */
static const char *clusters(void)
{
	const char *text = "";
	struct board board;

	board_init(&board);
	vec_for_each(cluster, &board.machine.clusters)
		text = test_printf("%s%s:%x ", text, cluster->core ? cluster->core->name : "?",
				   cluster->cpus.words[0]);
	board_free(&board);
	return text;
}

TEST(each_cpu_is_known_by_its_pvr_or_midr)
{
	static const char *const cases[][2] = {
		{ POWERPC_CPU("8020"), "e500v1" }, { POWERPC_CPU("8021"), "e500v2" },
		{ POWERPC_CPU("8023"), "e500mc" }, { POWERPC_CPU("8024"), "e5500" },
		{ POWERPC_CPU("8040"), "e6500" },  { ARM_CPU("c05"), "cortex-a5" },
		{ ARM_CPU("c07"), "cortex-a7" },   { ARM_CPU("c08"), "cortex-a8" },
		{ ARM_CPU("c09"), "cortex-a9" },   { ARM_CPU("c0f"), "cortex-a15" },
		{ ARM_CPU("c0e"), "cortex-a17" },  { ARM_CPU("c0d"), "cortex-a17" },
		{ ARM_CPU("d04"), "cortex-a35" },  { ARM_CPU("d03"), "cortex-a53" },
		{ ARM_CPU("d05"), "cortex-a55" },  { ARM_CPU("d07"), "cortex-a57" },
		{ ARM_CPU("d08"), "cortex-a72" },  { ARM_CPU("d09"), "cortex-a73" },
		{ ARM_CPU("d0b"), "cortex-a76" },
	};

	array_for_each(pair, cases) {
		put_cpus("CPU implementer\t: 0x51\nCPU part\t: 0xd03\n\n", (*pair)[0]);
		assert_string_equal(clusters(), test_printf("?:1 %s:2 ", (*pair)[1]));
	}
}

TEST(a_core_is_known_by_the_name_of_its_pmu)
{
	static const int numbers[] = { 5, 7, 8, 9, 15, 17, 35, 53, 55, 57, 72, 73, 76 };

	put_cpus("", "");
	array_for_each(number, numbers) {
		const char *pmu = test_printf("armv%d_cortex_a%d", *number < 35 ? 7 : 8, *number);

		put_pmu(pmu, "8\n", "0-1\n");
		assert_string_equal(clusters(), test_printf("cortex-a%d:3 ", *number));
		put_text(pmu_path(pmu, "cpus"), "\n");
	}
}

TEST(an_unknown_arm_core_gets_the_events_of_its_architecture)
{
	put_cpus(ARM_CPU("fff"), ARM_CPU("fff"));
	put_pmu("armv7_krait", "8\n", "0\n");
	put_pmu("armv9_cortex_x9", "9\n", "1\n");
	assert_string_equal(clusters(), "armv7:1 armv8:2 ");
}

TEST(an_offline_cpu_is_like_the_others_of_its_pmu)
{
	put_cpus(A53, A72);
	put_text("sys/devices/system/cpu/possible", "0-3\n");
	put_pmu("armv8_pmuv3_0", "8\n", "0,2\n");
	put_pmu("armv8_pmuv3_1", "9\n", "1,3\n");
	assert_string_equal(clusters(), "cortex-a53:5 cortex-a72:a ");
}

TEST(topology_counts_cpus_and_their_distinct_siblings)
{
	struct board board;

	put_cpus(A53, A53);
	put_text("sys/devices/system/cpu/present", "0-3\n");
	put_text("sys/devices/system/cpu/online", "0-1\n");
	put_text("sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0-1\n");
	put_text("sys/devices/system/cpu/cpu1/topology/thread_siblings_list", "0-1\n");
	board_init(&board);
	assert_true(topology_value(&board.machine, "num_cpus") == 4);
	assert_true(topology_value(&board.machine, "num_cpus_online") == 2);
	assert_true(topology_value(&board.machine, "num_cores") == 1);
	assert_true(topology_value(&board.machine, "num_dies") == 1);
	assert_true(topology_value(&board.machine, "smt_on") == 1);
	assert_true(isnan(topology_value(&board.machine, "slots")));
	board_free(&board);
}

TEST(a_cpuid_matches_its_own_revision_and_later_ones)
{
	assert_true(topology_has_cpuid(0x410fd493, "0x410fd493") == 1);
	assert_true(topology_has_cpuid(0x411fd490, "0x410fd493") == 1);
	assert_true(topology_has_cpuid(0x410fd492, "0x410fd493") == 0);
	assert_true(topology_has_cpuid(0x410fd4f3, "0x410fd493") == 0);
	assert_true(topology_has_cpuid(NAN, "0x410fd493") == 0);
}
