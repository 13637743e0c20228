// SPDX-License-Identifier: GPL-2.0
#include "measure/simplify_events.h"
#include "support/files.h"
#include "support/test.h"

#define PMU "sys/bus/event_source/devices/armv8_pmuv3/"

/* "NAME:CPU-MASK" for each event, with a ! if it is confined, on an A53 and an A72 of one PMU. */
static const char *simplified(const char *list)
{
	const char *text = "";
	struct catalog catalog;
	struct machine machine;
	event_vec events = {};
	struct error err;

	put_text("sys/devices/system/cpu/possible", "0-1\n");
	put_text("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd03\n\n"
				 "processor\t: 1\nCPU implementer\t: 0x41\nCPU part\t: 0xd08\n\n");
	put_text(PMU "type", "8\n");
	put_text(PMU "cpus", "0-1\n");
	catalog_init(&catalog);
	machine_init(&machine, ".", &catalog);
	assert_int_equal(event_parse(&machine, list, &events, NULL, &err), 0);

	simplify_groups(&events);
	simplify_confined(&machine, &events);
	vec_for_each(event, &events)
		text = test_printf("%s%s:%x%s ", text, event->name, event->cpus.words[0],
				   event->confined ? "!" : "");
	event_vec_free(&events);
	machine_free(&machine);
	catalog_free(&catalog);
	return text;
}

TEST(events_that_are_alike_on_every_core_of_a_pmu_become_one)
{
	assert_string_equal(simplified("cycles,instructions"), "cycles:3 instructions:3 ");
}

TEST(nothing_is_merged_if_one_event_must_stay_confined)
{
	assert_string_equal(simplified("cycles,EXT_SNOOP"), "cycles:1! cycles:2! EXT_SNOOP:1! ");
}

TEST(a_raw_code_stays_apart_for_each_kind_of_core)
{
	assert_string_equal(simplified("rc8"), "rc8:1! rc8:2! ");
}

TEST(groups_that_are_broken_up_count_each_event_once)
{
	assert_string_equal(simplified("{cycles,instructions},{cycles,faults}"),
			    "cycles:3 instructions:3 faults:3 ");
}
