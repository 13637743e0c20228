// SPDX-License-Identifier: GPL-2.0
#include "event/board.h"
#include "event/pmu.h"

static const char *show_system(const struct event *event)
{
	return test_printf("%s %s %llx on %x%s x%g%s", event->pmu, show_code(event),
			   event->config[1], event->cpus.words[0], event->system ? " once" : "",
			   event->scale, event->unit);
}

TEST(a_unit_matches_a_pmu_without_its_instance)
{
	assert_true(pmu_matches("imx8_ddr0", "imx8_ddr"));
	assert_true(pmu_matches("imx8_ddr12", "IMX8_DDR12"));
	assert_true(pmu_matches("imx8_ddr1", "imx?_ddr*"));
	assert_true(pmu_matches("uncore_imc_3", "iMC"));
	assert_true(pmu_matches("hisi_sccl3_ddrc0_1", "hisi_sccl,ddrc"));
	assert_true(pmu_matches("arm_dmc620_10008c000", "arm_dmc620"));
	assert_false(pmu_matches("imx8_ddr12", "imx8_ddr1"));
	assert_false(pmu_matches("imx8_ddr0", "imx8"));
	assert_false(pmu_matches("imx8_dead", "imx8"));
	assert_false(pmu_matches("hisi_sccl3_hha0", "hisi_sccl,ddrc"));
}

TEST(an_entry_opens_once_on_each_instance_that_its_compat_matches)
{
	put_cpus(A53, A53);
	put_ddr("imx8_ddr0", "10\n", "i.MX8MM\n");
	put_ddr("imx8_ddr1", "11\n", "i.MX8MM\n");
	put_ddr("imx8_ddr2", "12\n", "i.MX8MM2\n");
	assert_string_equal(parse_as("IMX8_DDR.read_cycles", show_system),
			    "imx8_ddr0 10:2a 0 on 2 once x1\nimx8_ddr1 11:2a 0 on 2 once x1\n");
	assert_string_equal(codes("imx8_ddr1/imx8_ddr.read_cycles/"), "11:2a\n");
	assert_contains(codes("imx8_ddr.raed_cycles"), "Did you mean imx8_ddr.read_cycles?");
}

TEST(a_sysfs_event_has_its_scale_and_unit_and_takes_further_terms)
{
	put_ddr("ddr0", "10\n", "x\n");
	put_text(pmu_path("ddr0", "events/axid-read.scale"), "0.25\n");
	put_text(pmu_path("ddr0", "events/axid-read.unit"), "MiB\n");
	assert_string_equal(parse_as("ddr/AXID-READ,axi_mask=0xffff,axi_id=3/", show_system),
			    "ddr0 10:41 ffff0003 on 2 once x0.25MiB\n");
}

TEST(a_name_is_not_taken_for_a_raw_code)
{
	put_ddr("ddr0", "10\n", "x\n");
	assert_string_equal(codes("ddr/read/"), "10:35\n");
	assert_string_equal(codes("read"), "10:35\n");
	assert_string_equal(codes("ddr/r1f/"), "10:1f\n");
}

TEST(a_value_is_spread_over_the_ranges_of_its_format)
{
	put_ddr("ddr0", "10\n", "x\n");
	put_text(pmu_path("ddr0", "format/event"), "config:0-3,8-11,63\n");
	assert_string_equal(codes("ddr0/event=0x1ab/"), "10:8000000000000a0b\n");
	assert_contains(codes("ddr0/event=0x200/"), "does not fit");
	put_text(pmu_path("ddr0", "format/event"), ":0-3\n");
	assert_contains(codes("ddr0/event=1/"), "does not fit");
}

TEST(every_part_of_an_entrys_code_reaches_the_config)
{
	put_ddr("mesh_0", "10\n", "43601\n");
	put_text(pmu_path("mesh_0", "format/type"), "config:0-15\n");
	put_text(pmu_path("mesh_0", "format/eventid"), "config:16-26\n");
	put_text("user/a.json",
		 "[{\"EventName\": \"miss\", \"NodeType\": \"0x5\", \"EventidCode\": 2, "
		 "\"UMask\": \"0x0\", \"Unit\": \"mesh\", \"Compat\": \"(434|436).*\"}]");
	assert_string_equal(codes("miss"), "10:20005\n");
}
