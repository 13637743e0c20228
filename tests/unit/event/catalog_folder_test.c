// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "event/board.h"

#define EVENT(name, code) "[{\"EventName\": \"" name "\", \"EventCode\": \"" code "\"}]"

static const char *show_meaning(const struct event *event)
{
	return test_printf("%s %s", event->meaning, show_code(event));
}

TEST(a_folder_named_after_a_core_is_for_that_core_alone)
{
	put_big_little();
	put_text("user/cortex-a57/mine.json", EVENT("MINE", "0xf1"));
	put_text("user/all.json", EVENT("OURS", "0xf2"));
	put_text("user/notes.txt", "not JSON");
	assert_contains(codes("mine"), "9:f1\nCortex-A53 (armv8_cortex_a53) cannot count");
	assert_string_equal(codes("ours"), "8:f2\n9:f2\n");
}

TEST(the_users_entry_replaces_a_built_in_one)
{
	put_cpus(E500V2, E500V2);
	put_text("user/e500v2/mine.json", EVENT("btb_hits", "0x70"));
	assert_string_equal(codes("BTB_HITS"), "4:70\n");
}

TEST(a_core_file_makes_a_new_core_that_extends_another)
{
	put_cpus(ARM_CPU("d41"), ARM_CPU("d41"));
	put_pmu("armv8_pmuv3", "8\n", "0-1\n");
	put_text("user/new/core.json", "{\"Cpuid\": \"midr:41:d41\", \"Extends\": \"armv8\"}");
	put_text("user/new/a.json", EVENT("MINE", "0xf1"));
	assert_string_equal(codes("mine,INST_RETIRED"), "8:f1\n8:8\n");
}

TEST(events_in_a_folder_of_no_known_core_are_left_out_aloud)
{
	put_cpus(A53, A53);
	put_text("user/other/a.json", EVENT("MINE", "0xf1"));
	assert_contains(codes("mine"), "unknown event");
	assert_contains(codes("cs"), "the events in user/other/ are left out");
}

TEST(a_standard_event_has_the_code_of_each_cores_architecture)
{
	put_cpus(A53, A15);
	put_pmu("armv7_cortex_a15", "9\n", "1\n");
	put_pmu("armv8_cortex_a53", "8\n", "0\n");
	put_text("user/a.json", "[{\"ArchStdEvent\": \"cpu_cycles\"}]");
	assert_string_equal(parse_as("CPU_CYCLES", show_meaning), "cycles 9:ff\ncycles 8:11\n");
}

TEST(an_architectures_file_gives_a_core_only_what_it_names)
{
	put_cpus(A53, A53);
	put_text("user/recommended.json", EVENT("NAMED", "0xf1"));
	put_text("user/common-and-microarch.json", EVENT("UNNAMED", "0xf2"));
	put_text("user/cortex-a53/a.json", "[{\"ArchStdEvent\": \"NAMED\"}]");
	assert_string_equal(codes("named"), "4:f1\n");
	assert_contains(codes("unnamed"), "unknown event");
}

TEST(a_link_back_to_a_folder_is_not_followed)
{
	string_vec files = {};

	put_text("user/b/a.json", "[]");
	put_text("user/b/core.json", "{}");
	assert_int_equal(symlink("..", "user/b/up"), 0);
	catalog_find_files("user/", &files);
	assert_string_equal(join_lines(&files), "user/b/core.json\nuser/b/a.json\n");
	string_vec_free(&files);
}
