// SPDX-License-Identifier: GPL-2.0
/* The module's records of scheduling, for children that wait in known ways. It has two CPUs. */
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "fieldprof_record.h"
#include "request.h"

#define STACKS \
	(FIELDPROF_CAPTURE_SWITCHES | FIELDPROF_CAPTURE_STACKS | FIELDPROF_CAPTURE_SWITCH_STACKS)
#define NAP_US 3000

struct record {
	struct fieldprof_sample sample;
	struct fieldprof_switch section;
	u32 cpu;
	u32 tid; /* of the task that its CPU last named */
	bool has_whole_kernel_stack;
	bool has_user_stack;
};

static VEC(struct record) records;
static struct genl *genl;
static u32 named[2];
static u64 lost, flushed_ns;
static u32 tells;

static void take_record(const struct fieldprof_sample *sample, u32 cpu)
{
	const struct fieldprof_section *section = (const void *)(sample + 1);
	struct record record = { *sample, *(const struct fieldprof_switch *)section, .cpu = cpu };

	assert_int_equal(section->kind, FIELDPROF_SECTION_SWITCH);
	for (; (const u8 *)section < (const u8 *)sample + sample->size;
	     section = (const void *)((const u8 *)section + section->bytes)) {
		const struct fieldprof_frames *frames = (const void *)section;

		if (section->kind == FIELDPROF_SECTION_TASK)
			named[cpu] = ((const struct fieldprof_task *)section)->tid;
		if (section->kind == FIELDPROF_SECTION_KERNEL_FRAMES)
			record.has_whole_kernel_stack = frames->end == FIELDPROF_WALK_WHOLE;
		record.has_user_stack |= section->kind == FIELDPROF_SECTION_USER_FRAMES;
	}
	record.tid = named[cpu];
	vec_push(&records, record);
}

static void take_batch(void *context, const struct nlmsghdr *message)
{
	const struct nlattr *batch = mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN);
	const u8 *at = mnl_attr_get_payload(batch), *end = at + mnl_attr_get_payload_len(batch);

	for (; at < end; at += ((const struct fieldprof_sample *)at)->size)
		take_record((const void *)at, mnl_attr_get_u32(mnl_attr_next(batch)));
}

static void take_reply(void *context, const struct nlmsghdr *message)
{
	struct fieldprof_total total;
	const struct nlattr *attr;

	lost = 0;
	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_TIME)
			flushed_ns = mnl_attr_get_u64(attr);
		if (mnl_attr_get_type(attr) == FIELDPROF_A_TELLS)
			tells = mnl_attr_get_u32(attr);
		if (mnl_attr_get_type(attr) != FIELDPROF_A_TOTAL)
			continue;
		memcpy(&total, mnl_attr_get_payload(attr), sizeof(total));
		lost += total.event == 1 ? total.lost : 0;
	}
}

static void flush(void)
{
	for (u64 before = flushed_ns; flushed_ns == before;) {
		genl_begin(genl, FIELDPROF_CMD_FLUSH);
		assert_int_equal(genl_call(genl, take_reply, NULL, &err), 0);
	}
}

/* Its one event takes no samples. With a @tid of 0 it follows all tasks. */
static int try_start(u32 flags, pid_t tid, u32 ring_bytes)
{
	records.len = flushed_ns = 0;
	genl = genl_open(0, take_batch, NULL, &err);
	assert_non_null(genl);
	request = genl_begin(genl, FIELDPROF_CMD_START);
	mnl_attr_put_u32(request, FIELDPROF_A_FLAGS, flags);
	mnl_attr_put_u32(request, FIELDPROF_A_RING_BYTES, ring_bytes);
	if (tid)
		mnl_attr_put_u32(request, FIELDPROF_A_TIDS, tid);
	put_event(FAULTS, 0, tid ? ON_THREADS : ON_BOTH_CPUS);
	return call(genl);
}

static void start(u32 flags, pid_t tid)
{
	assert_int_equal(try_start(flags, tid, FIELDPROF_MAX_RING_BYTES), 0);
}

static void finish(void)
{
	assert_int_equal(command(genl, FIELDPROF_CMD_STOP), 0);
	flush();
	genl_close(genl);
}

static pid_t spawn_on(int cpu, void (*work)(void))
{
	pid_t child = fork();
	cpu_set_t cpus;

	if (child)
		return child;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	work();
	_exit(0);
}

static void end_child(pid_t child)
{
	kill(child, SIGKILL);
	assert_int_equal(waitpid(child, NULL, 0), child);
}

static const struct record *last_of(pid_t thread, enum fieldprof_switch_kind kind)
{
	const struct record *last = NULL;

	vec_for_each(record, &records)
		if (record->section.thread == (u32)thread && record->section.kind == kind &&
		    (!last || record->sample.time_ns > last->sample.time_ns))
			last = record;
	return last;
}

