// SPDX-License-Identifier: GPL-2.0
/* Stacks that the source has walked itself. */
#include <unistd.h>

#include "bench.h"

#define PROGRAM FIELDPROF_FIRST_FILE
#define IN_PROGRAM(offset) fieldprof_frame(PROGRAM, offset)
#define VFS_READ 0xc0000050
#define SYS_READ 0xc0000090
#define ENTRY 0xc00000c0
#define LINK FIELDPROF_FRAME_LINK

static void start_with_program(struct bench *bench)
{
	start_with_stacks(bench);
	fake_source_add(&bench->fake, program_install("program", "p"));
}

static const char *user_stack(struct bench *bench, enum fieldprof_walk_end end, const u64 *frames,
			      size_t count)
{
	struct fieldprof_sample *sample = sample_begin(FIELDPROF_CONTEXT_USER, frames[0]);

	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, end, frames, count);
	return stack_of(bench, sample);
}

TEST(a_truncated_stack_says_why_and_the_place_where_it_stopped_is_no_frame)
{
	static const char *const expected[FIELDPROF_WALK_ENDS] = {
		[FIELDPROF_WALK_WHOLE] = "138 12f 10b",
		[FIELDPROF_WALK_GOES_ON] = "138 12f !table",
		[FIELDPROF_WALK_NO_RULE] = "138 12f !rule",
		[FIELDPROF_WALK_NO_FILE] = "138 12f !file",
		[FIELDPROF_WALK_GENERATED] = "138 12f !jit",
		[FIELDPROF_WALK_BAD_STACK] = "138 12f !stack",
		[FIELDPROF_WALK_TOO_DEEP] = "138 12f !time",
		[FIELDPROF_WALK_NO_FRAME] = "138 12f !frameless",
	};
	struct bench bench;

	start_with_program(&bench);
	for (int end = 0; end < FIELDPROF_WALK_ENDS; end++)
		assert_string_equal(
			user_stack(&bench, end,
				   FRAMES(IN_PROGRAM(0x138), IN_PROGRAM(0x12f), IN_PROGRAM(0x10b))),
			expected[end]);
	finish(&bench);
}

TEST(a_file_that_could_not_be_read_is_not_said_to_lack_a_rule)
{
	struct bench bench;
	u64 stop;

	start_with_program(&bench);
	stop = fieldprof_frame(fake_source_add(&bench.fake, "gone"), 0x10);
	assert_string_equal(user_stack(&bench, FIELDPROF_WALK_NO_RULE,
				       FRAMES(IN_PROGRAM(0x138), stop)),
			    "138 !file");
	finish(&bench);
}

TEST(the_agents_own_stack_is_marked_only_if_the_source_left_it_out)
{
	struct fieldprof_sample *sample = sample_begin(FIELDPROF_CONTEXT_USER, IN_PROGRAM(0x138));
	struct bench bench;

	start_with_program(&bench);
	sample_add_task(sample, getpid(), "fieldprof");
	assert_string_equal(stack_of(&bench, sample), "138 !self");
	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE,
			  FRAMES(IN_PROGRAM(0x138), IN_PROGRAM(0x12f)));
	assert_string_equal(stack_of(&bench, sample), "138 12f");
	finish(&bench);
}

/* The sample is in schedule(), and the program has made a system call. */
static const char *kernel_stack(struct bench *bench, enum fieldprof_walk_end end, const u64 *frames,
				size_t count)
{
	struct fieldprof_sample *sample = sample_begin(FIELDPROF_CONTEXT_KERNEL, SCHEDULE);

	sample_add_frames(sample, FIELDPROF_SECTION_KERNEL_FRAMES, end, frames, count);
	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE,
			  FRAMES(IN_PROGRAM(0x138)));
	return stack_of(bench, sample);
}

#define assert_kernel_stack(bench, expected, ...)                                           \
	assert_string_equal(kernel_stack(bench, FIELDPROF_WALK_WHOLE, FRAMES(__VA_ARGS__)), \
			    expected)

TEST(user_frames_are_the_callers_of_the_kernels_and_a_gap_between_them_is_marked)
{
	struct bench bench;

	start_with_program(&bench);
	assert_kernel_stack(&bench, "schedule vfs_read sys_read 138", VFS_READ, SYS_READ);
	assert_string_equal(kernel_stack(&bench, FIELDPROF_WALK_TOO_DEEP, FRAMES(VFS_READ)),
			    "schedule vfs_read !time 138");
	assert_string_equal(kernel_stack(&bench, FIELDPROF_WALK_NO_RULE, FRAMES(VFS_READ)),
			    "schedule vfs_read !kernel 138");
	finish(&bench);
}

TEST(the_kernels_link_register_is_a_frame_unless_it_is_stale_or_repeated)
{
	const char *expected = "schedule vfs_read sys_read 138";
	struct bench bench;

	start_with_program(&bench);
	assert_kernel_stack(&bench, expected, LINK, VFS_READ, SYS_READ);
	assert_kernel_stack(&bench, expected, LINK, SCHEDULE + 8, VFS_READ, SYS_READ);
	assert_kernel_stack(&bench, expected, LINK, 0, VFS_READ, SYS_READ);
	assert_kernel_stack(&bench, expected, LINK, 0x1234, VFS_READ, SYS_READ);
	assert_kernel_stack(&bench, expected, FIELDPROF_FRAME_LINK_OR_SLOT, VFS_READ, VFS_READ + 8,
			    SYS_READ);
	assert_kernel_stack(&bench, expected, VFS_READ, SYS_READ, LINK);
	finish(&bench);
}

TEST(an_address_at_a_functions_start_is_in_that_one_only_if_no_call_left_it)
{
	const u64 start_of_sys_read = 0xc0000080;
	struct bench bench;

	start_with_program(&bench);
	assert_kernel_stack(&bench, "schedule vfs_read entry 138", start_of_sys_read, ENTRY + 8);
	assert_kernel_stack(&bench, "schedule sys_read entry 138", FIELDPROF_FRAME_INTERRUPTED,
			    start_of_sys_read, ENTRY + 8);
	finish(&bench);
}
