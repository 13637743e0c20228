// SPDX-License-Identifier: GPL-2.0
/* Rules from ARM and Thumb instructions. A call of f000 f880 goes to nothing in particular. */
#include "support/code_image.h"

#define MACHINE EM_ARM

TEST(each_step_of_a_thumb_prologue_and_epilogue_has_its_rule)
{
	/* push {r4,r7,lr}; vpush {d8}; sub sp, #12; bl; add sp, #12; vpop {d8}; pop {r4,r7,pc} */
	const char *text = "b590 ed2d 8b02 b083 f000 f880 b003 ecbd 8b02 bd90";

	assert_at(text, 0, "sp+0");
	assert_at(text, 2, "sp+12 pc@-4 r7@-8");
	assert_at(text, 6, "sp+20 pc@-4 r7@-8");
	assert_return(text, 12, "sp+32 pc@-4 r7@-8");
	assert_at(text, 14, "sp+20 pc@-4 r7@-8");
	assert_at(text, 18, "sp+12 pc@-4 r7@-8");
	assert_at(text, 20, "none");
}

TEST(longjmp_returns_to_its_target_once_it_has_that_stack)
{
	/* push {lr}; bl 1f; pop {pc}; 1: mov sp, r3; mov lr, r4; ldm ip!, {r4-r11}; vldm ip!, {d8-d15}; movs r0, r1 */
	const char *start = "b500 f000 f801 bd00 469d 46a6 e8bc 0ff0 ecbc 8b10 0008";
	const char *thumb = test_printf("%s 4770", start);

	assert_at(thumb, 10, "none");
	assert_at(thumb, 16, "sp+0");
	assert_at(thumb, 22, "sp+0");
	assert_at("e92d4010 eb000000 e8bd8010 e1a0d003 e1a0e004 e8bc0ff0 ecbc8b10 e12fff1e", 24,
		  "sp+0");
	/* add sp, #16 before the bx lr: that was not yet the target's stack. */
	assert_at(test_printf("%s b004 4770", start), 16, "none");
}

TEST(alloca_makes_the_frame_pointer_the_base)
{
	/* push {fp, lr}; add fp, sp, #4; sub sp, sp, r0; bl; sub sp, fp, #4; pop {fp, pc} */
	const char *text = "e92d4800 e28db004 e04dd000 eb000040 e24bd004 e8bd8800";

	assert_at(text, 4, "sp+8 pc@-4 r11@-8");
	assert_return(text, 16, "r11+4 pc@-4 r11@-8");
}

TEST(alloca_on_one_path_makes_the_frame_pointer_the_base_where_the_paths_meet)
{
	/* push {r7, lr}; add r7, sp, #0; cbnz r0, 2f; 1: bl; mov sp, r7; pop; 2: sub sp, r0; b 1b */
	assert_return("b580 af00 b918 f000 f880 46bd bd80 ebad 0d00 e7f8", 10, "r7+8 pc@-4 r7@-8");
}

TEST(an_apcs_frame_gives_sp_back_from_the_stack)
{
	/* mov ip, sp; push {fp, ip, lr, pc}; sub fp, ip, #4; bl; ldm sp, {fp, sp, lr}; bx lr */
	const char *text = "e1a0c00d e92dd800 e24cb004 eb000040 e89d6800 e12fff1e";

	assert_return(text, 16, "sp+16 pc@-8 r11@-16");
	assert_at(text, 20, "sp+0");
}

TEST(pushed_arguments_lie_above_the_return_address)
{
	/* push {r1-r3}; push {lr}; bl; ldr lr, [sp], #4; add sp, #12; bx lr */
	const char *text = "b40e b500 f000 f880 f85d eb04 b003 4770";

	assert_return(text, 8, "sp+16 pc@-16");
	assert_at(text, 12, "sp+12");
}

TEST(a_large_frame_may_take_its_size_from_a_literal)
{
	/* push {lr}; ldr r3, =-300000; add sp, r3; ldr r3, =300000; add sp, r3; pop {pc} */
	assert_at("b500 4b02 449d 4b02 449d bd00 =fffb6c20 =000493e0", 6, "sp+300004 pc@-4");
}

