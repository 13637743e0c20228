// SPDX-License-Identifier: GPL-2.0
/* Walks copies of 32-bit stacks by a made-up table, which is put in the cache beforehand. */
#include <unistd.h>

#include "bench.h"
#include "support/elf_image.h"
#include "unwind/table_builder.h"
#include "tables/table_cache.h"

#define PROGRAM FIELDPROF_FIRST_FILE
#define SAME FIELDPROF_SLOT_SAME
#define STACK_WORDS 300
#define GENERATED_AT 0x500000

/* Functions of 16 bytes, each with a call that returns to its middle. */
enum {
	START = 0x100,
	LEAF = 0x110,
	PUSHER = 0x120,
	CHAINED = 0x130,
	RULELESS = 0x140,
	TRAMPOLINE = 0x150,
};

#define IN(function) (LOADED_AT + (function) + 8)

static const struct fieldprof_rule rules[] = {
	{ .kind = FIELDPROF_RULE_OUTERMOST },
	{ FIELDPROF_RULE_CALLED, .pc = SAME, .fp = SAME, .fp2 = SAME },
	{ FIELDPROF_RULE_CALLED, .cfa = 4, .pc = -4, .fp = SAME, .fp2 = SAME },
	{ FIELDPROF_RULE_CALLED, .cfa_is_saved = true, .pc = 4, .fp = SAME, .fp2 = SAME },
	{ .kind = FIELDPROF_RULE_NONE },
};

static const struct fieldprof_rule signal_rule = {
	FIELDPROF_RULE_SIGNAL, .cfa = 0, .pc = 4, .lr = 8, .fp = SAME, .fp2 = SAME,
};

static struct fieldprof_table *make_table(void)
{
	struct fieldprof_table *table;
	struct table_builder builder;
	u32 at = START;

	table_builder_init(&builder, 0, 1);
	array_for_each(rule, rules) {
		table_builder_set(&builder, at, table_builder_rule(&builder, rule));
		table_builder_add_return(&builder, at + 8);
		at += 16;
	}
	table_builder_add_trampoline(&builder, TRAMPOLINE, TRAMPOLINE + 8, &signal_rule);
	table = until_test_ends(table_builder_finish(&builder));
	table->code_end = IMAGE_CODE_END;
	table_builder_free(&builder);
	return table;
}

static void start_for(struct bench *bench, u16 machine)
{
	bytes file = image_build(&(struct image){ .machine = machine, .build_id = "p" });
	struct table_cache *cache = table_cache_open("cache", TABLE_CACHE_BYTES);
	int fd = image_fd(file.at, file.len);
	struct table_key key;
	struct elf elf;

	assert_true(elf_open(&elf, fd));
	table_key_init(&key, &elf, "70");
	assert_true(table_cache_store(cache, &key, 0, make_table(), (struct table_origin){}));
	table_cache_close(cache);
	elf_close(&elf);
	close(fd);

	put_file("program", file.at, file.len);
	start_with(bench,
		   (struct resolver_config){
			   .stacks = true,
			   .tables = { .folder = "cache", .folder_bytes = TABLE_CACHE_BYTES },
		   });
	fake_source_add(&bench->fake, "program");
}

static struct fieldprof_sample *sample;
static struct fieldprof_stack *stack;
static struct fieldprof_mappings *mappings;

static void interrupt(u64 pc, u64 lr, const u64 *words, size_t count)
{
	const struct fieldprof_mapping all[] = {
		{ LOADED_AT, fieldprof_frame(PROGRAM, 0), 0x1000 },
		{ GENERATED_AT, FIELDPROF_FRAME_GENERATED | GENERATED_AT, 0x1000 },
	};

	sample = sample_begin(FIELDPROF_CONTEXT_USER, 0);
	stack = sample_add_stack(sample, sizeof(u32), pc, STACK_AT, STACK_WORDS * sizeof(u32));
	stack->registers[FIELDPROF_LR] = lr;
	for (size_t i = 0; i < count; i++)
		stack_set_word(stack, i, words[i]);
	mappings = sample_add_mappings(sample, true, all, ARRAY_SIZE(all));
}

#define assert_walk(bench, frames) assert_string_equal(stack_of(bench, sample), frames)

TEST(a_table_in_the_cache_is_used_without_haste)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(IN(LEAF), IN(PUSHER), FRAMES(IN(START)));
	add(&bench, sample);
	resolver_work(bench.resolver, false);
	assert_string_equal(take_stack(&bench), "118 127 107");
	assert_int_equal(bench.fake.files.at[PROGRAM].tables, 1);
	finish(&bench);
}

TEST(a_thumb_return_address_is_the_same_frame_as_an_arm_one)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(IN(LEAF), IN(PUSHER) | 1, FRAMES(IN(START) | 1));
	assert_walk(&bench, "118 127 107");
	finish(&bench);
}

TEST(a_signals_handler_is_called_by_the_trampoline_and_that_by_the_interrupted_code)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	/* The signal came at the start of the leaf, which no call returns to. */
	interrupt(IN(PUSHER), 0,
		  FRAMES(LOADED_AT + TRAMPOLINE, STACK_AT + 16, LOADED_AT + LEAF, IN(PUSHER),
			 IN(START)));
	assert_walk(&bench, "128 150 110 127 107");

	interrupt(LOADED_AT + TRAMPOLINE + 4, 0,
		  FRAMES(STACK_AT + 12, LOADED_AT + LEAF, IN(START)));
	assert_walk(&bench, "154 110 107");
	finish(&bench);
}

