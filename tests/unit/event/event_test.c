// SPDX-License-Identifier: GPL-2.0
#include "event/event.h"
#include "support/files.h"
#include "support/test.h"

#define A53 "CPU implementer\t: 0x41\nCPU part\t: 0xd03\n\n"
#define A15 "CPU implementer\t: 0x41\nCPU part\t: 0xc0f\n\n"
#define E500V2 "cpu\t\t: e500v2\nrevision\t: 2.2 (pvr 8021 0022)\n\n"

static void put_cpus(const char *first, const char *second)
{
	put_text("sys/devices/system/cpu/possible", "0-1\n");
	put_text("proc/cpuinfo",
		 test_printf("processor\t: 0\n%sprocessor\t: 1\n%s", first, second));
}

static void put_pmu(const char *name, const char *type, const char *cpus)
{
	put_text(test_printf("sys/bus/event_source/devices/%s/type", name), type);
	if (cpus)
		put_text(test_printf("sys/bus/event_source/devices/%s/cpus", name), cpus);
}

/* A line for each event, "NAME MEANING PMU CORE TYPE:CONFIG CPU-MASK PERIOD"; or the error. */
static const char *parse(const char *list)
{
	const char *text = "";
	struct catalog catalog;
	struct machine machine;
	event_vec events = {};
	struct error err;
	struct warnings warnings = {};
	int ret;

	catalog_init(&catalog);
	machine_init(&machine, ".", &catalog);
	ret = event_parse(&machine, list, &events, &warnings, &err);
	vec_for_each(event, &events)
		text = test_printf("%s%s %s %s %s %u:%llx %x %llu%s%s\n", text, event->name,
				   event->meaning, event->pmu, event->core, event->type,
				   event->config[0], event->cpus.words[0], event->period,
				   event->exclude_user ? " -user" : "",
				   event->exclude_kernel ? " -kernel" : "");
	event_vec_free(&events);
	machine_free(&machine);
	catalog_free(&catalog);
	return ret ? test_printf("%s", err.cause) : text;
}

TEST(an_e500v2_has_the_events_of_the_v1_in_any_letter_case)
{
	put_cpus(E500V2, E500V2);
	put_pmu("cpu", "4\n", NULL);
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
			    "cpu-cycles cycles armv7_cortex_a15 cortex-a15 0:0 2 0\n"
			    "cpu-cycles cycles armv8_cortex_a53 cortex-a53 0:0 1 0\n"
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

TEST(bad_spellings_are_named)
{
	assert_string_equal(parse("cycles,cylces"), "unknown event 'cylces'");
	assert_string_equal(parse("cycles:x"), "unknown modifier ':x'");
	assert_contains(parse("r10000000000000000"), "unknown event");
	assert_contains(parse(","), "unknown event");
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
