// SPDX-License-Identifier: GPL-2.0
/* Samples of a ring that has had to last: their stacks are told by changes, or left out. */
#include "bench.h"

#define PROGRAM FIELDPROF_FIRST_FILE
#define LEAF fieldprof_frame(PROGRAM, IN_LEAF - LOADED_AT)
#define WORD_OF(member) (offsetof(struct fieldprof_stack, member) / sizeof(u64))

static void start_program(struct bench *bench)
{
	start_with_stacks(bench);
	fake_source_add(&bench->fake, program_install("program", NULL));
}

/* Returns the size of the stack that it has the resolver keep. */
static u16 add_kept(struct bench *bench, int cpu)
{
	struct fieldprof_stack *stack;
	struct fieldprof_sample *sample = program_sample(PROGRAM, IN_SMALL, 16, &stack);
	u16 size = (u8 *)sample + sample->size - (u8 *)stack;
	struct fieldprof_changes *changes =
		sample_add_section(sample, FIELDPROF_SECTION_CHANGES, sizeof(*changes));

	stack_set_word(stack, 1, IN_START);
	stack->registers[FIELDPROF_FP] = STACK_AT;
	changes->stack_bytes = size;
	add_on(bench, cpu, sample);
	resolver_finish(bench->resolver);
	assert_string_equal(take_stack(bench), "138 12f 10b");
	return size;
}

static struct fieldprof_sample *changed_sample(u16 stack_bytes, u16 count, u16 place, u64 word)
{
	struct fieldprof_sample *sample = app_sample(FIELDPROF_CONTEXT_USER, LEAF);
	struct fieldprof_changes *changes;

	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_GOES_ON,
			  FRAMES(LEAF));
	changes = sample_add_section(sample, FIELDPROF_SECTION_CHANGES,
				     fieldprof_changes_bytes(count));
	changes->count = count;
	changes->stack_bytes = stack_bytes;
	if (count) {
		changes->words[0] = word;
		memcpy(changes->words + count, &place, sizeof(place));
	}
	return sample;
}

TEST(changes_add_up_and_each_cpu_has_its_own)
{
	const u16 link = WORD_OF(registers[FIELDPROF_LR]);
	struct bench bench;
	u16 size;

	start_program(&bench);
	size = add_kept(&bench, 0);
	assert_string_equal(stack_of(&bench, changed_sample(size, 0, 0, 0)), "138 12f 10b");
	assert_string_equal(stack_of(&bench, changed_sample(size, 1, link, IN_VARIABLE)),
			    "138 14f 10b");
	add_kept(&bench, 1);
	assert_string_equal(stack_of(&bench,
				     changed_sample(size, 1, WORD_OF(data) + 1, IN_LEAF + 4)),
			    "138 14f !stack");
	finish(&bench);
}

TEST(changes_to_nothing_or_beyond_the_kept_stack_are_refused_or_harmless)
{
	struct fieldprof_sample *sample;
	struct bench bench;
	u16 size;

	start_program(&bench);
	sample = changed_sample(256, 0, 0, 0);
	assert_int_equal(resolver_add(bench.resolver, 0, sample, sample->size), 0);
	for (int i = 0; i < 3000; i++) {
		size = add_kept(&bench, 0);
		sample = changed_sample(i % 4 ? size : random_wide(), 1, random_wide(),
					random_wide());
		resolver_add(bench.resolver, 0, sample, sample->size);
		resolver_finish(bench.resolver);
		window_clear(&bench.window);
	}
	finish(&bench);
}

TEST(a_sample_without_room_for_its_stack_or_its_copy_keeps_its_place_and_says_why)
{
	struct fieldprof_sample *sample;
	struct bench bench;

	start_program(&bench);
	sample = app_sample(FIELDPROF_CONTEXT_USER, LEAF);
	sample_add_section(sample, FIELDPROF_SECTION_NO_ROOM, sizeof(struct fieldprof_no_room));
	assert_string_equal(stack_of(&bench, sample), "138 !room");
	sample = app_sample(FIELDPROF_CONTEXT_KERNEL, SCHEDULE);
	sample_add_section(sample, FIELDPROF_SECTION_NO_ROOM, sizeof(struct fieldprof_no_room));
	assert_string_equal(stack_of(&bench, sample), "schedule !room");
	sample = app_sample(FIELDPROF_CONTEXT_USER, LEAF);
	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_GOES_ON,
			  FRAMES(LEAF));
	assert_string_equal(stack_of(&bench, sample), "138 !table");
	finish(&bench);
}
