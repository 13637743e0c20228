// SPDX-License-Identifier: GPL-2.0
/* shared/fieldprof_unwind.h: one rule at a time, on a stack of made-up words. */
#include "support/test.h"

#define SP 0x7000
#define STACK_BYTES 256
/* What the word at an address holds, unless a test says otherwise. */
#define WORD_AT(address) (0x500000 + 4 * (address))
#define PC 0x1000
#define LR 0x2000
#define FP (SP + 0x40)
#define FP2 (SP + 0x80)

typedef u64 unwind_word;

struct unwind_memory {
	u64 code_mask;
	bool is_32bit;
	bool has_fp2;
	bool has_back_chain;
	u64 words[STACK_BYTES / 4];
	unsigned int reads;
};

static bool unwind_read(struct unwind_memory *memory, u64 address, u64 *word)
{
	memory->reads++;
	if (address - SP >= STACK_BYTES || address % 4)
		return false;
	*word = memory->words[(address - SP) / 4];
	return true;
}

#include "fieldprof_unwind.h"

#define SAME FIELDPROF_SLOT_SAME
#define LOST FIELDPROF_SLOT_LOST
#define GOES_ON FIELDPROF_WALK_GOES_ON
#define BAD_STACK FIELDPROF_WALK_BAD_STACK

static struct unwind_memory stack;
static struct unwind_cursor at;

enum machine {
	WIDE,
	NARROW,
	POWERPC
};

static void interrupt(enum machine machine)
{
	stack = (struct unwind_memory){
		U64_MAX, machine != WIDE, machine != WIDE, machine == POWERPC, {}, 0
	};
	for (size_t i = 0; i < ARRAY_SIZE(stack.words); i++)
		stack.words[i] = WORD_AT(SP + 4 * i);
	at = (struct unwind_cursor){ PC, SP, LR, { FP, 0 }, { FP2, 0 }, true };
}

static void set_word(u64 address, u64 word)
{
	stack.words[(address - SP) / 4] = word;
}

static struct fieldprof_rule called(enum fieldprof_register base, int cfa, int pc)
{
	return (struct fieldprof_rule){
		FIELDPROF_RULE_CALLED, base, .cfa = cfa, .pc = pc, .fp = SAME, .fp2 = SAME
	};
}

static enum fieldprof_walk_end step(struct fieldprof_rule rule)
{
	return unwind_step(&stack, &at, &rule);
}

static void assert_caller(struct fieldprof_rule rule, u64 pc, u64 sp)
{
	assert_int_equal(step(rule), GOES_ON);
	assert_int_equal(at.pc, pc);
	assert_int_equal(at.sp, sp);
	assert_int_equal(at.interrupted, rule.kind == FIELDPROF_RULE_SIGNAL);
}

TEST(a_walk_ends_at_an_entry_and_where_there_is_no_rule_or_an_unknown_one)
{
	interrupt(WIDE);
	assert_int_equal(step((struct fieldprof_rule){ .kind = FIELDPROF_RULE_OUTERMOST }),
			 FIELDPROF_WALK_WHOLE);
	assert_int_equal(step((struct fieldprof_rule){}), FIELDPROF_WALK_NO_RULE);
	assert_int_equal(step((struct fieldprof_rule){ .kind = 200 }), FIELDPROF_WALK_NO_RULE);
	assert_int_equal(stack.reads, 0);
}

TEST(the_frame_is_found_from_any_of_three_registers)
{
	static const u64 bases[] = {
		[FIELDPROF_SP] = SP, [FIELDPROF_FP] = FP, [FIELDPROF_FP2] = FP2
	};

	for (size_t base = 0; base < ARRAY_SIZE(bases); base++) {
		interrupt(NARROW);
		assert_caller(called(base, 24, -4), WORD_AT(bases[base] + 20), bases[base] + 24);
	}
}

TEST(the_link_register_holds_the_caller_only_of_interrupted_code)
{
	interrupt(WIDE);
	assert_caller(called(FIELDPROF_SP, 0, SAME), LR, SP);
	assert_int_equal(step(called(FIELDPROF_SP, 0, SAME)), FIELDPROF_WALK_NO_RULE);
}

