/* SPDX-License-Identifier: GPL-2.0 */
/* request.h: what the tests that talk to the module themselves have in common. */
#ifndef TESTS_BOARD_REQUEST_H
#define TESTS_BOARD_REQUEST_H

#include "base/file.h"
#include "fieldprof_netlink.h"
#include "source/genl.h"
#include "support/test.h"

#define CLOCK PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK
#define FAULTS PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS
#define CYCLES PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES
#define ON_THREADS 0
#define ON_CPU_0 1
#define ON_CPU_1 2
#define ON_BOTH_CPUS 3

static struct error err;
static struct nlmsghdr *request;
static unsigned int batches;

static inline void count_batch(void *context, const struct nlmsghdr *message)
{
	batches++;
}

static inline void put_flagged_event(u32 type, u64 config, u32 period, u32 cpus, u32 flags)
{
	struct nlattr *nest = mnl_attr_nest_start(request, FIELDPROF_A_EVENT);

	mnl_attr_put_u32(request, FIELDPROF_EVENT_A_TYPE, type);
	mnl_attr_put_u64(request, FIELDPROF_EVENT_A_CONFIG, config);
	mnl_attr_put_u32(request, FIELDPROF_EVENT_A_PERIOD, period);
	mnl_attr_put_u32(request, FIELDPROF_EVENT_A_FLAGS, flags);
	if (cpus)
		mnl_attr_put_u32(request, FIELDPROF_EVENT_A_CPUS, cpus);
	mnl_attr_nest_end(request, nest);
}

static inline void put_event(u32 type, u64 config, u32 period, u32 cpus)
{
	put_flagged_event(type, config, period, cpus, 0);
}

static inline void put_grouped(u32 type, u64 config, u32 period, u32 cpus)
{
	put_flagged_event(type, config, period, cpus, FIELDPROF_EVENT_GROUPED);
}

static inline void begin_table(struct genl *genl, u32 file, u32 part, u32 table_bytes)
{
	request = genl_begin(genl, FIELDPROF_CMD_TABLE);
	mnl_attr_put_u32(request, FIELDPROF_A_FILE, file);
	mnl_attr_put_u32(request, FIELDPROF_A_PART, part);
	mnl_attr_put_u32(request, FIELDPROF_A_TABLE_BYTES, table_bytes);
}

static inline int call(struct genl *genl)
{
	return genl_call(genl, NULL, NULL, &err);
}

static inline int command(struct genl *genl, u8 cmd)
{
	genl_begin(genl, cmd);
	return call(genl);
}

static inline void assert_refusal(int result, int code, const char *words)
{
	assert_int_equal(result, code);
	assert_contains(err.cause, words);
}

/* What all captures hold. */
static inline u64 module_bytes(void)
{
	char *text = file_text("/sys/module/fieldprof/parameters/memory_bytes");

	assert_non_null(text);
	return strtoull(until_test_ends(text), NULL, 10);
}

#endif