TEST(a_back_chain_is_whole_at_its_null_end_and_cut_where_it_leaves_the_copy)
{
	struct bench bench;

	start_for(&bench, EM_PPC);
	interrupt(IN(LEAF), IN(CHAINED), FRAMES(STACK_AT + 8, 0, STACK_AT + 16, IN(CHAINED), 0, 0));
	assert_walk(&bench, "118 137 137");
	stack_set_word(stack, 2, STACK_AT + STACK_WORDS * 4);
	assert_walk(&bench, "118 137 137 !copy");
	stack_set_word(stack, 2, STACK_AT);
	assert_walk(&bench, "118 137 137 !stack");
	finish(&bench);
}

TEST(code_without_a_rule_is_the_last_frame)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(IN(LEAF), IN(RULELESS), FRAMES(IN(START)));
	assert_walk(&bench, "118 147 !rule");
	finish(&bench);
}

TEST(generated_code_without_a_frame_ends_the_walk_and_is_a_frame_only_if_it_was_running)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(IN(LEAF), GENERATED_AT + 8, FRAMES(IN(START)));
	assert_walk(&bench, "118 !frameless");
	interrupt(GENERATED_AT + 8, IN(START), FRAMES(IN(START)));
	assert_walk(&bench, "500008 !frameless");
	finish(&bench);
}

TEST(generated_code_is_left_by_its_record_unless_a_return_address_lies_nearer)
{
	static const struct {
		u64 link, below, saved;
		const char *frames;
	} cases[] = {
		{ IN(PUSHER), 0, IN(PUSHER), "500008 127 107" },
		{ 7, IN(LEAF) + 2, IN(PUSHER), "500008 127 107" },
		{ IN(LEAF), 0, IN(PUSHER), "500008 !jit" },
		{ 7, IN(LEAF), IN(PUSHER), "500008 !jit" },
		{ 7, GENERATED_AT + 4, IN(PUSHER), "500008 !jit" },
		{ 7, 0, IN(PUSHER) + 2, "500008 !jit" },
		/* No name tells whether that is the same function. */
		{ GENERATED_AT + 4, 0, IN(PUSHER), "500008 !jit" },
	};
	struct bench bench;

	start_for(&bench, EM_ARM);
	array_for_each(one, cases) {
		interrupt(GENERATED_AT + 8, one->link,
			  FRAMES(one->below, 0, one->saved, IN(START)));
		stack->registers[FIELDPROF_FP2] = STACK_AT + 4;
		assert_walk(&bench, one->frames);
	}
	interrupt(GENERATED_AT + 8, 7, FRAMES(0, IN(PUSHER), 12345));
	stack->registers[FIELDPROF_FP] = STACK_AT;
	assert_walk(&bench, "500008 !jit");
	finish(&bench);
}

TEST(a_copy_that_ends_early_or_is_of_another_stack_is_not_called_corrupt)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(IN(LEAF), LOADED_AT + TRAMPOLINE, FRAMES(STACK_AT - 0x100000, IN(PUSHER), 0));
	assert_walk(&bench, "118 150 128 !altstack");
	stack->outer_address = STACK_AT - 0x100000;
	stack->outer_at = 16;
	stack_set_word(stack, 4, IN(START));
	assert_walk(&bench, "118 150 128 107");

	interrupt(IN(LEAF), IN(PUSHER), FRAMES(0));
	stack->data_bytes = 0;
	stack->asked_bytes = 16384;
	assert_walk(&bench, "118 127 !hole");
	finish(&bench);
}

TEST(an_address_in_no_mapping_is_corrupt_only_if_the_list_is_complete)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(IN(LEAF), 0x600000, FRAMES(0));
	assert_walk(&bench, "118 !stack");
	mappings->is_complete = false;
	assert_walk(&bench, "118 !mapping");
	sample_add_frames(sample, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_GOES_ON,
			  FRAMES(sample->ip));
	assert_walk(&bench, "118 !table");
	interrupt(0x600000, IN(START), FRAMES(0));
	assert_walk(&bench, "600000 !mapping");
	finish(&bench);
}

TEST(one_address_of_a_file_places_its_whole_segment)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(IN(LEAF), IN(PUSHER), FRAMES(IN(START)));
	mappings->at[0] =
		(struct fieldprof_mapping){ LOADED_AT + 0x1f0, fieldprof_frame(PROGRAM, 0x1f0), 0 };
	assert_walk(&bench, "118 127 107");
	stack_set_word(stack, 0, LOADED_AT + IMAGE_CODE_END + 8);
	assert_walk(&bench, "118 127 !stack");
	finish(&bench);
}

TEST(a_stack_is_cut_after_the_most_frames_that_a_sample_can_have)
{
	const char *expected = "128";
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(IN(PUSHER), 0, FRAMES(0));
	for (u32 i = 0; i < FIELDPROF_MAX_USER_FRAMES - 2; i++) {
		stack_set_word(stack, i, IN(PUSHER));
		expected = test_printf("%s 127", expected);
	}
	stack_set_word(stack, FIELDPROF_MAX_USER_FRAMES - 2, IN(START));
	assert_walk(&bench, test_printf("%s 107", expected));
	stack_set_word(stack, FIELDPROF_MAX_USER_FRAMES - 2, IN(PUSHER));
	stack_set_word(stack, FIELDPROF_MAX_USER_FRAMES - 1, IN(START));
	assert_walk(&bench, test_printf("%s 127 !depth", expected));
	finish(&bench);
}

TEST(a_signals_frame_that_leads_to_itself_ends_too)
{
	struct bench bench;

	start_for(&bench, EM_ARM);
	interrupt(LOADED_AT + TRAMPOLINE, 0, FRAMES(STACK_AT, LOADED_AT + TRAMPOLINE));
	assert_contains(stack_of(&bench, sample), "150 150 !depth");
	finish(&bench);
}
