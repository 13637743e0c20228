// SPDX-License-Identifier: GPL-2.0
/* FIELDPROF_CMD_TABLE, as fieldprof_netlink.h describes it, and tables that no agent would make. */
#include <signal.h>
#include <sys/prctl.h>

#include "base/units.h"
#include "code_file.h"

#define PIECE_BYTES (32U << 10)
/* Their largest tables would take more than any capture may have. */
#define MANY_PARTS 64

static _Alignas(u32) u8 room[FIELDPROF_MAX_TABLE_BYTES];
static struct fieldprof_table *const table = (void *)room;

/* Makes the table sound, with all else in it zero. */
static void clear_table(u32 nr_entries, u32 nr_rules, u32 nr_return_bytes)
{
	*table = (struct fieldprof_table){ .nr_entries = nr_entries,
					   .nr_rules = nr_rules,
					   .nr_return_bytes = nr_return_bytes };
	memset(table->entries, 0, fieldprof_table_bytes(table) - sizeof(*table));
}

static struct fieldprof_rule *table_rules(void)
{
	return (struct fieldprof_rule *)fieldprof_table_rules(table);
}

/* All of the part is a program's entry. Returns the table's size. */
static u32 make_outermost_table(void)
{
	clear_table(1, 2, 0);
	table->entries[0] = 1;
	table_rules()[1].kind = FIELDPROF_RULE_OUTERMOST;
	return fieldprof_table_bytes(table);
}

static int send_piece(u32 file, u32 part, u32 table_bytes, u32 offset, u32 len)
{
	begin_table(owner, file, part, table_bytes);
	if (offset)
		mnl_attr_put_u32(request, FIELDPROF_A_OFFSET, offset);
	mnl_attr_put(request, FIELDPROF_A_DATA, len, room + offset);
	return call(owner);
}

static int send_table(u32 file, u32 part, u32 table_bytes)
{
	u32 offset = 0;
	int ret;

	do {
		ret = send_piece(file, part, table_bytes, offset,
				 MIN(table_bytes - offset, PIECE_BYTES));
		offset += PIECE_BYTES;
	} while (!ret && offset < table_bytes);
	return ret;
}

static toucher *start_with_file(u32 nr_parts, u32 *id)
{
	toucher *code = map_new_file("code", nr_parts * FIELDPROF_PART_BYTES - 1);

	start_sampling_faults(FIELDPROF_CAPTURE_STACKS);
	*id = sample_in(code).file;
	return code;
}

static void assert_walk_ends(toucher *code, enum fieldprof_walk_end end)
{
	assert_int_equal(sample_in(code).end, end);
	assert_int_equal(touched.has_copy, end == FIELDPROF_WALK_GOES_ON);
}

TEST(a_stack_is_copied_until_the_last_piece_of_its_table_has_come)
{
	u32 id, size = make_outermost_table();
	toucher *code = start_with_file(2, &id);

	assert_walk_ends(code, FIELDPROF_WALK_GOES_ON);
	assert_int_equal(send_table(id, 1, size), 0);
	assert_int_equal(send_piece(id, 0, size, 0, 101), 0);
	assert_int_equal(send_piece(id, 0, size, 101, size - 102), 0);
	assert_walk_ends(code, FIELDPROF_WALK_GOES_ON);
	assert_int_equal(send_piece(id, 0, size, size - 1, 1), 0);
	assert_walk_ends(code, FIELDPROF_WALK_WHOLE);
	assert_int_equal(touched.nr_frames, 1);
	assert_refusal(send_table(id, 0, size), -EEXIST, "already");
	assert_refusal(send_table(id, 0, 0), -EEXIST, "already");
}

TEST(a_part_that_will_have_no_table_is_copied_no_more)
{
	u32 id;
	toucher *code = start_with_file(1, &id);

	begin_table(owner, id, 0, 0);
	assert_int_equal(call(owner), 0);
	assert_walk_ends(code, FIELDPROF_WALK_NO_RULE);
	assert_refusal(send_table(id, 0, make_outermost_table()), -EEXIST, "already");
}

