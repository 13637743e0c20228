// SPDX-License-Identifier: GPL-2.0
/* What compiled samples seldom hold, of .eh_frame and of x86-64. */
#include "support/code_image.h"

#define MACHINE EM_X86_64

/* A search table, and one entry for 64 bytes of code. */
static const char *rule_with_code(u16 machine, u32 offset, const char *program, const char *code)
{
	struct test_image image = new_image(machine, LITTLE, SMALL_IMAGE_BYTES);
	const u32 cie = TABLES + 20, fde = cie + 24;

	image.table_type = PT_GNU_EH_FRAME;
	image.table_bytes = 20;
	put_code(&image, TABLES, "3b031b01 00000010 00000001");
	put_data(&image, TABLES + 12, CODE - TABLES);
	put_data(&image, TABLES + 16, fde - TABLES);
	put_code(&image, put_code(&image, cie, "00000014 00000000 01 7a 52 00"),
		 machine == EM_X86_64 ? "01 78 10 01 1b 0c 07 08 90 01" :
					"04 78 1e 01 1b 0c 1f 00");
	put_data(&image, fde, put_code(&image, fde + 17, program) - (fde + 4));
	put_data(&image, fde + 4, fde + 4 - cie);
	put_data(&image, fde + 8, CODE - (fde + 8));
	put_data(&image, fde + 12, 64);
	put_code(&image, CODE, code);
	return rule_at(&image, CODE + offset);
}

#define table_rule(machine, offset, program) rule_with_code(machine, offset, program, "")

#define assert_row(offset, program, rule) \
	assert_string_equal(table_rule(MACHINE, offset, program), rule)

TEST(a_remembered_row_comes_back)
{
	const char *program = "41 0e 10 86 02 44 0a 0e 08 41 0b";

	assert_row(0, program, "sp+8 pc@-8");
	assert_row(4, program, "sp+16 pc@-8 fp@-16");
	assert_row(5, program, "sp+8 pc@-8");
	assert_row(63, program, "sp+16 pc@-8 fp@-16");
	assert_row(64, program, "none");
}

TEST(the_plt_expression_counts_the_push)
{
	const char *program = "0f 0b 77 08 80 00 3f 1a 3b 2a 33 24 22";

	assert_row(26, program, "sp+8 pc@-8");
	assert_row(27, program, "sp+16 pc@-8");
	assert_row(32, program, "sp+8 pc@-8");
}

TEST(an_undefined_return_address_ends_the_stack)
{
	assert_row(0, "07 10", "outermost");
	assert_string_equal(table_rule(EM_AARCH64, 0, "41 07 1e"), "outermost");
	assert_string_equal(table_rule(EM_AARCH64, 0, "42 07 1e"), "sp+0");
}

TEST(what_a_rule_cannot_say_gives_none)
{
	assert_row(0, "0c 0a 00", "none"); /* the CFA is r10 */
	assert_row(0, "09 10 05", "none"); /* rip is in rdi */
	assert_row(0, "0b", "none"); /* nothing was remembered */
}

TEST(a_saved_stack_pointer_is_read)
{
	assert_row(0, "0f 05 77 18 06 23 08", "[sp+24]+8 pc@-8");
	assert_row(0, "0f 05 77 78 06 23 08", "none"); /* in the red zone */
}

TEST(an_arm64_table_that_has_no_epilogue_gives_way_to_the_instructions)
{
	/* cbz x0, 1f; sub sp, sp, #32; str x30, [sp, #16]; bl; ldr x30, [sp, #16]; add sp, sp, #32 */
	const char *code = "b40000c0 d10083ff f9000bfe 94000100 f9400bfe 910083ff "
			   /* 1: ret; and a landing pad: mov x19, x0; bl */
			   "d65f03c0 aa0003f3 94000100";
	static const char *const rules[] = { "sp+0",	     "sp+0",  "sp+32", "sp+32 pc@-16",
					     "sp+32 pc@-16", "sp+32", "sp+0",  "sp+32 pc@-16" };

	/* The frame is told of after the sub. */
	for (u32 i = 0; i < ARRAY_SIZE(rules); i++)
		assert_string_equal(rule_with_code(EM_AARCH64, 4 * i, "42 0e 20 9e 02", code),
				    rules[i]);
}

TEST(an_arm64_table_that_begins_with_a_frame_holds_unless_a_prologue_follows)
{
	/* mov x19, x0; and then b, or str x30, [sp, #-16]! */
	assert_string_equal(rule_with_code(EM_AARCH64, 0, "0e 10 9e 02", "aa0003f3 14000100"),
			    "sp+16 pc@-16");
	assert_string_equal(rule_with_code(EM_AARCH64, 0, "0e 10 9e 02", "aa0003f3 f81f0ffe"),
			    "sp+0");
}

TEST(there_is_no_caller_while_libgcc_leaves_for_a_landing_pad)
{
	/* nop; call; mov %rax, %rdx; call; mov %rcx, %rsp; pop %rcx; jmp *%rcx; nop */
	const char *code = "90 e8 00 01 00 00 48 89 c2 e8 00 02 00 00 48 89 cc 59 ff e1 90";

	for (u32 at = 0; at <= 20; at++)
		assert_string_equal(rule_with_code(MACHINE, at, "00", code),
				    at % 20 ? "none" : "sp+8 pc@-8");
}

TEST(rows_before_the_damage_hold)
{
	assert_row(0, "41 0b", "sp+8 pc@-8");
	assert_row(1, "41 0b", "none");
}

TEST(the_table_of_arm64_s_lazy_binder_is_mended)
{
	/* lr is saved 8 bytes above the CFA. */
	assert_string_equal(table_rule(EM_AARCH64, 0, "11 1e 7f"), "sp+16 pc@-8");
	assert_string_equal(table_rule(EM_AARCH64, 0, "41 11 1e 7f"), "sp+16 pc@-8");
}

TEST(the_trampoline_leads_to_the_interrupted_registers)
{
	assert_return("90 48 c7 c0 0f 00 00 00 0f 05", 1, "signal sp@160 pc@168 fp@120");
}

TEST(without_a_table_a_frame_pointer_serves)
{
	/* push %rbp; mov %rsp, %rbp; call *%rax; leave; nop; ret; nop */
	const char *text = "55 48 89 e5 ff d0 c9 90 c3 90";

	assert_true(starts_function(text, 0));
	assert_at(text, 0, "sp+8 pc@-8");
	assert_at(text, 1, "sp+16 pc@-8 fp@-16");
	assert_return(text, 6, "fp+16 pc@-8 fp@-16");
	assert_at(text, 7, "sp+8 pc@-8");
	assert_at(text, 8, "sp+8 pc@-8");
	assert_at(text, 9, "none");
}

TEST(the_dynamic_linker_starts_with_no_caller)
{
	/* mov %rsp, %rdi; call; mov %rax, %r12 */
	const char *text = "48 89 e7 e8 00 01 00 00 49 89 c4";

	assert_string_equal(code_rule(text, CODE, 7), "outermost");
	assert_at(text, 7, "none");
}