TEST(a_frame_pointer_that_is_not_restored_is_lost)
{
	/* push {r3, lr}; bl 1f; pop {r3, pc}; 1: mov r7, ip; bx lr */
	assert_at("b508 f000 f801 bd08 4667 4770", 10, "sp+0 r7?");
}

TEST(code_that_aligns_sp_by_hand_is_anchored_where_it_keeps_the_old_one)
{
	/*
	 * push {r4, lr}; mov ip, sp; bic r4, ip, #15; mov sp, r4; str ip, [sp, #8]; mov ip, r0;
	 * ldr sp, [sp, #8]; pop {r4, pc}
	 */
	const char *text =
		"e92d4010 e1a0c00d e3cc400f e1a0d004 e58dc008 e1a0c000 e59dd008 e8bd8010";

	assert_at(text, 16, "sample's r12+8 pc@-4");
	assert_at(text, 24, "[sp+8]+8 pc@-4");
	assert_at(text, 28, "sp+8 pc@-4");
	/* As in libgcrypt: push {r4, lr}; mov r3, sp; bic sp, sp, #15; mov sp, r3; pop {r4, pc} */
	assert_at("e92d4010 e1a0300d e3cdd00f e1a0d003 e8bd8010", 12, "sample's r3+8 pc@-4");
}

TEST(instructions_under_one_condition_happen_together)
{
	/* push {r4, lr}; itt eq; popeq {r4, lr}; bxeq lr; pop {r4, pc} */
	const char *text = "b510 bf04 e8bd 4010 4770 bd10";

	assert_at(text, 4, "sp+8 pc@-4");
	assert_at(text, 8, "if eq: sp+0, else sp+8 pc@-4");
	assert_at(text, 10, "sp+8 pc@-4");
	/* push {r4, lr}; sub sp, #8; addgt sp, #8; popgt {r4, pc}; add sp, #8; pop {r4, pc} */
	assert_at("e92d4010 e24dd008 c28dd008 c8bd8010 e28dd008 e8bd8010", 12,
		  "if gt: sp+8, else sp+16 pc@-4");
}

TEST(mcount_pops_the_link_register_that_its_caller_has_pushed)
{
	/* push {r4, lr}; push {lr}; bl; adds r0, #1; pop {r4, pc} */
	const char *text = "b510 b500 f000 f880 3001 bd10";
	/* push {lr}; bl; add r0, #1; bx lr */
	const char *leaf = "e52de004 eb000040 e2800001 e12fff1e";

	assert_return(text, 8, "sp+12 pc@-4");
	assert_at(text, 8, "sp+8 pc@-4");
	assert_return(leaf, 8, "sp+4 pc@-4");
	assert_at(leaf, 8, "sp+0");
	/* glibc calls __libc_do_syscall() so: mov ip, #43; push {lr}; bl; adds r0, #1; pop {pc} */
	assert_at("f04f 0c2b b500 f000 f880 3001 bd00", 10, "sp+4 pc@-4");
}

TEST(a_function_that_never_returns_has_a_rule_until_a_call_overwrites_lr)
{
	/* push {r3, lr}; bl 1f; pop {r3, pc}; 1: cbz r0, 2f; movs r0, #1; bl; 2: movs r1, #1; bl */
	const char *text = "b508 f000 f801 bd08 b110 2001 f000 f880 2101 f000 f880";
	/* The same, but it ends 2: movs r1, #1; bx lr, so the first call does not return. */
	const char *returning = "b508 f000 f801 bd08 b110 2001 f000 f880 2101 4770";

	assert_at(text, 10, "sp+0");
	assert_return(text, 16, "none");
	assert_at(text, 16, "none");
	assert_at(returning, 16, "sp+0");
}

TEST(paths_that_meet_with_different_stacks_have_rules_until_then)
{
	/* push {r3, lr}; bl 1f; pop {r3, pc}; 1: cbz r0, 2f; sub sp, #8; nop; 2: mov sp, r3; bx r2 */
	const char *text = "b508 f000 f801 bd08 b108 b082 bf00 469d 4710";

	assert_at(text, 8, "sp+0");
	assert_at(text, 12, "sp+8");
	assert_at(text, 14, "none");
}

