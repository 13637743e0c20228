// SPDX-License-Identifier: GPL-2.0
/* The kernel's call chains, as each architecture gives them to the perf source. */
#include <linux/perf_event.h>

#include "resolve/kernel_stack.h"
#include "support/files.h"
#include "support/records.h"
#include "support/test.h"

#define TEXT 0xffff800008000000ULL
#define START(index) (TEXT + 0x40ULL * (index))
#define ROOT (START(0) + 8)
#define OUTER (START(1) + 8)
#define INNER (START(2) + 8)
#define LEAF (START(3) + 8)
#define OTHER (START(4) + 8)
#define EXCEPTION (START(5) + 8)
#define SWITCH (START(6) + 8)
#define CONTEXT ((u64)PERF_CONTEXT_KERNEL)

static struct dict dict;
static struct frame_interner interner;
static enum perf_chain_kind kind;

static void start(enum perf_chain_kind chain_kind, bool has_names)
{
	static const char *const names[] = {
		"ret_fast_syscall",	"outer",       "inner", "leaf", "other", "el1h_64_irq",
		"do_softirq_own_stack", "el1h_64_irq", "_etext"
	};
	const char *text = "";

	for (size_t i = 0; has_names && i < ARRAY_SIZE(names); i++)
		text = test_printf("%s%llx T %s\n", text, START(i), names[i]);
	put_text("proc/kallsyms", text);
	dict_init(&dict);
	interner = (struct frame_interner){ .dict = &dict, .kernel = kernel_load(".") };
	frame_interner_init(&interner);
	kind = chain_kind;
}

static void finish(void)
{
	kernel_free(interner.kernel);
	frame_interner_free(&interner);
	dict_free(&dict);
}

/* The innermost function first, with "?" for no name and at last "!" for a gap. */
static const char *stack_of(u64 link, const u64 *chain, size_t len)
{
	u64 room[1 + FIELDPROF_MAX_KERNEL_FRAMES];
	struct kernel_stack stack;
	const char *text = "";

	assert_in_range(perf_chain_convert(kind, chain, len, link, (void *)room), 1, sizeof(room));
	kernel_stack_find(&stack, &interner, chain[1], (void *)room);
	for (size_t i = 0; i < stack.depth; i++) {
		u32 frame = frame_interner_kernel_frame(&interner, stack.addresses[i]);
		u32 name = dict_frame(&dict, frame).name;

		text = test_printf("%s %s", text, name ? dict_string(&dict, name) : "?");
	}
	return test_printf("%s%s", text + 1, stack.has_gap ? " !" : "");
}

#define assert_stack(expected, link, ...) \
	assert_string_equal(stack_of(link, FRAMES(CONTEXT, __VA_ARGS__)), expected)
#define WHOLE "leaf inner outer ret_fast_syscall"

TEST(on_arm64_the_link_register_is_the_caller_unless_it_is_stale_or_repeated)
{
	start(CHAIN_OF_RECORDS, true);
	assert_stack(WHOLE, INNER, LEAF, OUTER, ROOT);
	assert_stack(WHOLE, INNER, LEAF, INNER, OUTER, ROOT);
	assert_stack(WHOLE, LEAF + 8, LEAF, INNER, OUTER, ROOT);
	assert_stack(WHOLE, 0x1234, LEAF, INNER, OUTER, ROOT);
	assert_stack(WHOLE, 0, LEAF, INNER, OUTER, ROOT);
	assert_stack("leaf !", 0, LEAF, OUTER, ROOT);
	assert_stack("leaf inner inner ret_fast_syscall", INNER, LEAF, INNER + 8, ROOT);
	finish();
}

TEST(a_signed_link_register_counts_only_for_a_call_that_is_known)
{
	const u64 signed_inner = INNER ^ 0x5a13ULL << 48;

	start(CHAIN_OF_RECORDS, true);
	assert_stack("leaf !", signed_inner, LEAF, OUTER, ROOT);
	assert_stack(WHOLE, signed_inner, LEAF, INNER, OUTER, ROOT);
	assert_stack(WHOLE, signed_inner, LEAF, OUTER, ROOT);
	finish();
}

TEST(without_names_a_caller_that_may_be_missing_is_marked)
{
	start(CHAIN_OF_RECORDS, false);
	assert_stack("? !", INNER, LEAF, OUTER, ROOT);
	assert_stack("? ? ? ?", INNER, LEAF, INNER, OUTER, ROOT);
	kind = CHAIN_WITH_LINK;
	assert_stack("? !", 0, LEAF, INNER, OUTER, ROOT);
	assert_stack("? ? ? ?", 0, LEAF, INNER, 0, OUTER, ROOT);
	finish();
}

TEST(the_caller_of_interrupted_code_must_be_known_to_call_it)
{
	start(CHAIN_OF_RECORDS, true);
	assert_stack(WHOLE, INNER, LEAF, OUTER, ROOT);
	assert_stack("other el1h_64_irq#1/2 leaf !", EXCEPTION, OTHER, START(3), OUTER, ROOT);
	assert_stack("other el1h_64_irq#1/2 " WHOLE, EXCEPTION, OTHER, START(3), INNER, OUTER,
		     ROOT);
	finish();
}

