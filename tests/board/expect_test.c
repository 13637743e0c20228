// SPDX-License-Identifier: GPL-2.0
/* FIELDPROF_CMD_EXPECT, as fieldprof_netlink.h describes it. */
#include "code_file.h"

#define PIECE_BYTES (32U << 10)
#define MANY_PARTS 64
#define MANY_FILES 700

struct answer {
	u32 id;
	bool has_tables;
};

static void take_answer(void *context, const struct nlmsghdr *message)
{
	struct answer *answer = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_FILE)
			answer->id = mnl_attr_get_u32(attr);
		answer->has_tables |= mnl_attr_get_type(attr) == FIELDPROF_A_HAS_TABLES;
	}
}

static int try_expect(const char *path, int flags, struct answer *answer)
{
	int fd = open(path, flags, 0600), ret;

	*answer = (struct answer){};
	mnl_attr_put_u32(genl_begin(owner, FIELDPROF_CMD_EXPECT), FIELDPROF_A_FD, fd);
	ret = genl_call(owner, take_answer, answer, &err);
	close(fd);
	return ret;
}

static struct answer expect(const char *path)
{
	struct answer answer;

	assert_int_equal(try_expect(path, O_RDONLY, &answer), 0);
	return answer;
}

/* The largest table there can be. It has no rule. */
static int send_large_table(u32 file, u32 part)
{
	static _Alignas(u32) u8 room[FIELDPROF_MAX_TABLE_BYTES];
	int ret = 0;

	*(struct fieldprof_table *)room = (struct fieldprof_table){
		.nr_entries = FIELDPROF_MAX_ENTRIES,
		.nr_rules = FIELDPROF_MAX_RULES,
		.nr_return_bytes = FIELDPROF_PART_BYTES / 8,
	};
	for (u32 offset = 0; !ret && offset < sizeof(room); offset += PIECE_BYTES) {
		begin_table(owner, file, part, sizeof(room));
		mnl_attr_put_u32(request, FIELDPROF_A_OFFSET, offset);
		mnl_attr_put(request, FIELDPROF_A_DATA, MIN(sizeof(room) - offset, PIECE_BYTES),
			     room + offset);
		ret = call(owner);
	}
	return ret;
}

TEST(the_first_sample_of_an_announced_file_has_its_id_and_needs_no_copy)
{
	toucher *code = map_new_file("code", 4096);
	struct answer answer;

	start_sampling_faults(FIELDPROF_CAPTURE_STACKS);
	answer = expect("code");
	assert_false(answer.has_tables);
	assert_int_equal(send_large_table(answer.id, 0), 0);
	assert_int_equal(expect("code").id, answer.id);
	assert_true(expect("code").has_tables);

	assert_int_equal(sample_in(code).file, answer.id);
	assert_false(touched.has_copy);
}

TEST(a_file_that_is_changed_afterwards_is_another)
{
	toucher *code = map_new_file("code", 4096);
	u32 id;

	start_sampling_faults(FIELDPROF_CAPTURE_STACKS);
	id = expect("code").id;
	assert_int_equal(truncate("code", 8192), 0);
	assert_int_not_equal(sample_in(code).file, id);
}

TEST(only_a_readable_regular_file_can_be_announced_and_only_with_stacks)
{
	struct answer answer;

	map_new_file("code", 4096);
	start_sampling_faults(FIELDPROF_CAPTURE_STACKS);
	assert_refusal(command(owner, FIELDPROF_CMD_EXPECT), -EINVAL, "descriptor is needed");
	assert_refusal(try_expect("missing", O_RDONLY, &answer), -EBADF, "not open");
	assert_refusal(try_expect("code", O_PATH, &answer), -EBADF, "not open");
	assert_refusal(try_expect("code", O_WRONLY, &answer), -EINVAL, "regular file");
	assert_refusal(try_expect(".", O_RDONLY, &answer), -EINVAL, "regular file");
	start_sampling_faults(0);
	assert_refusal(try_expect("code", O_RDONLY, &answer), -EINVAL, "no stacks");
}

TEST(tables_in_use_push_out_announced_ones_and_never_the_other_way_round)
{
	toucher *used = map_new_file("used", MANY_PARTS * FIELDPROF_PART_BYTES);
	u32 used_id, large_id, part = 0;
	int ret;

	map_new_file("first", 4096);
	map_new_file("large", MANY_PARTS * FIELDPROF_PART_BYTES);
	start_sampling_faults(FIELDPROF_CAPTURE_STACKS);
	used_id = sample_in(used).file;
	assert_int_equal(send_large_table(used_id, 0), 0);
	assert_int_equal(send_large_table(expect("first").id, 0), 0);
	large_id = expect("large").id;
	while (!(ret = send_large_table(large_id, part)))
		part++;
	assert_refusal(ret, -ENOSPC, "no room");
	assert_true(expect("used").has_tables);
	assert_true(expect("first").has_tables);

	assert_int_equal(send_large_table(used_id, 1), 0);
	assert_false(expect("large").has_tables);
	assert_true(expect("first").has_tables);
}

TEST(announced_files_leave_room_for_those_that_run)
{
	toucher *before = map_new_file("before", 4096), *after = map_new_file("after", 4096);
	unsigned int taken = 0;
	struct answer answer;
	u32 id;

	start_sampling_faults(FIELDPROF_CAPTURE_STACKS);
	id = sample_in(before).file;
	for (int i = 0; i < MANY_FILES; i++) {
		char *path = until_test_ends(mem_printf("%d", i));
		int ret = try_expect(path, O_RDONLY | O_CREAT, &answer);

		assert_true(!ret || ret == -ENOSPC);
		taken += !ret;
	}
	assert_in_range(taken, 450, 512);
	assert_int_equal(sample_in(before).file, id);
	assert_int_not_equal(sample_in(after).file, id);
	end_capture();
}