/* Returns the first record of that kind and state which comes, and is the thread's last. */
static struct record await(pid_t thread, enum fieldprof_switch_kind kind, u8 state)
{
	for (int tries = 0; tries < 2000; tries++) {
		const struct record *last = last_of(thread, kind);

		if (last && last->section.state == state)
			return *last;
		usleep(NAP_US);
		flush();
	}
	fail_msg("no record of kind %d and state %d", kind, state);
	abort();
}

static void nap_50_times(void)
{
	for (int i = 0; i < 50; i++)
		usleep(NAP_US);
}

static void spin(void)
{
	for (;;)
		__asm__ volatile("");
}

static void nap_for_ever(void)
{
	for (;;)
		usleep(NAP_US);
}

TEST(each_switch_of_a_thread_is_recorded_with_its_stacks)
{
	u32 count = 0, sleeps = 0;
	struct rusage usage;
	struct record last;
	pid_t child;

	start(STACKS, 0);
	child = spawn_on(1, nap_50_times);
	assert_int_equal(wait4(child, NULL, 0, &usage), child);
	last = await(child, FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_DEAD);
	finish();

	vec_for_each(record, &records) {
		if (record->section.thread != (u32)child ||
		    record->section.kind != FIELDPROF_SWITCH_OUT)
			continue;
		count++;
		if (record->section.state != FIELDPROF_THREAD_SLEEPING)
			continue;
		sleeps++;
		assert_int_equal(record->tid, child);
		assert_true(record->has_whole_kernel_stack && record->has_user_stack);
	}
	assert_int_equal(lost, 0);
	assert_int_equal(count, last.section.nr_switches);
	/* Its parent may reap it before it has left the CPU. */
	assert_in_range(count - usage.ru_nvcsw - usage.ru_nivcsw, 0, 3);
	/* An emulator may stall for longer than a nap, which is then over before it has begun. */
	assert_in_range(sleeps, 25, 50);
}

TEST(the_turns_on_a_cpu_follow_each_other_without_a_gap)
{
	u64 last_ns[2] = {};

	start(FIELDPROF_CAPTURE_SWITCHES, 0);
	assert_true(waitpid(spawn_on(1, nap_50_times), NULL, 0) > 0);
	finish();

	vec_for_each(record, &records) {
		if (record->section.kind != FIELDPROF_SWITCH_OUT)
			continue;
		if (last_ns[record->cpu])
			assert_int_equal(record->section.since_ns, last_ns[record->cpu]);
		last_ns[record->cpu] = record->sample.time_ns;
		assert_int_equal(record->sample.context == FIELDPROF_CONTEXT_IDLE,
				 !record->section.thread);
		assert_false(record->has_whole_kernel_stack || record->has_user_stack);
	}
	assert_true(last_ns[1]);
}

static void wait_on_word(int operation, u32 word)
{
	syscall(SYS_futex, &word, operation, word, NULL, NULL, FUTEX_BITSET_MATCH_ANY);
}

static void wait_for_mutex(void)
{
	wait_on_word(FUTEX_WAIT_PRIVATE, 2);
}

static void wait_for_inheriting_mutex(void)
{
	wait_on_word(FUTEX_LOCK_PI_PRIVATE, getppid());
}

static void wait_for_condition(void)
{
	wait_on_word(FUTEX_WAIT_BITSET_PRIVATE, 2);
}

static void wait_for_zero_to_change(void)
{
	wait_on_word(FUTEX_WAIT_PRIVATE, 0);
}

static void wait_for_file(void)
{
	flock(open("lock", O_RDWR), LOCK_EX);
}

static void wait_for_range(void)
{
	fcntl(open("lock", O_RDWR), F_SETLKW, &(struct flock){ .l_type = F_WRLCK });
}

static void wait_to_be_continued(void)
{
	raise(SIGSTOP);
}

static void wait_for_vfork(void)
{
	if (!vfork()) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		_exit(usleep(100 * NAP_US)); /* NOLINT(clang-analyzer-unix.Vfork) */
	spin();
}

TEST(the_state_tells_why_a_thread_waits)
{
	static const struct {
		void (*wait)(void);
		enum fieldprof_thread_state state;
	} cases[] = {
		{ wait_for_mutex, FIELDPROF_THREAD_LOCKED_OUT },
		{ wait_for_inheriting_mutex, FIELDPROF_THREAD_LOCKED_OUT },
		{ wait_for_file, FIELDPROF_THREAD_LOCKED_OUT },
		{ wait_for_range, FIELDPROF_THREAD_LOCKED_OUT },
		{ wait_for_condition, FIELDPROF_THREAD_SLEEPING },
		{ wait_for_zero_to_change, FIELDPROF_THREAD_SLEEPING },
		{ wait_to_be_continued, FIELDPROF_THREAD_SLEEPING },
		{ wait_for_vfork, FIELDPROF_THREAD_UNINTERRUPTIBLE },
	};
	int fd = open("lock", O_RDWR | O_CREAT, 0600);

	assert_int_equal(flock(fd, LOCK_EX), 0);
	assert_int_equal(fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }), 0);
	start(FIELDPROF_CAPTURE_SWITCHES, 0);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		pid_t child = spawn_on(1, cases[i].wait);

		assert_int_equal(await(child, FIELDPROF_SWITCH_OUT, cases[i].state).tid, child);
		end_child(child);
	}
	finish();
	close(fd);
}