TEST(libgcc_has_no_caller_in_the_functions_that_go_on_to_a_landing_pad)
{
	/* push {r4, lr}; bl; bl 1f; 1: add r1, r0, #52; ldm r1, {r3-r5}; bx r5 */
	assert_return("b510 f000 f880 f000 f800 f100 0134 e891 0038 4728", 6, "none");
	assert_return("b510 f000 f880 f000 f800 f100 0130 e891 0038 4728", 6, "sp+8 pc@-4");
	/* mov ip, sp; push {lr}; push {ip, lr}; bl; ldr lr, [sp, #4]; add sp, #12; bx lr */
	assert_return("46ec b500 e92d 5000 f000 f880 f8dd e004 b003 4770", 12, "sp+12 pc@-4");
}

TEST(a_thumb_1_switch_goes_by_the_table_behind_the_call_of_its_helper)
{
	/*
	 * push {r4, lr}; cmp r0, #1; bhi 2f; bl 3f; .byte 1, 3;
	 * sub sp, #8; add sp, #8; nop; 2: pop {r4, pc}; 3: __gnu_thumb1_case_uqi
	 */
	const char *text = "b510 2801 d805 f000 f805 =01 =03 b082 b002 bf00 bd10 "
			   "b402 4671 0849 0049 5c09 0049 448e bc02 4770";

	assert_return(text, 10, "sp+8 pc@-4");
	assert_at(text, 10, "none");
	assert_at(text, 14, "sp+16 pc@-4");
	assert_at(text, 22, "sp+4");
}

TEST(only_a_comparison_that_guards_a_table_tells_its_length)
{
	/* cmp r3, #0; beq 2f; tbb [pc, r3]; .byte 1, 2; bx lr; movs r0, #1; 2: bx lr */
	const char *text = "2b00 d004 e8df f003 =01 =02 4770 2001 4770";

	assert_at(text, 12, "sp+0");
	assert_false(starts_function(text, 12));
}

TEST(stubs_and_veneers_return_through_lr)
{
	/* bx pc; nop; add ip, pc, #0; add ip, ip, #0; ldr pc, [ip, #8]! */
	const char *stub = "4778 46c0 e28fc600 e28cca01 e5bcf008";

	assert_at(stub, 0, "sp+0");
	assert_at(stub, 12, "sp+0");
	/* ldr pc, [pc, #-4] */
	assert_at("e51ff004 =00001001", 0, "sp+0");
	/* movw ip, #0; movt ip, #0; add ip, pc; bx ip */
	assert_at("f240 0c00 f2c0 0c00 44fc 4760", 0, "sp+0");
}

TEST(the_lazy_binder_finds_lr_where_the_plt_pushed_it)
{
	/* push {r0-r4}; bl; mov ip, r0; pop {r0-r4, lr}; bx ip */
	assert_return("e92d001f eb000040 e1a0c000 e8bd401f e12fff1c", 8, "sp+24 pc@-4");
}

TEST(a_switch_is_followed_to_its_cases_and_its_table_is_no_code)
{
	/* push {r4, lr}; cmp r0, #1; bhi 1f; tbb [pc, r0]; 1: udf; b . */
	const char *bytes_table = "b510 2801 d802 e8df f000 =01 =02 de00 e7fe";

	assert_at(bytes_table, 10, "none");
	assert_at(bytes_table, 14, "sp+8 pc@-4");
	/* push {r4, lr}; tbh [pc, r0, lsl #1]; udf; b . */
	assert_at("b510 e8df f010 =0002 =0003 de00 e7fe", 12, "sp+8 pc@-4");
	/* push {r4, lr}; adr r2, 1f; ldr.w r3, [r2, r0, lsl #2]; add r2, r3; bx r2; 1: ...; b . */
	assert_at("b510 a202 f852 3020 441a 4710 =00000005 e7fe", 16, "sp+8 pc@-4");
	/* push {r4, lr}; cmp r0, #0; addls pc, pc, r0, lsl #2; udf; b 1f; udf; 1: b . */
	assert_at("e92d4010 e3500000 908ff100 e7f000f0 ea000000 e7f000f0 eafffffe", 24,
		  "sp+8 pc@-4");
}

