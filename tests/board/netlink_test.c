// SPDX-License-Identifier: GPL-2.0
/* The module's netlink interface, as fieldprof_netlink.h describes it, without the agent's checks. */
#include <linux/capability.h>
#include <linux/genetlink.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "fieldprof_record.h"
#include "request.h"
#include "support/test.h"

#define NOBODY 65534

static struct genl *owner;

static struct genl *connect_socket(void)
{
	struct genl *genl = genl_open(0, count_batch, NULL, &err);

	assert_non_null(genl);
	return genl;
}

/* Ends the previous test's capture, even if that failed. */
static void begin_first_start(void)
{
	if (owner)
		genl_close(owner);
	batches = 0;
	owner = connect_socket();
	request = genl_begin(owner, FIELDPROF_CMD_START);
}

#define NETLINK_TEST(name)             \
	static void name##_body(void); \
	TEST(name)                     \
	{                              \
		begin_first_start();   \
		name##_body();         \
	}                              \
	static void name##_body(void)

static int start_clock(struct genl *genl, u32 ring_bytes)
{
	request = genl_begin(genl, FIELDPROF_CMD_START);
	mnl_attr_put_u32(request, FIELDPROF_A_RING_BYTES, ring_bytes);
	/* Sixteen at once must leave time for an emulated kernel that checks itself. */
	put_event(CLOCK, 25 * NS_PER_MS, ON_BOTH_CPUS);
	return call(genl);
}

static int set_period(struct genl *genl, u32 event, u32 period)
{
	request = genl_begin(genl, FIELDPROF_CMD_SET_PERIOD);
	mnl_attr_put_u32(request, FIELDPROF_A_EVENT_INDEX, event);
	mnl_attr_put_u32(request, FIELDPROF_A_PERIOD, period);
	return call(genl);
}

/* Sends the START that has been built, and begins another. */
static void assert_start_refused(int code, const char *words)
{
	assert_refusal(call(owner), code, words);
	request = genl_begin(owner, FIELDPROF_CMD_START);
}

static void take_first_total(void *total, const struct nlmsghdr *message)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_TOTAL) {
			memcpy(total, mnl_attr_get_payload(attr), sizeof(struct fieldprof_total));
			return;
		}
	}
}

static struct fieldprof_total flush(void)
{
	struct fieldprof_total total = {};

	genl_begin(owner, FIELDPROF_CMD_FLUSH);
	assert_int_equal(genl_call(owner, take_first_total, &total, &err), 0);
	return total;
}

NETLINK_TEST(counting_sends_no_samples_and_is_exact)
{
	const size_t pages = 1000, page_bytes = getpagesize();
	volatile char *memory = malloc((pages + 2) * page_bytes);
	u64 before;

	mnl_attr_put_u32(request, FIELDPROF_A_TIDS, getpid());
	put_event(FAULTS, 0, ON_THREADS);
	assert_int_equal(call(owner), 0);
	flush();
	before = flush().count;
	for (size_t i = 1; i <= pages; i++)
		memory[i * page_bytes] = 1;
	assert_int_equal(flush().count - before, pages);
	assert_int_equal(batches, 0);
	free((char *)memory);
}

NETLINK_TEST(stop_keeps_the_totals_and_the_last_samples)
{
	u64 count;

	assert_int_equal(start_clock(owner, FIELDPROF_DEFAULT_RING_BYTES), 0);
	usleep(200000);
	assert_int_equal(command(owner, FIELDPROF_CMD_STOP), 0);
	count = flush().count;
	assert_true(count >= 200 * NS_PER_MS);
	assert_true(batches > 0);
	usleep(10000);
	assert_int_equal(flush().count, count);
}

