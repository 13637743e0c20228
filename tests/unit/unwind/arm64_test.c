// SPDX-License-Identifier: GPL-2.0
/* Rules from arm64 instructions, for code that has no FDE. */
#include "support/code_image.h"

#define MACHINE EM_AARCH64

TEST(each_step_of_a_prologue_and_epilogue_has_its_rule)
{
	/* sub sp, sp, #48; stp x29, x30, [sp, #16]; bl; ldp x29, x30, [sp, #16]; add sp; ret */
	const char *text = "d100c3ff a9017bfd 94000040 a9417bfd 9100c3ff d65f03c0";

	assert_at(text, 4, "sp+48");
	assert_return(text, 12, "sp+48 pc@-24 fp@-32");
	assert_at(text, 16, "sp+48");
	assert_at(text, 20, "sp+0");
}

TEST(a_function_that_saves_lr_alone_is_no_part_of_the_one_before)
{
	/* str x30, [sp, #-16]!; bl; and then stp x19, x20, [sp, #-32]!; str x30, [sp, #16]; bl */
	assert_return("f81f0ffe 94000040 a9be53f3 f9000bfe 94000040", 20, "sp+32 pc@-16");
}

TEST(the_trampoline_leads_to_the_interrupted_registers)
{
	assert_return("d503201f d2801168 d4000001", 4, "signal sp@560 pc@568 fp@544");
	assert_at("d503201f d2801168 d4000001", 8, "signal sp@560 pc@568 fp@544");
}

TEST(a_program_starts_with_no_caller)
{
	assert_string_equal(code_rule("d280001d d280001e 94000008", CODE, 11), "outermost");
}

TEST(a_new_thread_parts_from_its_parent_in_clone)
{
	/* mov x8, #220; svc 0; cbz x0, 1f; ret; 1: blr x10; mov x8, #93; svc 0 */
	const char *text = "d2801b88 d4000001 b4000040 d65f03c0 d63f0140 d2800ba8 d4000001";

	assert_at(text, 8, "if r0: sp+0");
	assert_at(text, 12, "sp+0");
	assert_return(text, 20, "outermost");
}

TEST(the_head_of_the_plt_counts_its_push_and_a_stub_has_no_frame)
{
	const char *text = "a9bf7bf0 90000010 f9400211 91000210 d61f0220 d503201f "
			   "90000010 f9400211 91000210 d61f0220";

	assert_at(text, 8, "sp+16 pc@-8");
	assert_at(text, 28, "sp+0");
}

TEST(an_erratum_veneer_is_no_function)
{
	struct test_image image = new_image(EM_AARCH64, LITTLE, 2 * FIELDPROF_PART_BYTES);

	/* b 1f; 2: ret; and far away 1: ldr x0, [x0]; b 2b */
	put_code(&image, 0x1000, "1401bc00 d65f03c0");
	put_code(&image, 0x70000, "f9400000 17fe4400");
	assert_string_equal(rule_at(&image, 0x70000), "none");
}

TEST(the_nop_with_which_fini_begins_has_a_rule)
{
	/* ret; and then nop; stp x29,x30,[sp,#-16]!; mov x29,sp; ldp x29,x30,[sp],#16; ret */
	assert_at("d65f03c0 d503201f a9bf7bfd 910003fd a8c17bfd d65f03c0", 4, "sp+0");
}

TEST(a_short_case_of_a_computed_goto_has_its_frame_if_another_follows)
{
	/* stp x29, x30, [sp, #-16]!; br x2; add w0, w0, #1; br x2; ldp x29, x30, [sp], #16; ret */
	assert_at("a9bf7bfd d61f0040 11000400 d61f0040 a8c17bfd d65f03c0", 8, "sp+16 pc@-8 fp@-16");
}

TEST(there_is_no_caller_while_libgcc_leaves_for_a_landing_pad)
{
	/* stp; bl; cbz w0, 2f; 1: ldp; add sp, sp, x4; ret; 2: mov x1, x19; bl; mov x4, x0; bl; b 1b */
	const char *text =
		"a9bf7bfd 94000100 34000080 a8c17bfd 8b2463ff d65f03c0 aa1303e1 94000100 "
		"aa0003e4 94000100 17fffff9";

	assert_return(text, 8, "sp+16 pc@-8 fp@-16");
	assert_at(text, 12, "none");
	assert_at(text, 24, "sp+16 pc@-8 fp@-16");
	assert_return(text, 32, "none");
	assert_at(text, 40, "none");
}