TEST(a_case_that_cannot_happen_may_point_at_the_next_function)
{
	/* push {r4, lr}; cmp r0, #1; bhi 1f; tbb [pc, r0]; pop {r4, pc}; 1: movs r0, #1; bx lr */
	const char *text = "b510 2801 d803 e8df f000 =01 =01 bd10 2001 4770";

	assert_at(text, 12, "sp+8 pc@-4");
	assert_at(text, 14, "sp+0");
}

TEST(a_computed_goto_is_no_tail_call)
{
	/* push {r4, lr}; orr r3, r3, #1; bx r3; pop {r4, pc}; and then movs r0, #1; bx lr */
	const char *text = "b510 f043 0301 4718 bd10 2001 4770";

	assert_at(text, 6, "sp+8 pc@-4");
	assert_at(text, 8, "sp+8 pc@-4");
	assert_false(starts_function(text, 8));
	assert_at(text, 10, "sp+0");
	assert_true(starts_function(text, 10));
	/* ldr r3, [r0]; bx r3, may be one more case or the next function */
	assert_at("b510 f043 0301 4718 bd10 6803 4718", 10, "none");
}

TEST(a_loop_that_is_entered_at_its_end_belongs_to_its_function)
{
	/* push {r4, lr}; b 2f; 1: movs r0, #1; 2: bl; cmp r0, #0; bne 1b; pop {r4, pc} */
	const char *text = "b510 e000 2001 f000 f880 2800 d1fa bd10";

	assert_at(text, 4, "sp+8 pc@-4");
	assert_false(starts_function(text, 4));
}

TEST(code_before_a_prologue_and_after_an_epilogue_has_no_frame)
{
	/* cbz r0, 1f; push {r4, lr}; bl; pop {r4, lr}; b.w 2f; 1: bx lr; 2: bx lr */
	const char *text = "b130 b510 f000 f880 e8bd 4010 f000 b801 4770 4770";

	assert_at(text, 12, "sp+0");
	assert_at(text, 16, "sp+0");
	assert_false(starts_function(text, 16));
	assert_true(starts_function(text, 18));
}

TEST(a_call_that_never_returns_and_the_next_function_lend_each_other_no_rule)
{
	/* push {r3, lr}; bl; and then push {r4-r6, lr}; pop {r4-r6, pc} */
	const char *text = "b508 f000 f880 b570 bd70";

	assert_return(text, 6, "sp+8 pc@-4");
	assert_at(text, 6, "sp+0");
	assert_at(text, 8, "sp+16 pc@-4");
	assert_true(starts_function(text, 6));
	assert_at("b508 f000 f880 2001 4770", 6, "sp+0");
	assert_return("f000 f880 b570 bd70", 4, "none");
}

TEST(code_that_is_called_has_no_frame_from_the_function_before)
{
	/* push {r3, lr}; bl; 1: adds r0, #1; adds r1, #1; b 1b; and then push; bl 1b; pop */
	assert_at("b508 f000 f880 3001 3101 e7fc b508 f7ff fffa bd08", 8, "none");
}

TEST(a_literal_after_a_call_is_not_run)
{
	/* push {r3, lr}; ldr r0, 1f; bl; 1: twice what would be pop {r3, pc} */
	const char *text = "b508 4801 f000 f880 =bd08bd08";

	assert_return(text, 8, "sp+8 pc@-4");
	assert_at(text, 8, "none");
}

TEST(an_endless_loop_takes_its_rule_from_the_prologue)
{
	/* push {r2, r3}; push {r7, lr}; sub sp, #8; 1: bl; b 1b */
	assert_at("b40c b580 b082 f000 f880 e7fc", 10, "sp+24 pc@-12 r7@-16");
	/* push {r3, lr}; bl; and then, perhaps in another function, b . */
	assert_at("b508 f000 f880 e7fe", 6, "none");
}