TEST(on_arm_a_chain_that_leads_nowhere_keeps_only_what_the_link_register_confirms)
{
	start(CHAIN_BY_TABLES, true);
	assert_stack("leaf !", INNER, LEAF);
	assert_stack("leaf !", INNER, LEAF, OTHER, 0x1234);
	assert_stack("leaf inner !", INNER, LEAF, INNER, OTHER);
	assert_stack(WHOLE, OTHER, LEAF, INNER, OUTER, ROOT);
	finish();
}

TEST(on_arm_a_caller_that_is_known_to_call_something_else_is_marked)
{
	start(CHAIN_BY_TABLES, true);
	assert_stack(WHOLE, INNER, LEAF, INNER, OUTER, ROOT);
	assert_stack("leaf !", INNER, LEAF, OUTER, ROOT);
	finish();
}

TEST(a_caller_that_was_only_guessed_is_no_evidence_later)
{
	start(CHAIN_BY_TABLES, true);
	assert_stack("leaf outer ret_fast_syscall", OTHER, LEAF, OUTER, ROOT);
	assert_stack(WHOLE, INNER, LEAF, INNER, OUTER, ROOT);
	assert_stack("leaf !", OTHER, LEAF, OUTER, ROOT);
	finish();
}

TEST(on_powerpc_the_word_after_the_link_register_must_be_known_for_true_or_stale)
{
	start(CHAIN_WITH_LINK, true);
	assert_stack("leaf inner !", 0, LEAF, INNER, OTHER, OUTER, ROOT);
	assert_stack(WHOLE, 0, LEAF, INNER, INNER + 8, OUTER, ROOT);
	assert_stack(WHOLE, 0, LEAF, INNER, OTHER, OUTER, ROOT);
	assert_stack(WHOLE, 0, LEAF, INNER, OUTER, ROOT);
	assert_stack(WHOLE, 0, LEAF, LEAF + 8, INNER, OUTER, ROOT);
	assert_stack("leaf !", 0, LEAF, LEAF + 8, OUTER, ROOT);
	assert_stack("other leaf inner outer ret_fast_syscall", 0, OTHER, 0, CONTEXT, LEAF, 0,
		     INNER, OUTER, ROOT);
	finish();
}

TEST(on_powerpc_the_link_register_is_no_caller_of_entry_code)
{
	start(CHAIN_WITH_LINK, true);
	assert_stack("ret_fast_syscall", 0, ROOT, OTHER);
	assert_stack("leaf ret_fast_syscall", 0, LEAF, ROOT);
	finish();
}

TEST(on_powerpc_the_top_of_an_interrupt_stack_has_no_caller)
{
	start(CHAIN_WITH_LINK, true);
	assert_stack("leaf do_softirq_own_stack outer ret_fast_syscall", 0, LEAF, LEAF + 8, SWITCH,
		     OTHER, OUTER, ROOT);
	finish();
}

/* As on Linux 5.10, whose stacks are not aligned as its walk demands. */
TEST(a_chain_that_ends_short_of_the_entry_is_marked)
{
	start(CHAIN_WITH_LINK, true);
	assert_stack("leaf inner !", 0, LEAF, INNER);
	assert_stack("leaf !", 0, LEAF, LEAF + 8);
	finish();
}

TEST(a_return_address_at_a_functions_start_is_in_that_one_only_for_entry_code)
{
	start(CHAIN_PLAIN, true);
	assert_stack("leaf outer", 0, LEAF, START(2));
	assert_stack("leaf ret_fast_syscall", 0, LEAF, START(0));
	finish();
}

TEST(entry_code_has_its_name_though_no_time_was_left_for_the_user_s_frames)
{
	u64 room[1 + FIELDPROF_MAX_KERNEL_FRAMES];
	struct fieldprof_frames *frames = (void *)room;
	struct kernel_stack stack;

	start(CHAIN_PLAIN, true);
	perf_chain_convert(kind, FRAMES(CONTEXT, LEAF, START(0)), 0, frames);
	frames->end = FIELDPROF_WALK_TOO_DEEP;
	kernel_stack_find(&stack, &interner, LEAF, frames);
	assert_true(stack.has_gap);
	assert_int_equal(stack.depth, 2);
	assert_int_equal(stack.addresses[1], START(0));
	finish();
}

TEST(any_chain_stays_within_bounds)
{
	static const u64 words[] = { 0, 1, 2, 3, 4, CONTEXT, ROOT, INNER, LEAF, EXCEPTION, SWITCH };

	start(CHAIN_PLAIN, true);
	for (int round = 0; round < 2000; round++) {
		u64 chain[2 * FIELDPROF_MAX_KERNEL_FRAMES];

		array_for_each(word, chain)
			*word = words[random_below(ARRAY_SIZE(words))];
		chain[1] = LEAF;
		kind = random_below(CHAIN_WITH_LINK + 1);
		assert_memory_equal(stack_of(chain[2], chain,
					     2 + random_below(ARRAY_SIZE(chain) - 1)),
				    "leaf", 4);
	}
	finish();
}
