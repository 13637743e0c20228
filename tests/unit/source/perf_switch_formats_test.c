// SPDX-License-Identifier: GPL-2.0
/* What other machines and kernels write at a switch. */
#include <string.h>

#include "event/board.h"
#include "source/perf_chain.h"
#include "source/perf_tracepoints.h"

#define SCHEDULE 0xc0001000
#define CALLER 0xc0002000
#define KERNEL ((u64)PERF_CONTEXT_KERNEL)

/* The entries after the two that name the kind of chain. */
static const char *switch_frames(enum perf_chain_kind kind, const u64 *chain, size_t len)
{
	u64 room[1 + FIELDPROF_MAX_KERNEL_FRAMES];
	size_t size = perf_chain_convert_switch(kind, chain, len, (void *)room);
	const char *text = "";

	for (size_t i = 3; i < size / sizeof(u64); i++)
		text = test_printf("%s%llx ", text, room[i]);
	return text;
}

TEST(a_switch_s_chain_has_each_caller_once_and_none_from_a_walk_that_is_out_of_step)
{
	static const u64 by_pointers[] = { KERNEL, SCHEDULE, SCHEDULE, CALLER };
	static const u64 with_link[] = { KERNEL, SCHEDULE, 0, SCHEDULE, CALLER };
	static const u64 direct[] = { KERNEL, SCHEDULE, CALLER };

	assert_string_equal(switch_frames(CHAIN_OF_RECORDS, by_pointers, 4), "c0002000 ");
	assert_string_equal(switch_frames(CHAIN_BY_TABLES, by_pointers, 4), "c0002000 ");
	assert_string_equal(switch_frames(CHAIN_WITH_LINK, with_link, 5), "c0002000 ");
	assert_string_equal(switch_frames(CHAIN_PLAIN, direct, 3), "c0002000 ");
	assert_string_equal(switch_frames(CHAIN_BY_TABLES, direct, 3), "");
}

#define EVENTS "sys/kernel/debug/tracing/events/sched/"

/* PREEMPT_RT's patches add common fields, which move all others. */
TEST(a_tracepoint_s_field_is_read_where_its_format_says)
{
	struct {
		u16 id;
		u8 flags, others[25];
		u32 pid;
		u64 state;
	} raw = { 71, 0x08 | 0x10, {}, 1234, 2 };
	struct perf_tracepoints tracepoints;
	struct sched_news news;

	assert_false(perf_tracepoints_find(&tracepoints, "."));
	put_text(EVENTS "sched_waking/format",
		 "name: sched_waking\nID: 71\nformat:\n"
		 "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
		 "\tfield:pid_t pid;\toffset:28;\tsize:4;\tsigned:1;\n");
	put_text(EVENTS "sched_switch/format",
		 "name: sched_switch\nID: 72\nformat:\n"
		 "\tfield:long prev_state;\toffset:32;\tsize:8;\tsigned:1;\n");
	assert_true(perf_tracepoints_find(&tracepoints, "."));

	assert_true(perf_tracepoints_parse(&tracepoints, (u8 *)&raw, sizeof(raw), &news));
	assert_int_equal(news.woken_tid, 1234);
	assert_int_equal(news.context, FIELDPROF_CONTEXT_HARDIRQ);
	assert_false(perf_tracepoints_parse(&tracepoints, (u8 *)&raw, 31, &news));
	raw.id = 72;
	assert_true(perf_tracepoints_parse(&tracepoints, (u8 *)&raw, sizeof(raw), &news));
	assert_int_equal(news.woken_tid, 0);
	assert_int_equal(news.state, FIELDPROF_THREAD_UNINTERRUPTIBLE);
	raw.id = 0;
	assert_false(perf_tracepoints_parse(&tracepoints, (u8 *)&raw, sizeof(raw), &news));
}
