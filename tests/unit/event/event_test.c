// SPDX-License-Identifier: GPL-2.0
#include "event/board.h"

/* "NAME MEANING PMU CORE TYPE:CONFIG CPU-MASK PERIOD" */
static const char *show_all(const struct event *event)
{
	return test_printf("%s %s %s %s %s %x %llu%s%s", event->name, event->meaning, event->pmu,
			   event->core, show_code(event), event->cpus.words[0], event->period,
			   event->exclude_user ? " -user" : "",
			   event->exclude_kernel ? " -kernel" : "");
}

static const char *parse(const char *list)
{
	return parse_as(list, show_all);
}

static const char *show_grouping(const struct event *event)
{
	return test_printf("%s %u %x%s%s", event->meaning, event->group, event->cpus.words[0],
			   event->one_sample ? " S" : "", event->confined ? " confined" : "");
}

static void put_e500(const char *cpu)
{
	put_cpus(cpu, cpu);
	put_pmu("cpu", "4\n", NULL);
}

TEST(an_e500v2_has_the_events_of_the_v1_in_any_letter_case)
{
	put_e500(E500V2);
	assert_string_equal(parse("cpu_clk:45000, BRANCHES_MISPREDICTED:u"),
			    "cpu_clk cycles cpu e500v2 4:1 3 45000\n"
			    "BRANCHES_MISPREDICTED:u branch-misses:u cpu e500v2 4:f 3 0 -kernel\n");
	assert_contains(parse("cycles,CPU_CLK"), "are the same event");
}

TEST(a_name_merges_across_kinds_of_core_and_a_raw_code_does_not)
{
	put_cpus(A53, A15);
	put_pmu("armv7_cortex_a15", "9\n", "1\n");
	put_pmu("armv8_cortex_a53", "8\n", "0\n");
	assert_string_equal(parse("cpu-cycles,r0xC0"),
			    "cpu-cycles cycles armv7_cortex_a15 cortex-a15 9:ff 2 0\n"
			    "cpu-cycles cycles armv8_cortex_a53 cortex-a53 8:11 1 0\n"
			    "r0xC0 cortex-a15/rc0/ armv7_cortex_a15 cortex-a15 9:c0 2 0\n"
			    "r0xC0 cortex-a53/rc0/ armv8_cortex_a53 cortex-a53 8:c0 1 0\n");
	assert_contains(parse("BRANCHES_FINISHED"), "another kind of core");
}

TEST(a_lone_pmu_is_known_by_its_core_rather_than_its_driver)
{
	put_cpus(A53, A53);
	put_pmu("armv7_cortex_a15", "8\n", "0-1\n");
	assert_string_equal(parse("l1d-write-miss:k"),
			    "l1d-write-miss:k l1-dcache-store-misses:k armv7_cortex_a15 cortex-a53 "
			    "3:10100 3 0 -user\n");
}

TEST(without_a_pmu_there_is_still_the_timer)
{
	put_cpus("", "");
	put_pmu("software", "1\n", NULL);
	assert_string_equal(parse("cpu-clock,cycles"), "cpu-clock cpu-clock software  1:0 3 0\n"
						       "cycles cycles   0:0 3 0\n");
}

TEST(perfs_spellings_give_the_kernels_codes_in_any_letter_case)
{
	static const char *const cases[][2] = {
		{ "CYCLES", "0:0\n" },
		{ "Branch-Instructions", "0:4\n" },
		{ "idle-cycles-backend", "0:8\n" },
		{ "cs", "1:3\n" },
		{ "FAULTS:u", "1:2\n" },
		{ "L1-dcache-load-misses", "3:10000\n" },
		{ "llc-stores", "3:102\n" },
		{ "Data-TLB-prefetch-miss", "3:10203\n" },
		{ "r0c", "4:c\n" },
		{ "R0X1F:k", "4:1f\n" },
		{ "rad", "4:ad\n" },
		{ "cpu/event=0x11/", "4:11\n" },
		{ "CPU/EVENT = 17/u", "4:11\n" },
		{ "cpu/config=0x123456789/", "4:123456789\n" },
		{ "cpu/r12/", "4:12\n" },
		{ "cpu/btb_hits/", "4:11\n" },
		{ "e500v2/event=3/", "4:3\n" },
		{ " cycles ,\tinstructions, ", "0:0\n0:1\n" },
	};

	put_e500(E500V2);
	array_for_each(pair, cases)
		assert_string_equal(codes((*pair)[0]), (*pair)[1]);
}