TEST(a_table_must_be_for_a_part_of_a_known_file)
{
	u32 id, size = make_outermost_table();

	start_with_file(2, &id);
	assert_refusal(command(owner, FIELDPROF_CMD_TABLE), -EINVAL, "are needed");
	assert_refusal(send_table(id + (1 << 20), 0, size), -ESTALE, "no file");
	/* Part 2 could hold a BSS PLT, which lies beyond the file's end. */
	assert_refusal(send_table(id, 3, size), -EINVAL, "no such part");
	assert_refusal(send_table(id, U32_MAX, size), -EINVAL, "no such part");
	assert_refusal(send_piece(id, 0, FIELDPROF_MAX_TABLE_BYTES + 1, 0, 8), -EINVAL,
		       "too large");
}

TEST(pieces_must_come_in_order_and_a_first_one_starts_afresh)
{
	u32 id, size = make_outermost_table();
	toucher *code = start_with_file(2, &id);

	assert_refusal(send_piece(id, 0, size, 100, 100), -EINVAL, "in order");
	assert_refusal(send_piece(id, 0, size, 0, size + 1), -EINVAL, "in order");
	assert_int_equal(send_piece(id, 0, size, 0, 100), 0);
	assert_refusal(send_piece(id, 0, size, 99, 100), -EINVAL, "in order");
	assert_refusal(send_piece(id, 0, size, 101, 100), -EINVAL, "in order");
	assert_refusal(send_piece(id, 1, size, 100, 100), -EINVAL, "in order");
	assert_refusal(send_piece(id, 0, size + 4, 100, 100), -EINVAL, "in order");
	assert_refusal(send_piece(id, 0, size, 100, size - 99), -EINVAL, "in order");
	assert_refusal(send_piece(FIELDPROF_FILE_VDSO_32, 0, size, 100, 100), -EINVAL, "in order");
	assert_int_equal(send_table(id, 0, size), 0);
	assert_walk_ends(code, FIELDPROF_WALK_WHOLE);
}

TEST(a_table_that_is_not_sound_is_refused_and_takes_no_memory)
{
	u32 id, size = make_outermost_table();
	toucher *code = start_with_file(2, &id);
	u64 before;

	assert_int_equal(send_table(id, 1, size), 0);
	before = module_bytes();
	assert_refusal(send_table(id, 0, 1), -EINVAL, "not sound");
	assert_refusal(send_table(id, 0, size - 1), -EINVAL, "not sound");
	assert_refusal(send_table(id, 0, size + 1), -EINVAL, "not sound");
	for (int fault = 0; fault < 5; fault++) {
		make_outermost_table();
		table->blocks[FIELDPROF_BLOCKS] = fault == 0;
		table->blocks[1] = fault == 1;
		table->return_shift = fault == 2 ? 3 : 0;
		table->code_start = fault == 3;
		/* Its size in bytes would wrap around to the same. */
		table->nr_entries += fault == 4 ? 1U << 30 : 0;
		assert_refusal(send_table(id, 0, size), -EINVAL, "not sound");
	}
	for (int i = 0; i < 100; i++) {
		size = 1 + random_below(2 * sizeof(*table));
		for (u32 at = 0; at < size; at++)
			room[at] = random_wide();
		assert_refusal(send_table(id, 0, size), -EINVAL, "not sound");
	}
	assert_int_equal(module_bytes(), before);
	assert_walk_ends(code, FIELDPROF_WALK_GOES_ON);
}

