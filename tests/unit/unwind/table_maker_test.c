// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "support/code_image.h"

static const u16 machines[] = { EM_ARM, EM_AARCH64, EM_PPC, EM_X86_64 };

static u32 repeat(struct test_image *image, u32 at, u32 end, const char *text)
{
	while (at < end)
		at = put_code(image, at, text);
	return at;
}

TEST(there_is_no_maker_for_a_part_without_code_or_an_unknown_machine)
{
	struct test_image image = new_image(EM_ARM, LITTLE, SMALL_IMAGE_BYTES);
	struct code *code = open_image(&image);

	assert_null(table_maker_new(code, 1));
	assert_null(table_maker_finish(table_maker_new(code, 0)));
	code_close(code);
	image.machine = EM_MIPS;
	code = open_image(&image);
	assert_null(table_maker_new(code, 0));
	code_close(code);
}

TEST(a_table_has_the_bounds_of_its_segment)
{
	struct test_image image = new_image(EM_PPC, BE32, FIELDPROF_PART_BYTES + 64);

	assert_int_equal(table_of(&image, 1)->code_start, CODE);
	assert_int_equal(table_of(&image, 1)->code_end, image.len);
}

TEST(a_long_function_has_its_rules_in_both_of_the_parts_that_it_lies_in)
{
	struct test_image image = new_image(EM_ARM, LITTLE, 2 * FIELDPROF_PART_BYTES);
	u32 at = put_code(&image, FIELDPROF_PART_BYTES - 60004, "b510 b082"); /* push; sub sp, #8 */

	/* ldr r0, 1f; blx r3; b 2f; nop; 1: what would be push {r4, lr}; 2: */
	at = repeat(&image, at, FIELDPROF_PART_BYTES + 60000, "4801 4798 e002 bf00 =0000b510");
	put_code(&image, at, "b002 bd10");
	assert_string_equal(rule_at(&image, FIELDPROF_PART_BYTES - 12), "sp+16 pc@-4");
	assert_string_equal(rule_at(&image, FIELDPROF_PART_BYTES), "sp+16 pc@-4");
	assert_string_equal(rule_at(&image, at + 2), "sp+8 pc@-4");
}

TEST(a_call_across_the_end_of_a_part_returns_in_the_next)
{
	struct test_image image = new_image(EM_ARM, LITTLE, 2 * FIELDPROF_PART_BYTES);

	put_code(&image, FIELDPROF_PART_BYTES - 4, "b510 f000 f880 bd10");
	assert_true(fieldprof_table_ends_call(table_of(&image, 1), FIELDPROF_PART_BYTES + 1));
	assert_string_equal(rule_at(&image, FIELDPROF_PART_BYTES + 1), "sp+8 pc@-4");
}

TEST(what_does_not_fit_in_a_table_has_no_rule)
{
	struct test_image image = new_image(EM_ARM, LITTLE, FIELDPROF_PART_BYTES);

	repeat(&image, CODE, image.len, "b510 bd10");
	assert_string_equal(rule_at(&image, CODE + 2), "sp+8 pc@-4");
	assert_string_equal(rule_at(&image, image.len - 2), "none");
}

TEST(random_code_and_tables_give_sound_tables_in_bounded_time)
{
	u64 start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	for (int round = 0; round < 120; round++) {
		u16 machine = machines[round % ARRAY_SIZE(machines)];
		struct test_image image =
			new_image(machine, round % BYTE_ORDERS, SMALL_IMAGE_BYTES);
		const struct fieldprof_table *table;

		image.entry = random_below(image.len);
		image.table_type = machine == EM_ARM ? PT_ARM_EXIDX : PT_GNU_EH_FRAME;
		image.table_bytes = random_below(image.len - TABLES);
		for (u32 at = CODE; at < image.len; at += 4)
			put_data(&image, at, round & 4 ? random_u64() : random_wide());
		table = table_of(&image, 0);
		for (u32 i = 0; i < table->nr_rules; i++) {
			const struct fieldprof_rule *rule = fieldprof_table_rules(table) + i;

			if (rule->kind != FIELDPROF_RULE_CALLED)
				continue;
			assert_true(rule->base != FIELDPROF_SP || rule->cfa >= 0);
			assert_int_not_equal(rule->pc, FIELDPROF_SLOT_LOST);
		}
	}
	assert_true(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns < 60 * NS_PER_S);
}