TEST(oprofiles_numbers_are_period_unit_mask_kernel_and_user)
{
	put_e500(E500V2);
	assert_string_equal(parse("CPU_CLK:7500:0:1:1"), "CPU_CLK cycles cpu e500v2 4:1 3 7500\n");
	assert_string_equal(parse("CPU_CLK:7500:0:0:1"),
			    "CPU_CLK:u cycles:u cpu e500v2 4:1 3 7500 -kernel\n");
	assert_string_equal(parse("CPU_CLK:5000000000:0:1:0"),
			    "CPU_CLK:k cycles:k cpu e500v2 4:1 3 5000000000 -user\n");
	assert_contains(parse("CPU_CLK:7500:0:0:0"), "give a period of 0, a unit mask, or neither");
	assert_contains(parse("CPU_CLK:7500:1"), "give a period of 0, a unit mask, or neither");
}

TEST(an_e500_has_no_event_for_wraps_that_never_happen)
{
	put_e500(E500V2);
	assert_contains(codes("PMC0_OVERFLOW"), "unknown event");
	assert_contains(codes("r52"), "the driver lets no counter wrap");
	assert_contains(codes("cpu/event=85/"), "the driver lets no counter wrap");
	assert_string_equal(codes("r51,r56"), "4:51\n4:56\n");
}

TEST(terms_give_a_name_and_a_period)
{
	put_e500(E500V2);
	assert_string_equal(parse("CPU_CLK/name=clock,period=99/"),
			    "clock cycles cpu e500v2 4:1 3 99\n");
	assert_string_equal(parse("cpu-clock/period=99/"),
			    "cpu-clock/period=99/ cpu-clock software  1:0 3 99\n");
}

TEST(an_e500_threshold_goes_into_bits_32_and_40_of_the_events_that_take_one)
{
	put_e500(E500V2);
	assert_string_equal(codes("DLFB_LOAD_MISS_CYCLES/threshold=63,threshold_multiplier=7/"),
			    "4:73f0000004c\n");
	assert_contains(codes("DLFB_LOAD_MISS_CYCLES/threshold=64/"), "64 does not fit");
	assert_contains(codes("CPU_CLK/threshold=1/"), "takes no threshold");
	assert_contains(codes("cpu/event=128/"), "128 does not fit");
	put_e500(POWERPC_CPU("8040"));
	assert_string_equal(codes("cpu/event=511/"), "4:1ff\n");
	assert_contains(codes("cpu/event=76,threshold=1/"), "no term 'threshold'");
}

TEST(groups_are_numbered_and_pass_their_modifiers_on)
{
	put_e500(E500V2);
	assert_string_equal(parse_as("{cycles,instructions}:Su,faults,{branches,cs}",
				     show_grouping),
			    "cycles:u 1 3 S\ninstructions:u 1 3 S\npage-faults 0 3\n"
			    "branches 2 3\ncontext-switches 2 3\n");
	assert_string_equal(codes("{cycles,r2},{cycles,r3}"), "0:0\n4:2\n0:0\n4:3\n");
	assert_contains(codes("{cycles,cpu-cycles}"), "the same event");
}

TEST(each_kind_of_core_has_its_own_copy_of_a_group)
{
	put_big_little();
	assert_string_equal(parse_as("{cycles,faults}", show_grouping),
			    "cycles 1 1 confined\ncycles 1 2 confined\n"
			    "page-faults 1 1 confined\npage-faults 1 2 confined\n");
}

TEST(a_kind_of_core_that_cannot_count_an_event_is_named)
{
	put_big_little();
	assert_string_equal(codes("branches"),
			    "8:c\nCortex-A72 (armv8_cortex_a72) cannot count branches, "
			    "so its CPUs are left out of that event\n");
	assert_contains(codes("INST_SPEC"), "9:1b\nCortex-A53 (armv8_cortex_a53) cannot count");
	assert_contains(codes("ref-cycles"), "cannot count ref-cycles");
	assert_string_equal(codes("cortex-a72/r11/,armv8_cortex_a53/INST_RETIRED/"), "9:11\n8:8\n");
}

