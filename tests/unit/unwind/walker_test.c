// SPDX-License-Identifier: GPL-2.0
/* Walks through a small arm64 program, from made-up registers and stack words. */
#include <endian.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/elf_image.h"
#include "support/files.h"
#include "support/test.h"
#include "support/tracking.h"
#include "unwind/walker.h"

#define LOADED_AT 0x400000
#define STACK_AT 0x70000000
#define SPACE 7

/* Return addresses, and an address in leaf(). */
#define IN_START (LOADED_AT + 0x10c)
#define IN_LARGE (LOADED_AT + 0x11c)
#define IN_SMALL (LOADED_AT + 0x130)
#define IN_VARIABLE (LOADED_AT + 0x150)
#define IN_LEAF (LOADED_AT + 0x138)

static const u32 program[] = {
	0xd280001d, /* 100 start: mov x29, #0 */
	0xd280001e, /*            mov x30, #0 */
	0x94000008, /*            bl  small */
	0x14000000, /*            b   . */
	0xd14013ff, /* 110 large: sub sp, sp, #0x4000 */
	0xf91ffffe, /*            str x30, [sp, #0x3ff8] */
	0x94000008, /*            bl  leaf */
	0xf95ffffe, /*            ldr x30, [sp, #0x3ff8] */
	0x914013ff, /*            add sp, sp, #0x4000 */
	0xd65f03c0, /*            ret */
	0xa9bf7bfd, /* 128 small: stp x29, x30, [sp, #-16]! */
	0x94000003, /*            bl  leaf */
	0xa8c17bfd, /*            ldp x29, x30, [sp], #16 */
	0xd65f03c0, /*            ret */
	0xd503201f, /* 138 leaf:  nop */
	0xd65f03c0, /*            ret */
	0xa9bf7bfd, /* 140 variable: stp x29, x30, [sp, #-16]! */
	0x910003fd, /*            mov x29, sp */
	0xcb2063ff, /*            sub sp, sp, x0 */
	0x97fffffb, /*            bl  leaf */
	0x910003bf, /*            mov sp, x29 */
	0xa8c17bfd, /*            ldp x29, x30, [sp], #16 */
	0xd65f03c0, /*            ret */
};

struct bench {
	struct tracker *tracker;
	struct images images;
	struct walker *walker;
	struct fieldprof_stack *stack;
	u64 *words;
};

/* The sample is in leaf(), which @caller called, and has so many bytes of stack. */
static void start(struct bench *bench, u64 caller, u32 data_bytes)
{
	bytes file = image_build(&(struct image){ .is_64 = true, .machine = EM_AARCH64 });

	for (size_t i = 0; i < ARRAY_SIZE(program); i++)
		memcpy(file.at + IMAGE_CODE_OFFSET + 4 * i, &(u32){ htole32(program[i]) }, 4);
	put_file("program", file.at, file.len);
	bench->tracker = tracker_new();
	tracker_exec(bench->tracker, 0, getpid(), "program");
	map_file(bench->tracker, getpid(), LOADED_AT, "program");
	images_init(&bench->images);
	bench->walker = walker_new(bench->tracker, &bench->images);

	bench->stack = until_test_ends(calloc(1, sizeof(*bench->stack) + data_bytes));
	*bench->stack = (struct fieldprof_stack){
		.space = SPACE,
		.data_bytes = data_bytes,
		.word_bytes = sizeof(u64),
		.key = IN_LEAF | FIELDPROF_KEY_INTERRUPTED,
		.registers = { [FIELDPROF_SP] = STACK_AT, [FIELDPROF_LR] = caller },
	};
	bench->words = (void *)bench->stack->data;
}

static void finish(struct bench *bench)
{
	walker_free(bench->walker);
	images_free(&bench->images);
	tracker_free(bench->tracker);
}

/* @frames are offsets in the file, the innermost first. */
static void assert_walk(struct bench *bench, const struct trail *trail, const char *frames,
			enum walk_end end)
{
	struct fieldprof_sample sample = { .pid = getpid(), .time_ns = 1 };
	const struct walk *walk = walker_walk(bench->walker, &sample, trail, bench->stack,
					      &(struct span){ 0, U64_MAX });
	const char *text = "";

	for (size_t i = 0; i < walk->depth; i++)
		text = test_printf("%s%s%llx", text, i ? " " : "",
				   walk->steps[i].address - LOADED_AT);
	assert_string_equal(text, frames);
	assert_int_equal(walk->end, end);
}

TEST(callers_are_given_by_an_address_inside_their_call)
{
	struct bench bench;

	start(&bench, IN_SMALL, 16);
	bench.words[1] = IN_START;
	assert_walk(&bench, NULL, "138 12f 10b", WALK_WHOLE);
	finish(&bench);
}