TEST(tables_keep_to_their_share_of_memory_and_leave_none_behind)
{
	const u64 ram_bytes = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize();
	const u64 share = MIN(FIELDPROF_MAX_TABLES_BYTES, ram_bytes / FIELDPROF_TABLES_RAM_SHARE);
	const u32 size = FIELDPROF_MAX_TABLE_BYTES;
	u32 id, other_id, part = 0;
	toucher *code = start_with_file(MANY_PARTS, &id), *other = map_new_file("other", 4096);
	u64 before = module_bytes();
	int ret;

	other_id = sample_in(other).file;
	assert_int_equal(send_table(other_id, 0, 0), 0);
	clear_table(FIELDPROF_MAX_ENTRIES, FIELDPROF_MAX_RULES, FIELDPROF_PART_BYTES / 8);
	while (!(ret = send_table(id, part, size)))
		part++;
	assert_refusal(ret, -ENOSPC, "no room");
	assert_in_range(module_bytes() - before, share - size, share);
	assert_walk_ends(code, FIELDPROF_WALK_NO_RULE);
	assert_walk_ends(other, FIELDPROF_WALK_GOES_ON);

	/* Another file's table takes the room of all these. */
	assert_int_equal(send_table(other_id, 0, size), 0);
	assert_in_range(module_bytes() - before, size, size + 4096);
	assert_walk_ends(code, FIELDPROF_WALK_GOES_ON);
	assert_walk_ends(other, FIELDPROF_WALK_NO_RULE);

	assert_int_equal(send_piece(id, 0, size, 0, PIECE_BYTES), 0);
	end_capture();
	assert_int_equal(module_bytes(), 0);
}

TEST(the_tables_of_the_file_longest_unused_go_first)
{
	const u32 size = FIELDPROF_MAX_TABLE_BYTES;
	u32 id, ids[2], part = 0;
	toucher *codes[] = { map_new_file("busy", 4096), map_new_file("idle", 4096) };

	start_with_file(MANY_PARTS, &id);
	clear_table(FIELDPROF_MAX_ENTRIES, FIELDPROF_MAX_RULES, FIELDPROF_PART_BYTES / 8);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		ids[i] = sample_in(codes[i]).file;
		assert_int_equal(send_table(ids[i], 0, size), 0);
	}
	/* Any sample that copies a stack uses all the code that is mapped. Ticks date that. */
	unmap_file(codes[1]);
	usleep(50000);
	sample_in(codes[0]);
	for (u64 before = 0; module_bytes() >= before + size;) {
		before = module_bytes();
		assert_int_equal(send_table(id, part++, size), 0);
	}
	assert_walk_ends(codes[0], FIELDPROF_WALK_NO_RULE);
	assert_walk_ends(map_first_page("idle"), FIELDPROF_WALK_GOES_ON);
	assert_int_equal(touched.file, ids[1]);
}

/* Mostly near what a real rule has, so that walks get somewhere. */
static int random_slot(void)
{
	u32 choice = random_below(8);

	if (!choice)
		return (int)random_wide();
	return choice < 3 ? (int)(1 + 2 * random_below(4)) : 4 * ((int)random_below(24) - 8);
}

static struct fieldprof_rule random_rule(void)
{
	static const u8 kinds[] = { FIELDPROF_RULE_CALLED, FIELDPROF_RULE_SIGNAL };

	return (struct fieldprof_rule){
		.kind = random_below(16) ? kinds[!random_below(4)] : random_wide(),
		.base = random_below(2) ? FIELDPROF_SP : random_wide(),
		.cfa_is_saved = !random_below(4),
		.cfa = random_slot(),
		.pc = random_slot(),
		.fp = random_slot(),
		.fp2 = random_slot(),
		.lr = random_slot(),
	};
}

/* It may take one word for a return address again and again. */
static struct fieldprof_rule runaway_rule(void)
{
	struct fieldprof_rule rule = random_rule();

	rule.kind = FIELDPROF_RULE_CALLED;
	rule.base = FIELDPROF_SP;
	rule.cfa_is_saved = false;
	rule.cfa = (int)(sizeof(long) * random_below(2));
	rule.pc = (int)(sizeof(long) * random_below(64));
	return rule;
}