TEST(a_program_starts_with_a_null_link_register)
{
	interrupt(WIDE);
	at.lr = 0;
	assert_int_equal(step(called(FIELDPROF_SP, 0, SAME)), FIELDPROF_WALK_WHOLE);
	assert_int_equal(step(called(FIELDPROF_SP, 16, SAME)), BAD_STACK);
}

TEST(an_anchored_frame_is_found_from_a_register_or_a_saved_word)
{
	struct fieldprof_rule rule = called(FIELDPROF_SP, 8, -4);

	rule.lr = 24;
	interrupt(POWERPC);
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0), FIELDPROF_WALK_NO_RULE);
	assert_int_equal(unwind_anchored(&stack, &at, &rule, SP + 40), GOES_ON);
	assert_int_equal(at.sp, SP + 64);
	assert_int_equal(at.pc, WORD_AT(SP + 60));

	interrupt(POWERPC);
	rule.cfa_is_saved = true;
	set_word(SP + 8, SP + 16);
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0), GOES_ON);
	assert_int_equal(at.sp, SP + 40);
}

TEST(only_the_parent_in_clone_has_a_caller)
{
	struct fieldprof_rule rule = called(0, 8, SAME);

	rule.kind = FIELDPROF_RULE_CLONING;
	interrupt(NARROW);
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0), FIELDPROF_WALK_NO_RULE);
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 1234), GOES_ON);
	assert_int_equal(at.pc, LR);
	assert_int_equal(at.sp, SP + 8);
}

static bool meets(u32 condition, u32 flags)
{
	bool n = flags & 8, z = flags & 4, c = flags & 2, v = flags & 1;
	bool even[] = { z, c, n, v, c && !z, n == v, !z && n == v };

	return even[condition / 2] != condition % 2;
}

TEST(the_flags_tell_whether_a_conditional_epilogue_has_popped_the_frame)
{
	struct fieldprof_rule rule = called(FIELDPROF_ARM_FLAGS_ANCHOR, 24, -12);
	const u32 user_mode = 0x10;

	rule.kind = FIELDPROF_RULE_CONDITIONAL;
	rule.lr = 8;
	for (rule.condition = 0; rule.condition < 14; rule.condition++) {
		for (u32 flags = 0; flags < 16; flags++) {
			bool is_popped = meets(rule.condition, flags);

			interrupt(NARROW);
			assert_int_equal(unwind_anchored(&stack, &at, &rule,
							 flags << 28 | user_mode),
					 GOES_ON);
			assert_int_equal(at.pc, is_popped ? LR : WORD_AT(SP + 12));
			assert_int_equal(at.sp, SP + (is_popped ? 8 : 24));
		}
	}
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0), FIELDPROF_WALK_NO_RULE);
}

TEST(a_masked_return_address_is_found_with_the_register_that_masks_it)
{
	const struct fieldprof_rule rule = { .kind = FIELDPROF_RULE_MASKED };

	interrupt(POWERPC);
	at.fp2.value = LR ^ 0x5a5a1234;
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0), FIELDPROF_WALK_NO_RULE);
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0x5a5a1234), GOES_ON);
	assert_true(at.pc == LR && at.sp == SP && !at.interrupted);
}

TEST(an_injected_call_leads_to_interrupted_code_with_its_link_register)
{
	struct fieldprof_rule rule = { .kind = FIELDPROF_RULE_INJECTED, .cfa = 36, .lr = 32 };

	interrupt(NARROW);
	at.interrupted = false;
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0), GOES_ON);
	assert_true(at.pc == WORD_AT(SP) && at.sp == SP + 36 && at.lr == WORD_AT(SP + 32));
	assert_true(at.interrupted && !at.fp.value && !at.fp2.value);

	interrupt(NARROW);
	rule = (struct fieldprof_rule){ .kind = FIELDPROF_RULE_INJECTED, .cfa = 4, .pc = SAME };
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0), GOES_ON);
	assert_true(at.pc == LR && at.sp == SP + 4 && at.lr == WORD_AT(SP) && at.interrupted);
	at.interrupted = false;
	assert_int_equal(unwind_anchored(&stack, &at, &rule, 0), FIELDPROF_WALK_NO_RULE);
}

