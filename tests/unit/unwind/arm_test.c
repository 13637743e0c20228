// SPDX-License-Identifier: GPL-2.0
#include "arm_image.h"
#include "base/units.h"

/* The rule, which must be the same in every byte order. */
static const char *rule_in(const char *text, u32 entry, u32 address, bool is_return)
{
	const char *rules[BYTE_ORDERS];

	for (int order = 0; order < BYTE_ORDERS; order++) {
		struct arm_image image = { .order = order, .entry = entry };
		struct code *code;

		put_code(&image, CODE, text);
		code = arm_image_open(&image);
		rules[order] = rule_text(unwind_arm.find_rule(code, address, is_return));
		code_close(code);
		assert_string_equal(rules[order], rules[0]);
	}
	return rules[0];
}

#define assert_at(text, address, rule) assert_string_equal(rule_in(text, 0, address, false), rule)
#define assert_return(text, address, rule) \
	assert_string_equal(rule_in(text, 0, address, true), rule)

static bool is_return_address(const char *text, u32 address)
{
	struct arm_image image = {};
	struct code *code;
	bool result;

	put_code(&image, CODE, text);
	code = arm_image_open(&image);
	result = unwind_arm.is_return_address(code, address);
	code_close(code);
	return result;
}

TEST(each_step_of_a_thumb_prologue_and_epilogue_has_its_rule)
{
	/* push {r4,r7,lr}; vpush {d8}; sub sp, #12; bl; add sp, #12; vpop {d8}; pop {r4,r7,pc} */
	const char *text = "b590 ed2d 8b02 b083 f000 f800 b003 ecbd 8b02 bd90";

	assert_at(text, THUMB, "sp+0");
	assert_at(text, THUMB + 2, "sp+12 pc@-4 r7@-8");
	assert_at(text, THUMB + 6, "sp+20 pc@-4 r7@-8");
	assert_return(text, THUMB + 12, "sp+32 pc@-4 r7@-8");
	assert_at(text, THUMB + 14, "sp+20 pc@-4 r7@-8");
	assert_at(text, THUMB + 18, "sp+12 pc@-4 r7@-8");
}

TEST(alloca_makes_the_frame_pointer_the_base)
{
	/* push {fp, lr}; add fp, sp, #4; sub sp, sp, r0; bl; sub sp, fp, #4; pop {fp, pc} */
	const char *text = "e92d4800 e28db004 e04dd000 eb000000 e24bd004 e8bd8800";

	assert_at(text, CODE + 4, "sp+8 pc@-4 r11@-8");
	assert_return(text, CODE + 16, "r11+4 pc@-4 r11@-8");
}

TEST(pushed_arguments_lie_above_the_return_address)
{
	/* push {r1-r3}; push {lr}; bl; ldr lr, [sp], #4; add sp, #12; bx lr */
	const char *text = "b40e b500 f000 f800 f85d eb04 b003 4770";

	assert_return(text, THUMB + 8, "sp+16 pc@-16");
	assert_at(text, THUMB + 12, "sp+12");
}

TEST(a_large_frame_may_take_its_size_from_a_literal)
{
	/* ldr r3, =300000; add sp, r3; pop {pc}; nop */
	assert_at("4b01 449d bd00 bf00 =000493e0", THUMB, "sp+300004 pc@-4");
}

TEST(a_frame_pointer_that_is_not_restored_is_lost)
{
	/* mov r7, ip; bx lr */
	assert_at("4667 4770", THUMB, "sp+0 r7?");
}

TEST(instructions_under_one_condition_happen_together)
{
	/* itt eq; popeq {r4, lr}; bxeq lr; pop {r4, pc} */
	const char *text = "bf04 e8bd 4010 4770 bd10";

	assert_at(text, THUMB, "sp+8 pc@-4");
	assert_at(text, THUMB + 2, "sp+8 pc@-4");
	assert_at(text, THUMB + 6, "unknown");
}

TEST(stubs_and_veneers_return_through_lr)
{
	/* bx pc; nop; add ip, pc, #0; add ip, ip, #0; ldr pc, [ip, #8]! */
	const char *stub = "4778 46c0 e28fc600 e28cca00 e5bcf008";

	assert_at(stub, THUMB, "sp+0");
	assert_at(stub, CODE + 12, "sp+0");
	/* ldr pc, [pc, #-4] */
	assert_at("e51ff004 =00001001", CODE, "sp+0");
	/* movw ip, #0; movt ip, #0; add ip, pc; bx ip */
	assert_at("f240 0c00 f2c0 0c00 44fc 4760", THUMB, "sp+0");
}

TEST(a_switch_is_followed_to_its_cases)
{
	/* cmp r0, #1; bhi 1f; tbb [pc, r0]; 1: udf; pop {r4, pc} */
	assert_at("2801 d802 e8df f000 =01 =02 de00 bd10", THUMB + 4, "sp+8 pc@-4");
	/* add pc, pc, r0, lsl #2; udf; b 1f; udf; 1: pop {r4, pc} */
	assert_at("e08ff100 e7f000f0 ea000000 e7f000f0 e8bd8010", CODE, "sp+8 pc@-4");
}

