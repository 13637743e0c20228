// SPDX-License-Identifier: GPL-2.0
#include "support/code_image.h"

#define MACHINE EM_PPC

TEST(the_return_address_is_followed_through_a_function)
{
	static const struct {
		const char *word;
		const char *rule;
	} steps[] = {
		{ "9421fff0", "sp+0" }, /* stwu r1,-16(r1) */
		{ "7c0802a6", "*sp+0" }, /* mflr r0 */
		{ "429f0005", "*sp+0" }, /* bcl 20,31,.+4 */
		{ "90010014", "*sp+0 pc=r0" }, /* stw r0,20(r1) */
		{ "13c10b21", "*sp+0 pc@4" }, /* evstdd r30,8(r1) */
		{ "4e800421", "*sp+0 pc@4" }, /* bctrl */
		{ "80010014", "*sp+0 pc@4" }, /* lwz r0,20(r1) */
		{ "38210010", "*sp+0 pc@4" }, /* addi r1,r1,16 */
		{ "7c0803a6", "sp+0 pc@4" }, /* mtlr r0 */
		{ "4e800020", "sp+0" }, /* blr */
	};
	const char *text = steps[0].word;

	for (size_t i = 1; i < ARRAY_SIZE(steps); i++)
		text = test_printf("%s %s", text, steps[i].word);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		assert_at(text, 4 * i, steps[i].rule);
}

TEST(longjmp_returns_to_its_target_once_it_has_that_stack)
{
	/* mr r1,r24; lwz r0,8(r3); lfd f14,88(r3); xor r0,r25,r0; mtlr r0; lfd f21,144(r3) */
	const char *start = "7f01c378 80030008 c9c30058 7f200278 7c0803a6 caa30090";
	const char *whole = test_printf("%s 4e800020", start);

	assert_at(whole, 4, "none");
	assert_at(whole, 8, "pc=r0^r25");
	assert_at(whole, 12, "pc=r0^r25");
	assert_at(whole, 20, "sp+0");
	assert_at(whole, 24, "sp+0");
	/* addi r1,r1,16 before the blr: that was not yet the target's stack. */
	assert_at(test_printf("%s 38210010 4e800020", start), 8, "none");
}

TEST(the_vdso_s_two_frames_count_as_one)
{
	/* stwu r1,-16(r1); mflr r0; stwu r1,-16(r1); stw r0,20(r1); bl; lwz; mtlr; addi r1,r1,32; blr */
	assert_return(
		"9421fff0 7c0802a6 9421fff0 90010014 48000101 80010014 7c0803a6 38210020 4e800020",
		20, "sp+32 pc@-12");
}

TEST(a_leaf_that_finds_its_own_address_keeps_the_return_address_in_r12)
{
	/* mflr r12; bcl 20,31,.+4; mflr r9; mtlr r12; blr */
	assert_at("7d8802a6 429f0005 7d2802a6 7d8803a6 4e800020", 8, "sp+0 pc=r12");
}

TEST(the_cases_of_a_switch_have_the_frame_of_their_function_if_it_has_one)
{
	/* stwu r1,-16(r1); mtctr r9; bctr; li r3,1; addi r1,r1,16; blr */
	assert_at("9421fff0 7d2903a6 4e800420 38600001 38210010 4e800020", 12, "*sp+0");
	assert_at("7d2903a6 4e800420 38600001 4e800020", 8, "sp+0");
}

TEST(a_leaf_with_a_switch_is_no_part_of_a_function_that_never_returns)
{
	/* stwu; mflr r0; stw r0,20(r1); bl; and then cmplwi r3,9; bgt 1f; ...; bctr; 1: blr */
	assert_at(
		"9421fff0 7c0802a6 90010014 48000101 28030009 4181001c 38630001 38630001 38630001 "
		"38630001 7c6903a6 4e800420 4e800020",
		24, "sp+0");
}

TEST(a_call_in_code_that_cannot_be_followed_still_has_the_back_chain)
{
	assert_return("7c7d1b78 48000101", 8, "*sp+0 pc@4");
	assert_at("7c7d1b78 48000101", 0, "none");
}

TEST(trampolines_lead_to_the_interrupted_registers)
{
	assert_return("60000000 38000077 44000002", 4, "signal sp@100 pc@224");
	assert_at("380000ac 44000002", 4, "signal sp@404 pc@528");
}

TEST(a_program_starts_with_no_caller)
{
	/* mr r9,r1; clrrwi r1,r1,4; li r0,0; stwu r1,-16(r1); mtlr r0; b */
	assert_string_equal(code_rule("7c290b78 54210036 38000000 9421fff0 7c0803a6 48000100", CODE,
				      8),
			    "outermost");
}

TEST(a_new_thread_parts_from_its_parent_in_clone)
{
	/* li r0,120; sc; cmpwi r3,0; bne 1f; mtctr r30; bctrl; li r0,1; sc; 1: blr */
	const char *text =
		"38000078 44000002 2c030000 40820014 7fc903a6 4e800421 38000001 44000002 "
		"4e800020";

	assert_return(text, 24, "outermost");
	assert_at(text, 32, "sp+0");
}

TEST(a_plt_stub_has_no_frame)
{
	assert_at("817e0010 7d6903a6 4e800420", 8, "sp+0");
}

TEST(mcount_gives_the_link_register_back)
{
	/* mflr r0; stw r0,4(r1); bl _mcount; stwu r1,-16(r1); addi r1,r1,16; blr */
	const char *text = "7c0802a6 90010004 48000101 9421fff0 38210010 4e800020";

	assert_return(text, 12, "sp+0 pc@4");
	assert_at(text, 16, "*sp+0");
	assert_false(starts_function(text, 12));
}

TEST(a_landing_pad_has_the_frame_of_its_function_s_calls)
{
	/* stwu; mflr r0; stw r0,20(r1); bl; lwz r0,20(r1); mtlr r0; addi r1,r1,16; blr; mr r31,r3; bl */
	assert_at(
		"9421fff0 7c0802a6 90010014 48000101 80010014 7c0803a6 38210010 4e800020 7c7f1b78 "
		"48000101",
		32, "*sp+0 pc@4");
}

TEST(a_function_may_end_in_a_call_of_the_next)
{
	/* stwu r1,-16(r1); mflr r0; stw r0,20(r1); bl .+4; stwu r1,-16(r1); addi r1,r1,16; blr */
	assert_return("9421fff0 7c0802a6 90010014 48000005 9421fff0 38210010 4e800020", 16,
		      "*sp+0 pc@4");
}

TEST(the_back_chain_of_another_context_is_not_followed)
{
	/* stwu r1,-16(r1); mflr r0; stw r0,20(r1); lwz r1,4(r31); bctr */
	assert_at("9421fff0 7c0802a6 90010014 803f0004 4e800420", 16, "none");
}