TEST(one_pmu_over_two_kinds_of_core_gives_an_event_confined_to_each)
{
	put_cpus(A53, A72);
	put_pmu("armv8_pmuv3", "8\n", "0-1\n");
	assert_string_equal(parse_as("cycles,r8", show_grouping),
			    "cycles 0 1 confined\ncycles 0 2 confined\n"
			    "cortex-a53/r8/ 0 1 confined\ncortex-a72/r8/ 0 2 confined\n");
}

TEST(an_event_that_an_armv8_pmu_denies_having_is_refused)
{
	put_cpus(A53, A53);
	put_pmu("armv8_pmuv3", "8\n", "0-1\n");
	put_text(pmu_path("armv8_pmuv3", "events/cpu_cycles"), "event=0x0011\n");
	assert_string_equal(codes("CPU_CYCLES,LD_DEP_STALL"), "8:11\n8:e7\n");
	assert_contains(codes("L1D_CACHE"), "does not have the event");
}

TEST(bad_spellings_are_named_and_near_ones_get_a_suggestion)
{
	static const char *const cases[][2] = {
		{ "cycles,cylces", "unknown event 'cylces'. Did you mean cycles?" },
		{ "blocked", "with --off-cpu" },
		{ "cycles,runnable", "with --off-cpu" },
		{ "cpu-clk", "Did you mean CPU_CLK?" },
		{ "L1-dcache-load-mises", "Did you mean L1-dcache-load-misses?" },
		{ "cycles:x", "unknown modifier ':x'" },
		{ "cycles:S", "unknown modifier ':S'" },
		{ "r10000000000000000", "unknown event" },
		{ ",", "expected a name" },
		{ "{}", "expected a name" },
		{ "{cycles,{r1}}", "expected a name" },
		{ "{cycles", "expected a closing '}'" },
		{ "cycles instructions", "expected a comma" },
		{ "cpu/event=1", "expected a closing '/'" },
		{ "cpu//", "names no event" },
		{ "cpu/event=x/", "takes a number" },
		{ "gpu/event=1/", "unknown event or PMU 'gpu'" },
	};

	put_e500(E500V2);
	array_for_each(pair, cases)
		assert_contains(codes((*pair)[0]), (*pair)[1]);
}

TEST(a_damaged_list_gives_events_or_an_error)
{
	static const char signs[] = "{}/,:= uS0r";
	struct board board;

	put_e500(E500V2);
	board_init(&board);
	for (int round = 0; round < 500; round++) {
		char list[] = "{r1:u,cpu/event=2,name=a/k}:S,CPU_CLK:9:0:1:0,cs/period=1/";
		event_vec events = {};
		struct error err;

		for (int i = 0; i < 3; i++)
			list[random_below(sizeof(list) - 1)] = signs[random_below(sizeof(signs))];
		if (!event_parse(&board.machine, list, &events, NULL, &err))
			assert_true(events.len);
		event_vec_free(&events);
	}
	board_free(&board);
}

TEST(an_imported_event_means_what_it_would_on_its_own_board)
{
	static const char *const meanings[][2] = {
		{ "CPU_CLK:45000", "cycles" },
		{ "r11", "big/r11/" },
		{ "sched:sched_switch", "sched:sched_switch" },
	};
	struct catalog catalog;
	event_vec events = {};

	catalog_init(&catalog);
	array_for_each(pair, meanings) {
		event_describe(&catalog, (*pair)[0], "big", "", &events);
		assert_string_equal(vec_last(&events)->meaning, (*pair)[1]);
	}
	assert_int_equal(events.at->period, 45000);
	event_vec_free(&events);
	catalog_free(&catalog);
}

TEST(a_list_or_modifiers_of_absurd_length_are_refused)
{
	assert_contains(codes(test_printf("%16385s", "cycles")), "longer than 16384 bytes");
	assert_contains(codes(test_printf("{cycles}:%128s", "u")), "expected a few modifiers");
}
