// SPDX-License-Identifier: GPL-2.0
/* FIELDPROF_CMD_FIND, for children that wait in known ways. It has two CPUs. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "request.h"
#include "resolve/sample_sections.h"
#include "source/kmod_threads.h"

#define WHOLE FIELDPROF_MAX_FOUND_STACK_BYTES
#define NO_STACKS U32_MAX
#define BRIEF_THREADS 8

static u64 record[KMOD_THREAD_REPLY_BYTES / sizeof(u64)];
static const struct fieldprof_sample *const sample = (void *)record;
static const struct fieldprof_switch *const found = (void *)&record[sizeof(*sample) / sizeof(u64)];
static struct sections sections;
static struct genl *genl;
static u32 last_cpu;

/* What children tell the test. */
static volatile struct {
	uintptr_t caller; /* a return address on the stack */
	pid_t brief[BRIEF_THREADS];
	bool has_begun;
} * told;

static void start(u32 flags)
{
	told = mmap(NULL, sizeof(*told), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	genl = genl_open(KMOD_THREAD_REPLY_BYTES, NULL, NULL, &err);
	assert_non_null(genl);
	request = genl_begin(genl, FIELDPROF_CMD_START);
	mnl_attr_put_u32(request, FIELDPROF_A_FLAGS, flags);
	put_event(FAULTS, FIELDPROF_MAX_PERIOD, ON_CPU_0);
	assert_int_equal(call(genl), 0);
}

static void take_record(void *context, const struct nlmsghdr *message)
{
	const struct nlattr *records = mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN);

	assert_int_equal(mnl_attr_get_type(records), FIELDPROF_A_RECORDS);
	memcpy(record, mnl_attr_get_payload(records), mnl_attr_get_payload_len(records));
	assert_int_equal(sample->size, mnl_attr_get_payload_len(records));
	assert_true(sections_find(&sections, sample));
	last_cpu = mnl_attr_get_u32(mnl_attr_next(records));
}

static int find(u32 tid, u32 stack_bytes)
{
	request = genl_begin(genl, FIELDPROF_CMD_FIND);
	mnl_attr_put_u32(request, FIELDPROF_A_TID, tid);
	if (stack_bytes != NO_STACKS)
		mnl_attr_put_u32(request, FIELDPROF_A_STACK_BYTES, stack_bytes);
	return genl_call(genl, take_record, NULL, &err);
}

static void run_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static pid_t spawn(void (*work)(void))
{
	pid_t child = fork();

	if (child)
		return child;
	run_on(1);
	work();
	_exit(0);
}

static void finish(pid_t child)
{
	kill(child, SIGKILL);
	assert_int_equal(waitpid(child, NULL, 0), child);
	genl_close(genl);
}

/* The number after @label in the child's status. */
static u32 status_of(pid_t child, const char *label)
{
	const char *status = until_test_ends(file_text("/proc/%d/status", child));

	return strtoul(strstr(status, label) + strlen(label), NULL, 10);
}

static u32 switches_of(pid_t child)
{
	return status_of(child, "\nvoluntary_ctxt_switches:") +
	       status_of(child, "\nnonvoluntary_ctxt_switches:");
}

static void await_state(pid_t child, enum fieldprof_thread_state state)
{
	while (!told->has_begun || find(child, NO_STACKS) || found->state != state)
		usleep(1000);
}

static NOINLINE void sleep_for_ever(void)
{
	told->caller = (uintptr_t)__builtin_return_address(0) & ~1UL;
	told->has_begun = true;
	pause();
	told->has_begun = false;
}

/* Whether the record says in which file the child's caller is. */
static bool places_caller(void)
{
	for (size_t i = 0; i < mappings_count(sections.mappings); i++) {
		const struct fieldprof_mapping *mapping = &sections.mappings->at[i];

		if (mapping->bytes ? told->caller - mapping->address < mapping->bytes :
				     (told->caller ^ mapping->address) < (u64)getpagesize())
			return mapping->frame & FIELDPROF_FRAME_IN_FILE;
	}
	return false;
}

TEST(a_sleeping_thread_is_described_and_left_asleep)
{
	u32 switches;
	pid_t child;

	start(FIELDPROF_CAPTURE_STACKS);
	child = spawn(sleep_for_ever);
	await_state(child, FIELDPROF_THREAD_SLEEPING);
	assert_null(sections.kernel);
	assert_null(sections.stack);
	switches = switches_of(child);

	assert_int_equal(find(child, WHOLE), 0);
	assert_int_equal(sample->event, 1);
	assert_int_equal(sample->period, 0);
	assert_int_equal(found->kind, FIELDPROF_SWITCH_FOUND);
	assert_int_equal(found->thread, child);
	assert_int_equal(found->nr_switches, switches);
	assert_int_equal(sections.task->tid, child);
	assert_int_equal(last_cpu, 1);
	assert_int_equal(sections.kernel->end, FIELDPROF_WALK_WHOLE);
	assert_true(places_caller() && sections.mappings->is_complete);
	/* The environment lies beyond the outermost frame. */
	assert_true(sections.stack->registers[FIELDPROF_SP] + sections.stack->data_bytes <
		    (uintptr_t)environ[0]);
	assert_int_equal(switches_of(child), switches);

	assert_int_equal(find(child, 256), 0);
	assert_int_equal(sections.stack->data_bytes, 256);
	assert_int_equal(sections.stack->outer_at, 128);
	finish(child);
}