NETLINK_TEST(only_the_owner_can_touch_a_capture)
{
	struct genl *stranger = connect_socket();
	u64 before;

	assert_int_equal(start_clock(owner, FIELDPROF_DEFAULT_RING_BYTES), 0);
	assert_refusal(command(stranger, FIELDPROF_CMD_STOP), -ENOENT, "no capture");
	assert_refusal(command(stranger, FIELDPROF_CMD_FLUSH), -ENOENT, "no capture");
	assert_refusal(set_period(stranger, 0, 50000), -ENOENT, "no capture");
	assert_refusal(command(stranger, FIELDPROF_CMD_OPEN), -ENOENT, "no capture");
	assert_refusal(command(stranger, FIELDPROF_CMD_TABLE), -ENOENT, "no capture");
	genl_close(stranger);
	before = flush().count;
	assert_true(flush().count > before);
	assert_refusal(start_clock(owner, FIELDPROF_DEFAULT_RING_BYTES), -EEXIST, "already");
}

NETLINK_TEST(periods_have_limits)
{
	put_event(CYCLES, 1, ON_CPU_0);
	assert_start_refused(-ERANGE, "shortest period");
	put_event(CLOCK, 19999, ON_CPU_0);
	assert_start_refused(-ERANGE, "shortest period");
	put_event(CYCLES, FIELDPROF_MAX_PERIOD + 1, ON_CPU_0);
	assert_start_refused(-ERANGE, "longest period");

	put_event(CYCLES, 1000000, ON_CPU_0);
	put_event(FAULTS, 0, ON_CPU_0);
	assert_int_equal(call(owner), 0);
	assert_refusal(set_period(owner, 0, 99), -ERANGE, "shortest period");
	assert_refusal(set_period(owner, 1, 1000), -EINVAL, "only counts");
	assert_refusal(set_period(owner, 2, 1000), -EINVAL, "no such event");
	assert_int_equal(set_period(owner, 0, 2000000), 0);
}

NETLINK_TEST(events_and_counters_have_limits)
{
	static const u32 tids[FIELDPROF_MAX_COUNTERS / 2 + 1];

	assert_start_refused(-EINVAL, "needs an event");
	for (int i = 0; i <= FIELDPROF_MAX_EVENTS; i++)
		put_event(FAULTS, 0, ON_CPU_0);
	assert_start_refused(-E2BIG, "at most 32 events");
	mnl_attr_put(request, FIELDPROF_A_TIDS, sizeof(tids), tids);
	put_event(FAULTS, 0, ON_THREADS);
	put_event(CLOCK, 0, ON_THREADS);
	assert_start_refused(-E2BIG, "at most 8192");
}

NETLINK_TEST(a_member_needs_a_leader_on_the_same_cpus)
{
	mnl_attr_put_u32(request, FIELDPROF_A_TIDS, getpid());
	put_grouped(CLOCK, 1000000, ON_THREADS);
	put_grouped(FAULTS, 0, ON_CPU_0 | ON_CPU_1);
	assert_start_refused(-EINVAL, "same CPUs");
	put_grouped(FAULTS, 0, ON_CPU_0);
	put_grouped(CLOCK, 1000000, ON_CPU_0);
	assert_start_refused(-EINVAL, "needs a leader");
	put_event(CLOCK, 1000000, ON_CPU_0);
	put_grouped(FAULTS, 0, ON_CPU_0);
	assert_start_refused(-EINVAL, "needs a leader");
	put_grouped(CLOCK, 1000000, ON_CPU_1);
	put_grouped(FAULTS, 0, ON_CPU_0);
	assert_start_refused(-EINVAL, "same CPUs");
	put_flagged_event(FAULTS, 0, ON_CPU_0, FIELDPROF_EVENT_FLAGS + 1);
	assert_start_refused(-EOPNOTSUPP, "update the module");
}

static void put_group_of(int size, u32 type, u64 config)
{
	put_grouped(type, config, 1000000, ON_CPU_0);
	while (--size)
		put_grouped(type, config, 0, ON_CPU_0);
}