TEST(a_stack_that_grows_in_a_loop_has_no_rule)
{
	/* push {r4, lr}; 1: sub sp, #8; subs r0, #1; bne 1b; add sp, #80; pop {r4, pc} */
	assert_at("b510 b082 3801 d1fc b014 bd10", 4, "none");
}

TEST(a_program_begins_in_an_outermost_frame_but_a_library_may_name_any_function)
{
	/* mov lr, #0; pop {r1}; bl; bl; and then bx lr */
	const char *start = "f04f 0e00 bc02 f000 f880 f000 f880 4770";

	assert_string_equal(code_rule(start, CODE + 1, 9), "outermost");
	assert_string_equal(code_rule(start, CODE + 1, 13), "outermost");
	assert_string_equal(code_rule(start, CODE + 1, 14), "sp+0");
	/* push {r3, lr}; bl; pop {r3, pc} */
	assert_string_equal(code_rule("b508 f000 f880 bd08", CODE + 1, 5), "sp+8 pc@-4");
}

TEST(a_new_thread_parts_from_its_parent_in_clone)
{
	/*
	 * push {r4, r7}; mov r7, #120; svc 0; cmp r0, #0; beq 1f; pop {r4, r7}; bx lr;
	 * 1: blx ip; mov r7, #1; svc 0
	 */
	const char *text = "b490 f04f 0778 df00 2800 d001 bc90 4770 47e0 f04f 0701 df00";

	assert_at(text, 6, "sp+8 r7@-4");
	assert_at(text, 8, "if r0: sp+8 r7@-4");
	assert_at(text, 10, "if r0: sp+8 r7@-4");
	assert_at(text, 12, "sp+8 r7@-4");
	assert_return(text, 18, "outermost");
	assert_at(test_printf("%s bf00", text), 24, "outermost");
}

TEST(a_restorer_finds_the_registers_in_the_signal_frame)
{
	/* nop; mov r7, #119 or #173; svc 0 */
	assert_return("bf00 f04f 0777 df00", 2, "signal sp@84 pc@92 r7@60 r11@76");
	assert_at("f04f 07ad df00", 4, "signal sp@212 pc@220 r7@188 r11@204");
	assert_at("e3a070ad ef000000 e1a00000 e1a00000", 8, "signal sp@212 pc@220 r7@188 r11@204");
}

TEST(a_return_address_follows_a_call_in_its_own_mode)
{
	assert_true(is_return_address("b508 f000 f880 bd08", 6)); /* bl */
	assert_true(is_return_address("b508 f000 e880 bd08", 6)); /* blx */
	assert_true(is_return_address("b508 4798 bd08", 4)); /* blx r3 */
	assert_true(is_return_address("e92d4010 0b000040 e8bd8010 e1a00000", 8)); /* bleq */
	assert_true(is_return_address("e92d4010 fa000040 e8bd8010 e1a00000", 8)); /* blx */
	assert_true(is_return_address("e92d4010 e12fff33 e8bd8010", 8)); /* blx r3 */
	/* mov lr, pc; bx r3 */
	assert_true(is_return_address("e92d4010 e1a0e00f e12fff13 e8bd8010", 12));
	assert_false(is_return_address("f000 b800 4770", 4)); /* b.w */
	assert_false(is_return_address("b508 4798 bf00 bd08", 6));
	assert_false(is_return_address("e92d4010 eb000040 e8bd8010", 6));
	/* ldr.w r4, [r0, #0x798], whose second half reads as blx r3 */
	assert_false(is_return_address("b510 f8d0 4798 bd10", 6));
}

TEST(a_branch_through_a_distant_erratum_veneer_is_followed_and_the_veneer_is_no_function)
{
	struct test_image image = new_image(EM_ARM, LITTLE, 2 * FIELDPROF_PART_BYTES);

	/* push {r4, lr}; b 2f; 1: pop {r4, pc}; 2: b.w 3f; and far away 3: b.w 1b */
	put_code(&image, 0xff8, "b510 e000 bd10 f06f b801");
	put_code(&image, 0x70004, "f790 bffa");
	assert_string_equal(rule_at(&image, 0xffc), "sp+8 pc@-4");
	assert_string_equal(rule_at(&image, 0x70004), "none");
}