static NOINLINE void hold_own_lock(void)
{
	int fd = open("/sys/module/squatter/parameters/hold", O_WRONLY);

	told->caller = (uintptr_t)__builtin_return_address(0) & ~1UL;
	told->has_begun = true;
	told->has_begun = write(fd, "1", 1);
}

TEST(a_process_that_keeps_its_mmap_lock_holds_nobody_up)
{
	pid_t child;

	assert_int_equal(system("insmod /opt/bin/squatter.ko"), 0); /* NOLINT(cert-env33-c) */
	start(FIELDPROF_CAPTURE_STACKS);
	child = spawn(hold_own_lock);
	do
		await_state(child, FIELDPROF_THREAD_UNINTERRUPTIBLE);
	while (find(child, WHOLE) || sections.mappings->is_complete);
	assert_int_equal(sections.kernel->end, FIELDPROF_WALK_WHOLE);
	assert_true(places_caller());
	finish(child);
	assert_int_equal(system("rmmod squatter"), 0); /* NOLINT(cert-env33-c) */
}

/* However slow the kernel is, some naps outlast a look at the thread, and some end during one. */
static void *nap_and_exit(void *slot)
{
	*(pid_t *)slot = gettid();
	for (int us = 50; us < 100000; us *= 3) {
		usleep(us);
		sched_yield();
	}
	return NULL;
}

static void start_brief_threads(void)
{
	pthread_t threads[BRIEF_THREADS];

	for (unsigned int i = 0;; i++) {
		if (i >= BRIEF_THREADS)
			pthread_join(threads[i % BRIEF_THREADS], NULL);
		pthread_create(&threads[i % BRIEF_THREADS], NULL, nap_and_exit,
			       (void *)&told->brief[i % BRIEF_THREADS]);
	}
}

TEST(threads_that_wake_and_exit_meanwhile_are_described_whole_or_not_at_all)
{
	unsigned int whole = 0, cut = 0, gone = 0;
	pid_t child;

	start(FIELDPROF_CAPTURE_STACKS);
	child = spawn(start_brief_threads);
	run_on(0);
	for (int i = 0; whole + cut < 200 || gone < 20; i++) {
		pid_t tid = told->brief[i % BRIEF_THREADS];
		int ret = tid ? find(tid, WHOLE) : -EBUSY;

		gone += ret == -ESRCH;
		if (ret == -ESRCH || ret == -EBUSY)
			continue;
		assert_int_equal(ret, 0);
		assert_int_equal(found->thread, tid);
		++*(sections.kernel->end == FIELDPROF_WALK_WHOLE ? &whole : &cut);
	}
	/* Where the kernel was preempted, the caller of the interrupted code may be in doubt. */
	assert_in_range(cut, 0, whole / 100);
	finish(child);
}

TEST(a_thread_that_runs_or_has_exited_is_refused)
{
	siginfo_t exited;
	pid_t child;

	start(FIELDPROF_CAPTURE_STACKS);
	assert_refusal(find(getpid(), WHOLE), -EBUSY, "no such thread is waiting");
	assert_refusal(find(0, WHOLE), -ESRCH, "no such thread");
	assert_refusal(find(U32_MAX, WHOLE), -ESRCH, "no such thread");

	child = spawn(sync);
	assert_int_equal(waitid(P_PID, child, &exited, WEXITED | WNOWAIT), 0);
	while (find(child, WHOLE) == -EBUSY)
		sched_yield();
	assert_int_equal(find(child, WHOLE), -ESRCH);
	finish(child);
}

TEST(bad_requests_are_refused)
{
	start(0);
	assert_refusal(command(genl, FIELDPROF_CMD_FIND), -EINVAL, "a thread's ID is needed");
	assert_refusal(find(1, WHOLE + 1), -ERANGE, "56 KiB");
	assert_refusal(find(1, WHOLE), -EINVAL, "takes no stacks");
	genl_close(genl);

	genl = genl_open(0, NULL, NULL, &err);
	assert_refusal(find(1, NO_STACKS), -ENOENT, "no capture");
	genl_close(genl);
	assert_int_equal(module_bytes(), 0);
}