TEST(a_signed_return_address_loses_its_signature)
{
	struct bench bench;

	start(&bench, IN_SMALL | 0x0012ULL << 48, 16);
	bench.words[1] = IN_START | 0x007fULL << 48;
	assert_walk(&bench, NULL, "138 12f 10b", WALK_WHOLE);
	finish(&bench);
}

TEST(a_word_that_follows_no_call_is_no_frame)
{
	static const u64 words[] = { 0, IN_START - 4, IN_LEAF + 4, STACK_AT };
	struct bench bench;

	start(&bench, IN_SMALL, FIELDPROF_MAX_STACK_BYTES);
	array_for_each(word, words) {
		bench.words[1] = *word;
		assert_walk(&bench, NULL, "138 12f", WALK_BAD_STACK);
	}
	finish(&bench);
}

TEST(a_stack_that_outgrows_its_copy_is_not_called_corrupt)
{
	struct bench bench;

	start(&bench, IN_LARGE, FIELDPROF_MAX_STACK_BYTES);
	assert_walk(&bench, NULL, "138 11b", WALK_PAST_COPY);
	/* The frame's next page was never touched. */
	bench.stack->data_bytes = 4096;
	assert_walk(&bench, NULL, "138 11b", WALK_PAST_COPY);
	finish(&bench);

	start(&bench, IN_LARGE, 0x4000);
	bench.words[0x3ff8 / sizeof(u64)] = IN_START;
	assert_walk(&bench, NULL, "138 11b 10b", WALK_WHOLE);
	finish(&bench);
}

TEST(a_frame_pointer_that_leaves_the_stack_is_corrupt)
{
	static const struct {
		u64 fp;
		enum walk_end end;
	} cases[] = {
		{ STACK_AT + (600 << 10), WALK_PAST_COPY },
		{ STACK_AT + 8192, WALK_BAD_STACK },
		{ STACK_AT - 8192, WALK_BAD_STACK },
		{ STACK_AT + (64 << 20), WALK_BAD_STACK },
		{ 0x4141414141414140, WALK_BAD_STACK },
	};
	struct bench bench;

	start(&bench, IN_VARIABLE, 4096);
	array_for_each(one, cases) {
		bench.stack->registers[FIELDPROF_FP] = one->fp;
		assert_walk(&bench, NULL, "138 14f", one->end);
	}
	finish(&bench);
}

TEST(the_walk_goes_on_from_where_the_module_stopped)
{
	static const struct trail trail = { .len = 1,
					    .keys = { IN_LEAF | FIELDPROF_KEY_INTERRUPTED } };
	struct bench bench;

	start(&bench, 0, 16);
	bench.stack->key = IN_SMALL;
	bench.words[1] = IN_START;
	assert_walk(&bench, &trail, "138 12f 10b", WALK_WHOLE);
	finish(&bench);
}

TEST(each_rule_is_taught_once)
{
	struct lessons lessons;
	struct bench bench;

	start(&bench, IN_SMALL, 16);
	bench.words[1] = IN_START;
	for (int i = 0; i < 3; i++)
		assert_walk(&bench, NULL, "138 12f 10b", WALK_WHOLE);
	lessons = walker_take_lessons(bench.walker);
	assert_int_equal(lessons.rules.len, 3);
	assert_int_equal(lessons.rules.at[1].key, IN_SMALL);
	assert_int_equal(lessons.rules.at[1].space, SPACE);
	assert_int_equal(lessons.rules.at[1].cfa, 16);
	assert_int_equal(lessons.rules.at[1].pc, -8);
	assert_int_equal(lessons.rules.at[2].kind, FIELDPROF_RULE_OUTERMOST);
	vec_free(&lessons.rules);
	finish(&bench);
}

TEST(the_module_s_frames_are_doubted_until_it_has_forgotten_replaced_code)
{
	static const struct trail trail = {
		.len = 2, .keys = { IN_START, IN_LEAF | FIELDPROF_KEY_INTERRUPTED }
	};
	struct bench bench;

	start(&bench, 0, 0);
	bench.stack = NULL;
	assert_walk(&bench, &trail, "138 10b", WALK_WHOLE);
	walker_distrust(bench.walker, getpid(), 0);
	assert_walk(&bench, &trail, "138", WALK_BAD_STACK);
	assert_true(walker_take_lessons(bench.walker).forget);
	walker_forgotten(bench.walker, 1);
	assert_walk(&bench, &trail, "138 10b", WALK_WHOLE);
	finish(&bench);
}
