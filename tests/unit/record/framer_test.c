// SPDX-License-Identifier: GPL-2.0
#include "record/framer.h"
#include "support/files.h"
#include "support/test.h"

TEST(a_named_kernel_frame_has_its_offset_unless_that_is_left_out)
{
	struct span span = { 0, U64_MAX };
	struct kernel *kernel;
	struct framer *framer;
	struct frame frame;
	struct dict dict;

	put_text("proc/kallsyms", "c0000000 T _stext\nc0000100 T schedule\nc0000200 T _etext\n");
	kernel = kernel_load(".");
	dict_init(&dict);
	framer = framer_new(&dict, NULL, kernel);
	frame = dict_frame(&dict, framer_kernel(framer, 0xc0000110, 1, &span));
	assert_string_equal(dict_string(&dict, dict_binary(&dict, frame.binary).path), "[kernel]");
	assert_string_equal(dict_string(&dict, frame.name), "schedule");
	assert_int_equal(frame_offset(&frame), 0x110);

	framer_omit_offsets(framer);
	assert_int_equal(framer_kernel(framer, 0xc0000110, 1, &span),
			 dict_add_named_frame(&dict, frame.binary, "schedule"));
	frame = dict_frame(&dict, framer_kernel(framer, 0xc0000210, 1, &span));
	assert_int_equal(frame.kind, FRAME_OFFSET);
	assert_int_equal(frame_offset(&frame), 0x210);
	framer_free(framer);
	kernel_free(kernel);
	dict_free(&dict);
}
