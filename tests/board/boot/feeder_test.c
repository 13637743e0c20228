// SPDX-License-Identifier: GPL-2.0
/* Who feeds the black box. It needs a board with one CPU, reserved RAM and --icount. */
#include <string.h>
#include <unistd.h>

#include "../request.h"
#include "base/units.h"
#include "fieldprof_blackbox.h"

#define FED_BY (FIELDPROF_BOX_FED | FIELDPROF_BOX_FED_BY_COLLECTOR)
#define BY_MODULE FIELDPROF_BOX_FED
#define BY_COLLECTOR FED_BY
#define COLLECTOR_HZ 20

static void copy_info(void *info, const struct nlmsghdr *message)
{
	memcpy(info, mnl_attr_get_payload(mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN)),
	       sizeof(struct fieldprof_box_info));
}

static struct genl *connect_to_module(void)
{
	struct genl *genl = genl_open(0, NULL, NULL, &err);

	assert_non_null(genl);
	return genl;
}

static struct fieldprof_box_info box_info(void)
{
	struct genl *genl = connect_to_module();
	struct fieldprof_box_info info = {};

	genl_begin(genl, FIELDPROF_CMD_BOX_INFO);
	assert_int_equal(genl_call(genl, copy_info, &info, &err), 0);
	genl_close(genl);
	return info;
}

static u32 samples_while_busy(u64 ns)
{
	u32 before = box_info().samples;
	u64 end_ns = clock_ns(CLOCK_MONOTONIC) + ns;

	while (clock_ns(CLOCK_MONOTONIC) < end_ns)
		for (volatile int i = 0; i < 10000; i++)
			;
	return box_info().samples - before;
}

static void assert_fed(u32 by)
{
	u32 due = (by == BY_MODULE ? 97 : COLLECTOR_HZ) / 4;

	assert_int_equal(box_info().state & FED_BY, by);
	assert_in_range(samples_while_busy(NS_PER_S / 4), due - 3, due + 3);
}

static struct genl *start(u32 flags, u32 cpus)
{
	struct genl *genl = connect_to_module();

	request = genl_begin(genl, FIELDPROF_CMD_START);
	mnl_attr_put_u32(request, FIELDPROF_A_FLAGS, flags | FIELDPROF_CAPTURE_STACKS);
	if (cpus == ON_THREADS)
		mnl_attr_put_u32(request, FIELDPROF_A_TIDS, getpid());
	put_event(CLOCK, NS_PER_S / COLLECTOR_HZ, cpus);
	assert_int_equal(call(genl), 0);
	return genl;
}

TEST(the_module_feeds_the_box_before_and_after_a_collector)
{
	u64 bytes = module_bytes();
	struct genl *collector;

	assert_fed(BY_MODULE);
	collector = start(FIELDPROF_CAPTURE_BLACK_BOX, ON_CPU_0);
	assert_fed(BY_COLLECTOR);
	assert_int_equal(command(collector, FIELDPROF_CMD_STOP), 0);
	assert_fed(BY_MODULE);
	genl_close(collector);
	assert_fed(BY_MODULE);

	genl_close(start(FIELDPROF_CAPTURE_BLACK_BOX, ON_CPU_0));
	assert_fed(BY_MODULE);
	assert_int_equal(module_bytes(), bytes);
}

TEST(other_captures_leave_the_box_to_the_module)
{
	struct genl *plain = start(0, ON_CPU_0);
	struct genl *of_thread = start(FIELDPROF_CAPTURE_BLACK_BOX, ON_THREADS);

	assert_fed(BY_MODULE);
	genl_close(plain);
	genl_close(of_thread);
	assert_fed(BY_MODULE);
}

TEST(a_second_collector_feeds_the_box_once_the_first_is_gone)
{
	struct genl *first = start(FIELDPROF_CAPTURE_BLACK_BOX, ON_CPU_0);
	struct genl *second = start(FIELDPROF_CAPTURE_BLACK_BOX, ON_CPU_0);

	assert_fed(BY_COLLECTOR);
	genl_close(first);
	assert_fed(BY_COLLECTOR);
	genl_close(second);
	assert_fed(BY_MODULE);
}

TEST(an_idle_cpu_is_sampled_once_a_second_and_at_the_full_rate_as_soon_as_it_is_busy)
{
	u32 before;

	sleep(2);
	before = box_info().samples;
	sleep(10);
	assert_in_range(box_info().samples - before, 0, 12);
	/* A tick has to come first, which may take 10 ms. */
	assert_in_range(samples_while_busy(NS_PER_S / 10), 7, 11);
}