TEST(arms_kernel_helpers_return_to_the_link_register_but_for_the_one_with_a_frame)
{
	interrupt(NARROW);
	at.pc = 0xffff0f64;
	assert_false(unwind_kernel_helper(&stack, &at));
	at.pc = 0xffff0fc4;
	at.lr = LR + 1;
	assert_true(unwind_kernel_helper(&stack, &at));
	assert_true(at.pc == LR && at.sp == SP && !at.interrupted);

	interrupt(WIDE);
	at.pc = 0xffff0fc4;
	assert_false(unwind_kernel_helper(&stack, &at));
}

TEST(a_return_address_that_is_lost_null_or_unreadable_ends_the_walk)
{
	interrupt(POWERPC);
	assert_int_equal(step(called(FIELDPROF_SP, 16, LOST)), BAD_STACK);
	assert_int_equal(step(called(FIELDPROF_SP, STACK_BYTES, 0)), BAD_STACK);
	set_word(SP + 8, 0);
	assert_int_equal(step(called(FIELDPROF_SP, 16, -8)), BAD_STACK);
	assert_int_equal(at.pc, PC);
}

TEST(a_callers_frame_is_never_below_its_callees)
{
	interrupt(WIDE);
	assert_int_equal(step(called(FIELDPROF_SP, -8, 16)), BAD_STACK);
}

TEST(a_return_address_loses_the_bits_that_are_no_part_of_it)
{
	interrupt(NARROW);
	stack.code_mask = ~1ULL;
	at.lr = LR | 1;
	assert_caller(called(FIELDPROF_SP, 0, SAME), LR, SP);
}

TEST(a_saved_return_address_of_zero_ends_the_stack_only_below_the_arguments)
{
	static const struct {
		u64 count, first;
		enum fieldprof_walk_end end;
	} cases[] = {
		{ 1, SP + 0x200, FIELDPROF_WALK_WHOLE },
		{ 0, SP + 0x200, BAD_STACK },
		{ 1, 0, BAD_STACK },
		{ SP, SP + 0x200, BAD_STACK },
	};

	array_for_each(one, cases) {
		interrupt(WIDE);
		set_word(SP + 8, 0);
		set_word(SP + 16, one->count);
		set_word(SP + 24, one->first);
		assert_int_equal(step(called(FIELDPROF_SP, 16, -8)), one->end);
	}
}

TEST(a_frame_pointer_is_kept_restored_or_lost)
{
	for (int base = FIELDPROF_FP; base <= FIELDPROF_FP2; base++) {
		const u64 before = base == FIELDPROF_FP ? FP : FP2;
		const struct {
			short slot;
			u64 value;
		} cases[] = { { SAME, before }, { -8, SP + 0xc0 }, { LOST, 0 }, { -32, 0 } };

		array_for_each(one, cases) {
			struct fieldprof_rule rule = called(FIELDPROF_SP, 16, -4);

			rule.fp = base == FIELDPROF_FP ? one->slot : LOST;
			rule.fp2 = base == FIELDPROF_FP2 ? one->slot : LOST;
			interrupt(NARROW);
			set_word(SP + 8, SP + 0xc0);
			assert_caller(rule, WORD_AT(SP + 12), SP + 16);
			/* Through a function that leaves both alone. */
			assert_caller(called(FIELDPROF_SP, 8, -4), WORD_AT(SP + 20), SP + 24);
			assert_int_equal(stack.reads, 2);
			if (one->value)
				assert_caller(called(base, 8, -4), WORD_AT(one->value + 4),
					      one->value + 8);
			else
				assert_int_equal(step(called(base, 8, -4)),
						 one->slot == LOST ? FIELDPROF_WALK_NO_RULE :
								     BAD_STACK);
		}
	}
}