static u32 make_random_table(void)
{
	const bool runs_away = !random_below(3);

	clear_table(1 + random_below(FIELDPROF_BLOCKS), 1 + random_below(8),
		    random_below(4) ? FIELDPROF_PART_BYTES / 8 : random_below(1000));
	table->return_shift = random_below(3);
	table->code_end = random_below(2) ? U32_MAX : random_wide();
	table->code_start = random_below(4) ? 0 : random_below(table->code_end | 1);
	for (u32 i = 0; i < ARRAY_SIZE(table->blocks); i++)
		table->blocks[i] = MIN(i, table->nr_entries - 1);
	for (u32 i = 0; i < table->nr_entries; i++)
		table->entries[i] = (random_u64() & ~FIELDPROF_ENTRY_RULE) | random_below(10);
	for (u32 i = 0; i < table->nr_rules; i++)
		table_rules()[i] = runs_away ? runaway_rule() : random_rule();
	memset((u8 *)fieldprof_table_returns(table), 0xff, table->nr_return_bytes);
	return fieldprof_table_bytes(table);
}

static u64 lacking; /* the frame at which a walk last stopped for want of a table */
static u32 ends[FIELDPROF_WALK_ENDS], deepest;

static void note_end(const struct fieldprof_sample *sample, const struct sections *sections)
{
	const struct fieldprof_frames *user = sections->user;

	if (!user)
		return;
	ends[user->end]++;
	deepest = MAX(deepest, frames_count(user));
	if (user->end == FIELDPROF_WALK_GOES_ON)
		lacking = user->at[frames_count(user) - 1];
}

/* Runs in this program, the C library and the vDSO, below words that point to code and to the stack. */
static void run_on_a_treacherous_stack(void)
{
	volatile uintptr_t words[64];

	array_for_each(word, words) {
		const uintptr_t kinds[] = { (uintptr_t)note_end + 4, (uintptr_t)note_end + 8,
					    (uintptr_t)getpid + 4,
					    (uintptr_t)&words[random_below(ARRAY_SIZE(words))],
					    random_wide() };

		*word = kinds[random_below(ARRAY_SIZE(kinds))];
	}
	for (u64 end_ns = clock_ns(CLOCK_MONOTONIC) + 2 * NS_PER_MS;
	     clock_ns(CLOCK_MONOTONIC) < end_ns;)
		for (int i = 0; i < 500; i++)
			words[0] += words[1];
}

TEST(random_rules_that_arrive_amid_samples_give_sound_records)
{
	pid_t neighbour;

	end_capture();
	neighbour = fork();
	if (!neighbour)
		for (prctl(PR_SET_PDEATHSIG, SIGKILL);;)
			run_on_a_treacherous_stack();
	/* Timing decides which file gets which table, and few of them make a walk run away. */
	for (int round = 0; round < (ends[FIELDPROF_WALK_TOO_DEEP] ? 30 : 300); round++) {
		begin_capture(FIELDPROF_CAPTURE_STACKS);
		put_event(CLOCK, NS_PER_MS, ON_BOTH_CPUS);
		start_from_child();
		watch_sample = note_end;
		for (int i = 0; i < 16; i++) {
			int ret;

			lacking = 0;
			run_on_a_treacherous_stack();
			flush();
			if (!lacking)
				continue;
			ret = send_table(fieldprof_frame_file(lacking),
					 (u32)lacking >> FIELDPROF_PART_BITS, make_random_table());
			/* An earlier table's bounds may have placed it beyond the file's end. */
			assert_true(!ret || ret == -EEXIST || strstr(err.cause, "no such part"));
		}
	}
	assert_true(!kill(neighbour, SIGKILL) && wait(NULL) == neighbour);
	end_capture();
	print_message("%u bad stacks, %u without a rule, %u too deep; at most %u frames\n",
		      ends[FIELDPROF_WALK_BAD_STACK], ends[FIELDPROF_WALK_NO_RULE],
		      ends[FIELDPROF_WALK_TOO_DEEP], deepest);
	assert_true(ends[FIELDPROF_WALK_BAD_STACK] && ends[FIELDPROF_WALK_TOO_DEEP]);
	assert_int_equal(module_bytes(), 0);
}