NETLINK_TEST(a_group_must_fit_the_limit_and_the_pmu)
{
	put_group_of(FIELDPROF_MAX_GROUP + 1, CLOCK);
	assert_start_refused(-E2BIG, "at most 8 events");
	/* No emulated core has more than seven counters. */
	put_group_of(FIELDPROF_MAX_GROUP, CYCLES);
	assert_start_refused(-ENOSPC, "too few free counters");

	put_group_of(FIELDPROF_MAX_GROUP, CLOCK);
	assert_int_equal(call(owner), 0);
	assert_refusal(set_period(owner, 1, 1000000), -EINVAL, "only counts");
	usleep(50000);
	assert_int_equal(command(owner, FIELDPROF_CMD_STOP), 0);
	assert_true(flush().count >= 50 * NS_PER_MS);
	assert_true(batches > 0);
}

/* Returns the error of the first of many captures to fail. */
static int start_until_refused(u32 ring_bytes, size_t *started)
{
	struct genl *sockets[FIELDPROF_MAX_CAPTURES + 1];
	size_t opened = 0;
	int ret = 0;

	while (!ret && opened < ARRAY_SIZE(sockets)) {
		sockets[opened] = connect_socket();
		ret = start_clock(sockets[opened++], ring_bytes);
	}
	*started = opened - 1;
	while (opened)
		genl_close(sockets[--opened]);
	return ret;
}

NETLINK_TEST(captures_and_memory_have_limits)
{
	u64 ram_bytes = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize();
	size_t started;

	assert_refusal(start_clock(owner, 100000), -ERANGE, "power of two");
	assert_refusal(start_clock(owner, 2 * FIELDPROF_MAX_RING_BYTES), -ERANGE, "4 MiB");
	assert_refusal(start_until_refused(FIELDPROF_MAX_RING_BYTES, &started), -ENOMEM, "eighth");
	assert_int_equal(started, ram_bytes / 8 / (2 * FIELDPROF_MAX_RING_BYTES));
	assert_refusal(start_until_refused(FIELDPROF_MIN_RING_BYTES, &started), -EBUSY,
		       "16 captures");
	assert_int_equal(started, FIELDPROF_MAX_CAPTURES);
}

NETLINK_TEST(a_refusal_points_at_the_event)
{
	u32 offset;

	put_event(FAULTS, 0, ON_CPU_0);
	offset = request->nlmsg_len;
	put_event(PERF_TYPE_SOFTWARE, 9999, 0, ON_CPU_0);
	assert_refusal(call(owner), -ENOENT, "no PMU driver");
	assert_int_equal(genl_bad_offset(owner), offset);
}

NETLINK_TEST(what_does_not_exist_is_refused)
{
	put_event(FAULTS, 0, 1U << 31);
	assert_start_refused(-EINVAL, "no such CPU");
	put_event(FAULTS, 0, ON_THREADS);
	assert_start_refused(-EINVAL, "CPUs or threads");
	mnl_attr_put_u32(request, FIELDPROF_A_TIDS, 4000000);
	put_event(FAULTS, 0, ON_THREADS);
	assert_start_refused(-ESRCH, "alive");
	put_event(PERF_TYPE_BREAKPOINT, 0, 0, ON_CPU_0);
	assert_start_refused(-EOPNOTSUPP, "breakpoints");
	mnl_attr_put_u32(request, FIELDPROF_A_FLAGS, 1U << 31);
	put_event(FAULTS, 0, ON_CPU_0);
	assert_start_refused(-EOPNOTSUPP, "update the module");
}

NETLINK_TEST(a_newer_agent_can_tell_that_the_module_is_older)
{
	put_flagged_event(FAULTS, 0, ON_CPU_0, 1U << 31);
	assert_start_refused(-EOPNOTSUPP, "event flag");
	assert_true(genl_module_is_older(owner));
	put_event(PERF_TYPE_BREAKPOINT, 0, 0, ON_CPU_0);
	assert_start_refused(-EOPNOTSUPP, "breakpoints");
	assert_false(genl_module_is_older(owner));

	mnl_attr_put_u32(request, FIELDPROF_A_COUNT, 1);
	put_event(FAULTS, 0, ON_CPU_0);
	assert_int_equal(call(owner), -EINVAL);
	assert_true(genl_module_is_older(owner));

	assert_int_equal(command(owner, 200), -EOPNOTSUPP);
	assert_true(genl_module_is_older(owner));
}