TEST(only_on_powerpc_may_a_return_address_be_in_another_register)
{
	interrupt(POWERPC);
	assert_caller(called(FIELDPROF_SP, 0, FIELDPROF_SLOT_IN_FP), FP, SP);
	interrupt(POWERPC);
	assert_caller(called(FIELDPROF_SP, 0, FIELDPROF_SLOT_IN_FP2), FP2, SP);
	interrupt(NARROW);
	assert_int_equal(step(called(FIELDPROF_SP, 0, FIELDPROF_SLOT_IN_FP)), BAD_STACK);
	assert_int_equal(step(called(FIELDPROF_SP, 0, FIELDPROF_SLOT_IN_FP2)), BAD_STACK);
}

static struct fieldprof_rule back_chain(void)
{
	struct fieldprof_rule rule = called(FIELDPROF_SP, 0, 4);

	rule.cfa_is_saved = true;
	return rule;
}

TEST(a_back_chain_is_followed_to_its_null_end)
{
	interrupt(POWERPC);
	set_word(SP, SP + 0x30);
	set_word(SP + 0x30, SP + 0x50);
	set_word(SP + 0x50, SP + 0x60);
	set_word(SP + 0x60, 0);
	set_word(SP + 0x64, 0);
	assert_caller(back_chain(), WORD_AT(SP + 0x34), SP + 0x30);
	assert_caller(back_chain(), WORD_AT(SP + 0x54), SP + 0x50);
	assert_int_equal(step(back_chain()), FIELDPROF_WALK_WHOLE);
}

TEST(a_back_chain_that_is_broken_is_not_called_whole)
{
	static const u64 links[] = { 0, SP - 16, SP + STACK_BYTES, SP + 0x30 };

	array_for_each(link, links) {
		interrupt(POWERPC);
		set_word(SP, *link);
		set_word(SP + 0x34, 0);
		assert_int_equal(step(back_chain()), BAD_STACK);
	}
	/* Elsewhere two null words mean nothing. */
	interrupt(NARROW);
	set_word(SP + 16, 0);
	set_word(SP + 20, 0);
	assert_int_equal(step(called(FIELDPROF_SP, 16, 4)), BAD_STACK);
}

static const struct fieldprof_rule signal_rule = {
	FIELDPROF_RULE_SIGNAL, .cfa = 0x10, .pc = 0x14, .fp = 0x18, .fp2 = 0x1c, .lr = 0x20,
};

TEST(a_signals_frame_gives_back_every_register)
{
	interrupt(NARROW);
	stack.code_mask = ~1ULL;
	at.interrupted = false;
	/* The handler ran on a stack of its own, above the task's. */
	set_word(SP + 0x10, 0x3000);
	set_word(SP + 0x14, 0x4001);
	assert_caller(signal_rule, 0x4000, 0x3000);
	assert_int_equal(unwind_value(&stack, at.fp), WORD_AT(SP + 0x18));
	assert_int_equal(unwind_value(&stack, at.fp2), WORD_AT(SP + 0x1c));
	assert_caller(called(FIELDPROF_SP, 0, SAME), WORD_AT(SP + 0x20), 0x3000);
}

TEST(a_signals_frame_lends_no_stale_link_register_and_must_be_readable)
{
	struct fieldprof_rule rule = signal_rule;

	interrupt(WIDE);
	rule.lr = SAME;
	set_word(SP + 0x10, SP + STACK_BYTES - 0x14);
	assert_caller(rule, WORD_AT(SP + 0x14), SP + STACK_BYTES - 0x14);
	assert_int_equal(step(called(FIELDPROF_SP, 0, SAME)), BAD_STACK);
	assert_int_equal(step(signal_rule), BAD_STACK);
}

TEST(any_rule_takes_few_reads_and_only_a_signal_leads_down_the_stack)
{
	for (int i = 0; i < 100000; i++) {
		struct fieldprof_rule rule = i % 2 ? back_chain() : signal_rule;

		interrupt(random_below(3));
		set_word(SP, SP + 4 * random_below(80) - 32);
		random_mutate((u8 *)&rule, sizeof(rule));
		if (step(rule) == GOES_ON && rule.kind != FIELDPROF_RULE_SIGNAL)
			assert_true(at.sp >= SP && at.pc);
		assert_in_range(stack.reads, 0, 4);
	}
}
