// SPDX-License-Identifier: GPL-2.0
#include "format/dict_codec.h"
#include "support/test.h"

#define TASKS 40

static u32 random_string(struct dict *dict, const char *kind)
{
	return random_below(4) ? dict_add_string(dict, test_printf("%s%u", kind, random_below(9))) :
				 ID_NONE;
}

static const char *text_of(const struct dict *dict, u32 id)
{
	struct task task = dict_task(dict, id);

	return test_printf("%s %u %s %s", dict_string(dict, task.comm), task.pid,
			   dict_string(dict, task.ancestry), dict_string(dict, task.command));
}

TEST(ancestries_and_command_lines_read_back_with_nothing_left_over)
{
	struct dict_encoder encoder;
	struct dict_decoder decoder;
	struct dict from, to;

	dict_init(&from);
	dict_init(&to);
	dict_encoder_init(&encoder, &from);
	dict_decoder_init(&decoder, &to);
	for (u32 count = 0; count < TASKS; count++) {
		u32 ids[TASKS];
		bytes payload = {};
		struct cursor in;

		for (u32 i = 0; i < count; i++) {
			struct task task = { random_string(&from, "comm"), .pid = count };

			task.ancestry = count % 4 & 1 ? random_string(&from, "init;") : ID_NONE;
			task.command = count % 4 & 2 ? random_string(&from, "sed -") : ID_NONE;
			ids[i] = id_table_add(&from.tables[DICT_TASK], &task);
			dict_encoder_export(&encoder, DICT_TASK, ids[i]);
		}
		dict_encoder_export(&encoder, DICT_PROPERTY,
				    dict_add_property(&from, 0, "n", test_printf("%u", count / 3)));
		dict_encode(&encoder, &payload);
		in = (struct cursor){ payload.at, payload.at + payload.len, false };
		assert_true(dict_decode(&decoder, &in));
		assert_ptr_equal(in.at, in.end);
		for (u32 i = 0; i < count; i++) {
			u32 file_id = dict_encoder_export(&encoder, DICT_TASK, ids[i]);

			assert_string_equal(
				text_of(&to, dict_decoder_import(&decoder, DICT_TASK, file_id)),
				text_of(&from, ids[i]));
		}
		vec_free(&payload);
	}
	dict_decoder_reset(&decoder);
	dict_encoder_free(&encoder);
	dict_free(&to);
	dict_free(&from);
}

/* Of the first task; NULL if the payload is malformed. */
static const char *decode(const u8 *payload, size_t len)
{
	struct cursor in = { payload, payload + len, false };
	struct dict_decoder decoder;
	const char *text = NULL;
	struct dict dict;

	dict_init(&dict);
	dict_decoder_init(&decoder, &dict);
	if (dict_decode(&decoder, &in))
		text = text_of(&dict, dict_decoder_import(&decoder, DICT_TASK, ID_FIRST_FREE));
	dict_decoder_reset(&decoder);
	dict_free(&dict);
	return text;
}

TEST(a_tasks_further_columns_end_the_payload_and_may_be_absent)
{
	/* clang-format off */
	static const u8 payload[] = {
		2, 3, 1, 's', 3, 'i', ';', 's', 3, 's', ' ', 'x',	/* strings */
		2, 0, 2, 0, 2, 0,					/* binaries, frames, stacks */
		2, 1, 4, 4, 14, 14,					/* a task */
		2, 0,							/* properties */
		6, 8,
	};
	/* clang-format on */

	assert_text(decode(payload, sizeof(payload)), "s 7 i;s s x");
	assert_null(decode(payload, sizeof(payload) - 1));
	assert_text(decode(payload, sizeof(payload) - 2), "s 7  ");
}