TEST(a_computed_goto_is_no_tail_call)
{
	/* orr r3, r3, #1; bx r3; pop {r4, pc} */
	assert_at("f043 0301 4718 bd10", THUMB, "sp+8 pc@-4");
	/* This may be either: add r3, r2; bx r3; pop {r4, pc} */
	assert_at("4413 4718 bd10", THUMB, "unknown");
}

TEST(the_function_after_a_call_that_never_returns_lends_no_rule)
{
	/* push {r3, lr}; bl; and then push {r4-r6, lr}; pop {r4-r6, pc} */
	assert_return("b508 f000 f800 b570 bd70", THUMB + 6, "sp+8 pc@-4");
	assert_at("b508 f000 f800 b570 bd70", THUMB + 2, "sp+8 pc@-4");
	assert_return("f000 f800 b570 bd70", THUMB + 4, "unknown");
}

TEST(a_literal_after_a_call_is_not_run)
{
	/* push {r3, lr}; ldr r0, 1f; bl; 1: twice what would be pop {r4-r7, pc} */
	assert_return("b508 4801 f000 f800 =bdf0bdf0", THUMB + 8, "sp+8 pc@-4");
}

TEST(an_endless_loop_takes_its_rule_from_the_prologue)
{
	/* push {r2, r3}; push {r7, lr}; sub sp, #8; 1: bl; b 1b */
	assert_at("b40c b580 b082 f000 f800 e7fc", THUMB + 10, "sp+24 pc@-12 r7@-16");
	/* push {r3, lr}; bl; and then, perhaps in another function, b . */
	assert_at("b508 f000 f800 e7fe", THUMB + 6, "unknown");
}

TEST(programs_and_threads_begin_in_outermost_frames)
{
	/* mov lr, #0; pop {r1}; bl; bl */
	assert_string_equal(rule_in("f04f 0e00 bc02 f000 f800 f000 f800", THUMB, THUMB + 10, true),
			    "outermost");
	/* push {r3, lr}; bl; pop {r3, pc} */
	assert_string_equal(rule_in("b508 f000 f800 bd08", THUMB, THUMB + 6, true), "sp+8 pc@-4");
	/* blx ip; mov r7, #1; svc 0 */
	assert_return("47e0 f04f 0701 df00", THUMB + 2, "outermost");
}

TEST(a_restorer_finds_the_registers_in_the_signal_frame)
{
	/* mov r7, #119 or #173; svc 0 */
	assert_return("f04f 0777 df00", THUMB, "signal sp+0 pc@92 r7@60 r11@76");
	assert_at("f04f 07ad df00", THUMB + 4, "signal sp+128 pc@92 r7@60 r11@76");
	assert_at("e3a070ad ef000000", CODE + 8, "signal sp+128 pc@92 r7@60 r11@76");
	assert_true(is_return_address("f04f 0777 df00", THUMB));
}

TEST(a_return_address_follows_a_call_in_its_own_mode)
{
	assert_true(is_return_address("f000 f800", THUMB + 4)); /* bl */
	assert_true(is_return_address("f000 e800", THUMB + 4)); /* blx */
	assert_true(is_return_address("4798", THUMB + 2)); /* blx r3 */
	assert_true(is_return_address("0b000000", CODE + 4)); /* bleq */
	assert_true(is_return_address("fa000000", CODE + 4)); /* blx */
	assert_true(is_return_address("e12fff33", CODE + 4)); /* blx r3 */
	assert_true(is_return_address("e1a0e00f e12fff13", CODE + 8)); /* mov lr, pc; bx r3 */
	assert_false(is_return_address("f000 b800", THUMB + 4)); /* b.w */
	assert_false(is_return_address("4798 bf00", THUMB + 4));
	assert_false(is_return_address("eb000000", THUMB + 4));
	assert_false(is_return_address("eb000000", CODE + 6));
	assert_false(is_return_address("eb000000", (1ULL << 31) + CODE + 4));
}

TEST(random_code_and_tables_give_sound_rules_in_bounded_time)
{
	u64 start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	for (int round = 0; round < 30; round++) {
		struct arm_image image = { .order = round % BYTE_ORDERS,
					   .entry = random_below(ARM_IMAGE_BYTES),
					   .table_entries = random_below(200) };
		struct code *code;

		for (u32 at = CODE; at < ARM_IMAGE_BYTES; at += 4)
			put_data(&image, at, round % 2 ? random_u64() : random_wide());
		code = arm_image_open(&image);
		for (int i = 0; i < 100; i++) {
			u64 address = i % 10 ? random_below(ARM_IMAGE_BYTES + 8) : random_wide();
			struct unwind_rule rule = unwind_arm.find_rule(code, address, i % 2);

			unwind_arm.is_return_address(code, address);
			if (rule.kind != RULE_CALLED)
				continue;
			assert_true(rule.base != UNWIND_SP || rule.cfa_offset >= 0);
			assert_true(rule.pc.place == SLOT_SAVED ? rule.pc.offset < 0 : i % 2 == 0);
		}
		code_close(code);
	}
	assert_true(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns < 60 * NS_PER_S);
}
