// SPDX-License-Identifier: GPL-2.0
/* Walks through a small arm64 program, from made-up registers and stack words. */
#include "bench.h"

#define PROGRAM FIELDPROF_FIRST_FILE

static struct fieldprof_sample *sample;
static struct fieldprof_stack *stack;

/* The sample is in leaf(), which @caller called, and has so many bytes of stack. */
static void start_in_leaf(struct bench *bench, u64 caller, u16 data_bytes)
{
	start_with_stacks(bench);
	fake_source_add(&bench->fake, program_install("program", NULL));
	sample = program_sample(PROGRAM, caller, data_bytes, &stack);
}

#define assert_walk(bench, frames) assert_string_equal(stack_of(bench, sample), frames)

TEST(callers_are_given_by_an_address_inside_their_call)
{
	struct bench bench;

	start_in_leaf(&bench, IN_SMALL, 16);
	stack_set_word(stack, 1, IN_START);
	assert_walk(&bench, "138 12f 10b");
	finish(&bench);
}

TEST(samples_that_differ_only_in_the_link_register_get_different_callers)
{
	struct bench bench;

	start_in_leaf(&bench, 0, 16);
	stack_set_word(stack, 1, IN_START);
	stack->registers[FIELDPROF_FP] = STACK_AT;
	for (int i = 0; i < 2; i++) {
		stack->registers[FIELDPROF_LR] = IN_SMALL;
		assert_walk(&bench, "138 12f 10b");
		stack->registers[FIELDPROF_LR] = IN_VARIABLE;
		assert_walk(&bench, "138 14f 10b");
		stack->registers[FIELDPROF_LR] = IN_START;
		assert_walk(&bench, "138 10b");
	}
	finish(&bench);
}

TEST(a_signed_return_address_loses_its_signature)
{
	struct bench bench;

	start_in_leaf(&bench, IN_SMALL | 0x0012ULL << 48, 16);
	stack_set_word(stack, 1, IN_START | 0x007fULL << 48);
	assert_walk(&bench, "138 12f 10b");
	finish(&bench);
}

TEST(a_word_that_follows_no_call_is_no_frame)
{
	static const u64 words[] = { 0, IN_START - 4, IN_LEAF + 4, STACK_AT };
	struct bench bench;

	start_in_leaf(&bench, IN_SMALL, FIELDPROF_MAX_STACK_BYTES);
	array_for_each(word, words) {
		stack_set_word(stack, 1, *word);
		assert_walk(&bench, "138 12f !stack");
	}
	finish(&bench);
}

TEST(a_stack_that_outgrows_its_copy_is_not_called_corrupt)
{
	struct bench bench;

	start_in_leaf(&bench, IN_LARGE, FIELDPROF_MAX_STACK_BYTES);
	assert_walk(&bench, "138 11b !copy");
	stack->data_bytes = 4096;
	assert_walk(&bench, "138 11b !copy");

	sample = program_sample(PROGRAM, IN_LARGE, 0x4000, &stack);
	stack_set_word(stack, 0x3ff8 / sizeof(u64), IN_START);
	assert_walk(&bench, "138 11b 10b");
	stack->data_bytes--;
	assert_walk(&bench, "138 11b !copy");
	finish(&bench);
}

TEST(a_frame_pointer_that_leaves_the_stack_is_corrupt)
{
	static const struct {
		u64 fp;
		const char *frames;
	} cases[] = {
		{ STACK_AT + (600 << 10), "138 14f !copy" },
		/* The module ends a copy wherever its time for the sample runs out. */
		{ STACK_AT + 8192, "138 14f !copy" },
		{ STACK_AT - 8192, "138 14f !stack" },
		{ STACK_AT + (64 << 20), "138 14f !stack" },
		{ 0x4141414141414140, "138 14f !stack" },
	};
	struct bench bench;

	start_in_leaf(&bench, IN_VARIABLE, 4096);
	array_for_each(one, cases) {
		stack->registers[FIELDPROF_FP] = one->fp;
		assert_walk(&bench, one->frames);
	}
	finish(&bench);
}

TEST(the_walk_goes_on_from_where_the_module_stopped)
{
	struct bench bench;

	start_in_leaf(&bench, 0, 16);
	stack->pc = IN_SMALL;
	stack->interrupted = false;
	stack_set_word(stack, 1, IN_START);
	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_GOES_ON,
			  FRAMES(sample->ip, fieldprof_frame(PROGRAM, 0x12f)));
	assert_walk(&bench, "138 12f 10b");
	finish(&bench);
}

TEST(the_source_is_given_each_table_once)
{
	struct bench bench;

	start_in_leaf(&bench, IN_SMALL, 16);
	stack_set_word(stack, 1, IN_START);
	for (int i = 0; i < 3; i++)
		assert_walk(&bench, "138 12f 10b");
	assert_int_equal(bench.fake.files.at[PROGRAM].tables, 1);
	assert_int_equal(bench.fake.files.at[PROGRAM].withheld, 0);
	finish(&bench);
}
