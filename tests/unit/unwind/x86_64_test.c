// SPDX-License-Identifier: GPL-2.0
/* Rules from x86-64 instructions, for code that has no FDE. */
#include "support/code_image.h"

#define MACHINE EM_X86_64

#define CALL "e8 00 00 10 00 " /* of something far away */
#define RET "c3 "

TEST(each_step_of_a_prologue_and_epilogue_has_its_rule_without_a_frame_pointer)
{
	/* push %rbp; sub $16, %rsp; xor %ebp, %ebp; call; add $16, %rsp; pop %rbp; ret */
	const char *text = "55 48 83 ec 10 31 ed " CALL "48 83 c4 10 5d " RET;

	assert_true(starts_function(text, 0));
	assert_at(text, 0, "sp+8 pc@-8");
	assert_at(text, 1, "sp+16 pc@-8 fp@-16");
	assert_return(text, 12, "sp+32 pc@-8 fp@-16");
	assert_at(text, 16, "sp+16 pc@-8 fp@-16");
	assert_at(text, 17, "sp+8 pc@-8");
}

TEST(a_frame_of_variable_size_goes_by_its_frame_pointer)
{
	/* push %rbp; mov %rsp, %rbp; sub %rdi, %rsp; call; leave; ret */
	const char *text = "55 48 89 e5 48 29 fc " CALL "c9 " RET;

	assert_return(text, 12, "fp+16 pc@-8 fp@-16");
	assert_at(text, 13, "sp+8 pc@-8");
}

TEST(a_stack_pointer_that_is_lost_leaves_no_rule)
{
	/* test %edi, %edi; jz 1f; mov %rsi, %rsp; jmp *%rdx; 1: ret */
	const char *text = "85 ff 74 05 48 89 f4 ff e2 " RET;

	assert_at(text, 4, "sp+8 pc@-8");
	assert_at(text, 7, "none");
}

TEST(a_function_behind_a_call_that_never_returns_has_a_frame_of_its_own)
{
	/* Twice push %rax; call. */
	assert_return("50 " CALL "50 " CALL, 6, "sp+16 pc@-8");
	assert_return("50 " CALL "50 " CALL, 12, "sp+16 pc@-8");
	/* And then a leaf: xor %eax, %eax; ret */
	assert_at("50 " CALL "31 c0 " RET, 6, "sp+8 pc@-8");
}

TEST(a_case_of_a_switch_has_the_frame_of_its_jump)
{
	/* push %rbx; test %edi, %edi; jz 1f; jmp *%rax; call; 1: pop %rbx; ret */
	const char *text = "53 85 ff 74 07 ff e0 " CALL "5b " RET;

	assert_return(text, 12, "sp+16 pc@-8");
	assert_false(starts_function(text, 7));
}

TEST(code_that_nothing_proves_has_no_rule)
{
	assert_at(RET "ff c0 eb fc", 1, "none"); /* 1: inc %eax; jmp 1b */
	assert_at(RET "5b " RET, 1, "none"); /* pop %rbx; ret */
}

TEST(a_program_starts_with_no_caller)
{
	/* xor %rbp, %rbp; and $-16, %rsp; call */
	assert_string_equal(code_rule("48 31 ed 48 83 e4 f0 " CALL, CODE, 11), "outermost");
}

TEST(the_threads_of_a_clone_are_told_apart)
{
	/* syscall; test; jnz 1f; xor %ebp, %ebp; pop %rdi; call *%r9; ...; syscall; hlt; 1: ret */
	const char *text = "0f 05 85 c0 75 0f 31 ed 5f 41 ff d1 89 c7 31 c0 b0 3c 0f 05 f4 " RET;

	assert_at(text, 2, "if r0: sp+8 pc@-8");
	assert_return(text, 12, "outermost");
	assert_at(text, 21, "sp+8 pc@-8");
}
