// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_exidx.h"

#include "support/code_image.h"

#define FUNCTION_BYTES 16
#define TO_EXTAB ((EXTAB - (TABLES + 12)) & 0x7fffffff)

/* The second of three functions has the entry @word; the others cannot be unwound. */
static struct test_image image_with(enum byte_order order, u32 word, const char *extab)
{
	struct test_image image = new_image(EM_ARM, order, SMALL_IMAGE_BYTES);

	image.table_type = PT_ARM_EXIDX;
	image.table_bytes = 3 * 8;
	for (u32 i = 0, at = TABLES; i < 3; i++, at += 8) {
		put_data(&image, at, (CODE + i * FUNCTION_BYTES - at) & 0x7fffffff);
		put_data(&image, at + 4, i == 1 ? word : 1);
	}
	put_code(&image, EXTAB, extab);
	return image;
}

static const char *frame_at(u32 address, u32 word, const char *extab)
{
	const char *rules[BYTE_ORDERS];

	for (int order = 0; order < BYTE_ORDERS; order++) {
		struct test_image image = image_with(order, word, extab);
		struct code *code = open_image(&image);
		struct fieldprof_rule rule = {};
		struct frame_layout frame;

		if (arm_exidx_frame(code, address, true, &frame))
			rule = frame_rule(&frame, &insn_set_arm, (struct function_traits){});
		rules[order] = rule_text(EM_ARM, &rule);
		code_close(code);
		assert_string_equal(rules[order], rules[0]);
	}
	return rules[0];
}

#define assert_entry(word, extab, rule) \
	assert_string_equal(frame_at(CODE + FUNCTION_BYTES, word, extab), rule)

TEST(an_entry_reaches_to_the_next)
{
	assert_string_equal(frame_at(CODE - 1, 0x80a8b0b0, ""), "none");
	assert_string_equal(frame_at(CODE + FUNCTION_BYTES - 1, 0x80a8b0b0, ""), "none");
	assert_string_equal(frame_at(CODE + 2 * FUNCTION_BYTES - 1, 0x80a8b0b0, ""), "sp+8 pc@-4");
	assert_string_equal(frame_at(CODE + 2 * FUNCTION_BYTES, 0x80a8b0b0, ""), "none");
}

TEST(short_entries_hold_their_own_opcodes)
{
	assert_entry(0x80b0b0b0, "", "sp+0");
	/* vsp += 12; pop {r4-r11, lr} */
	assert_entry(0x8002afb0, "", "sp+48 pc@-4 r7@-24 r11@-8");
	/* vsp = r7; pop {r7, lr} */
	assert_entry(0x80978408, "", "r7+8 pc@-4 r7@-8");
	/* vpop {d8-d9}; pop {r4, lr} */
	assert_entry(0x80c981a8, "", "sp+24 pc@-4");
}

TEST(long_entries_go_on_in_more_words)
{
	/* vsp += 0x204 + (0x81 << 2); pop {lr}; pop {r2, r3} */
	assert_entry(TO_EXTAB, "=8102b281 =018400b1 =0cb0b0b0", "sp+1044 pc@-12");
	/* vsp = r11; vsp -= 4; pop {r11, lr} */
	assert_entry(TO_EXTAB, "=82019b40 =8480b0b0", "r11+4 pc@-4 r11@-8");
}

TEST(opcodes_follow_a_personality_routine)
{
	/* vsp += 8; pop {r3}; pop {r4, lr} */
	assert_entry(TO_EXTAB, "=7fffe900 =0101b108 =a8b0b0b0", "sp+20 pc@-4");
}

TEST(what_a_rule_cannot_say_is_unknown)
{
	assert_entry(0x808000b0, "", "none"); /* refuses to unwind */
	assert_entry(0x8094a8b0, "", "none"); /* vsp = r4 */
	assert_entry(0x808600b0, "", "none"); /* pop {sp, lr} */
	assert_entry(0x80a8a884, "", "none"); /* cut short */
	assert_entry(0x83a8b0b0, "", "none"); /* a reserved model */
}

TEST(a_landing_pad_has_the_frame_that_the_table_gives)
{
	struct test_image image = image_with(LITTLE, 0x80a8b0b0, "");

	/* push {r4, lr}; bl; pop {r4, pc}; and the pad: mov r4, r0; bl; udf */
	put_code(&image, CODE + FUNCTION_BYTES, "b510 f000 f880 bd10 4604 f000 f880 de00");
	assert_string_equal(rule_at(&image, CODE + FUNCTION_BYTES + 8), "sp+8 pc@-4");
	image.table_bytes = 0;
	assert_string_equal(rule_at(&image, CODE + FUNCTION_BYTES + 8), "none");
}