static int run_on(unsigned long cpus)
{
	return syscall(SYS_sched_setaffinity, 0, sizeof(cpus), &cpus);
}

NETLINK_TEST(closing_another_socket_does_not_wait_for_a_long_start)
{
	struct pollfd answer = { genl_fd(owner), POLLIN, 0 };
	u32 tids[FIELDPROF_MAX_COUNTERS / FIELDPROF_MAX_EVENTS];
	pid_t sleeper = fork(), starter;
	int answered, status;

	if (!sleeper) {
		close(answer.fd);
		_exit(run_on(ON_CPU_1) || pause());
	}
	array_for_each(tid, tids)
		*tid = sleeper;
	mnl_attr_put(request, FIELDPROF_A_TIDS, sizeof(tids), tids);
	for (int i = 0; i < FIELDPROF_MAX_EVENTS; i++)
		put_event(FAULTS, i ? 0 : FIELDPROF_MAX_PERIOD, ON_THREADS);
	request->nlmsg_flags |= NLM_F_ACK;
	assert_int_equal(module_bytes(), 0);
	starter = fork();
	if (!starter)
		_exit(send(answer.fd, request, request->nlmsg_len, 0) < 0);

	/* The rings come before the counters. */
	while (!module_bytes() && !poll(&answer, 1, 0))
		;
	for (int i = 0; i < 3; i++)
		genl_close(connect_socket());
	answered = poll(&answer, 1, 0);

	assert_true(waitpid(starter, &status, 0) == starter && !status);
	/* Each counter waits for CPU 1. RCU warns on an emulated e500mc unless STOP reschedules. */
	assert_int_equal(run_on(ON_CPU_0), 0);
	assert_int_equal(command(owner, FIELDPROF_CMD_STOP), 0);
	assert_int_equal(run_on(ON_BOTH_CPUS), 0);
	assert_true(!kill(sleeper, SIGKILL) && waitpid(sleeper, NULL, 0) == sleeper);
	assert_false(answered);
}

NETLINK_TEST(tables_need_stacks)
{
	assert_int_equal(start_clock(owner, FIELDPROF_MIN_RING_BYTES), 0);
	begin_table(owner, FIELDPROF_FILE_VDSO_32, 0, 0);
	assert_refusal(call(owner), -EINVAL, "no stacks");
}

static bool become_nobody_with(u64 capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {
		{ .effective = capabilities, .permitted = capabilities },
		{ .effective = capabilities >> 32, .permitted = capabilities >> 32 },
	};

	return !prctl(PR_SET_KEEPCAPS, 1) && !setuid(NOBODY) && !syscall(SYS_capset, &header, data);
}

/* Returns what a START gives a child with these capabilities, which then makes these namespaces. */
static int start_as(u64 capabilities, int namespaces)
{
	int status;

	if (!fork()) {
		if (!become_nobody_with(capabilities) || unshare(namespaces))
			_exit(EDOM);
		_exit(-start_clock(connect_socket(), FIELDPROF_MIN_RING_BYTES));
	}
	assert_true(wait(&status) > 0 && WIFEXITED(status));
	return -WEXITSTATUS(status);
}

NETLINK_TEST(only_perfmon_and_sys_admin_may_start)
{
	const u64 perfmon = 1ULL << CAP_PERFMON, sys_admin = 1ULL << CAP_SYS_ADMIN;

	assert_int_equal(start_as(0, 0), -EPERM);
	assert_int_equal(start_as((perfmon - 1) & ~sys_admin, 0), -EPERM);
	assert_int_equal(start_as(0, CLONE_NEWUSER), -EPERM);
	assert_int_equal(start_as(perfmon, 0), 0);
	assert_int_equal(start_as(sys_admin, 0), 0);
}