TEST(a_flush_tells_who_runs_and_who_waits_for_a_cpu)
{
	pid_t children[] = { spawn_on(1, spin), spawn_on(1, spin) };
	struct record record;

	usleep(20 * NAP_US);
	start(STACKS, 0);
	record = await(children[0], FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_RUNNABLE);
	assert_true(record.has_whole_kernel_stack && record.has_user_stack);
	records.len = 0;
	record = await(children[0], FIELDPROF_SWITCH_RUNNING, 0);
	assert_int_equal(record.tid, children[0]);
	assert_in_range(flushed_ns, 1, record.sample.time_ns);
	if (tells & FIELDPROF_TELLS_DELAYS) {
		record = await(children[0], FIELDPROF_SWITCH_QUEUED, 0);
		assert_int_equal(record.cpu, 1);
		assert_in_range(record.sample.time_ns - record.section.since_ns, 0, 10000000000);
		assert_true(record.section.delay_ns);
	}
	finish();
	end_child(children[0]);
	end_child(children[1]);
}

TEST(a_wake_up_names_the_task_or_the_interrupt_that_caused_it)
{
	pid_t napper = spawn_on(1, nap_for_ever), decoy = spawn_on(1, spin), waiter;
	struct record record;

	start(FIELDPROF_CAPTURE_SWITCHES, 0);
	waiter = spawn_on(1, wait_for_mutex);
	await(waiter, FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_LOCKED_OUT);
	await(napper, FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_SLEEPING);
	records.len = 0;
	end_child(waiter);
	if (tells & FIELDPROF_TELLS_WAKERS) {
		record = await(waiter, FIELDPROF_SWITCH_WAKE, 0);
		assert_int_equal(record.sample.context, FIELDPROF_CONTEXT_KERNEL);
		assert_int_equal(record.tid, getpid());
		record = await(napper, FIELDPROF_SWITCH_WAKE, 0);
		/* On PREEMPT_RT, an ordinary task's timer expires in a soft interrupt. */
		assert_in_range(record.sample.context, FIELDPROF_CONTEXT_SOFTIRQ,
				FIELDPROF_CONTEXT_HARDIRQ);
	}
	finish();
	assert_int_equal(!!last_of(waiter, FIELDPROF_SWITCH_WAKE),
			 !!(tells & FIELDPROF_TELLS_WAKERS));
	end_child(napper);
	end_child(decoy);
}

TEST(tasks_that_are_not_followed_are_outsiders_without_stacks)
{
	pid_t followed = spawn_on(1, nap_for_ever), other = spawn_on(1, nap_for_ever);

	start(STACKS, followed);
	await(followed, FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_SLEEPING);
	await(other, FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_SLEEPING);
	end_child(followed);
	await(followed, FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_DEAD);
	finish();
	end_child(other);

	vec_for_each(record, &records) {
		bool is_outside = record->section.thread != (u32)followed;

		if (record->section.kind != FIELDPROF_SWITCH_OUT || !record->section.thread)
			continue;
		assert_int_equal(record->section.flags, is_outside ? FIELDPROF_SWITCH_OUTSIDE : 0);
		assert_false(is_outside && record->has_whole_kernel_stack);
	}
}

static void yield_4000_times(void)
{
	for (int i = 0; i < 4000; i++)
		sched_yield();
}

TEST(what_finds_no_room_is_counted)
{
	pid_t children[2];
	u64 switches = 0, recorded = 0;

	assert_int_equal(try_start(FIELDPROF_CAPTURE_SWITCHES, 0, FIELDPROF_MIN_RING_BYTES), 0);
	for (int i = 0; i < 2; i++)
		children[i] = spawn_on(1, yield_4000_times);
	for (int i = 0; i < 2; i++) {
		struct rusage usage;

		assert_int_equal(wait4(children[i], NULL, 0, &usage), children[i]);
		switches += usage.ru_nvcsw + usage.ru_nivcsw;
	}
	finish();

	vec_for_each(record, &records)
		recorded += record->section.kind == FIELDPROF_SWITCH_OUT;
	/* The rings and the socket hold under 6,000. */
	assert_true(switches < 6000 || lost);
	assert_true(recorded + lost >= switches);
}

TEST(stacks_of_switches_need_switches_and_stacks)
{
	assert_refusal(try_start(STACKS & ~FIELDPROF_CAPTURE_STACKS, 0, FIELDPROF_MIN_RING_BYTES),
		       -EINVAL, "need switches and stacks");
	genl_close(genl);
}
