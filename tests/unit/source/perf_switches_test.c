// SPDX-License-Identifier: GPL-2.0
/* The perf source's records of scheduling, on this kernel. Nothing here depends on its speed. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "resolve/sample_sections.h"
#include "source/perf_waiter.h"
#include "support/test.h"

#define NOBODY 65534
#define NAPS 20

struct seen {
	int cpu;
	u64 time_ns;
	struct fieldprof_switch change;
	struct fieldprof_task task;
	bool has_user_stack;
};

static struct {
	struct scope scope;
	struct warnings notes;
	struct source *source;
	VEC(struct seen) seen;
	u64 last_ns[CPUSET_MAX];
	u64 lost;
	pid_t child;
	int gate[2];
} run;

static void take(void *context, int cpu, const void *records, size_t len)
{
	const struct fieldprof_sample *sample;

	while ((sample = source_next_sample(&records, &len))) {
		const struct fieldprof_switch *change = (const void *)(sample + 1);
		struct sections sections;

		assert_true(sections_find(&sections, sample));
		assert_int_equal(change->section.kind, FIELDPROF_SECTION_SWITCH);
		assert_int_equal(sample->event, 0);
		assert_true(sample->time_ns >= run.last_ns[cpu]);
		assert_true(change->since_ns <= sample->time_ns);
		run.last_ns[cpu] = sample->time_ns;
		vec_push(&run.seen, (struct seen){ cpu, sample->time_ns, *change, *sections.task,
						   sections.stack && sections.mappings });
	}
	assert_int_equal(len, 0);
}

static void await_state(pid_t tid, enum fieldprof_thread_state state)
{
	struct perf_waiter waiter;

	while (perf_waiter_find(&waiter, tid) && waiter.state != state)
		usleep(1000);
}

/* Follows a child, which waits at the gate before it does @work. */
static void start(void (*work)(void), enum switch_detail detail, bool is_privileged)
{
	static const event_vec no_events;
	static struct cpuset cpus;
	struct source_config config = {
		&no_events,	   &run.scope,	       -1, take, .switches = detail,
		.all_cpus = &cpus, .notes = &run.notes
	};
	struct error err;
	char byte;

	if (geteuid())
		skip();
	memset(&run, 0, sizeof(run));
	assert_int_equal(pipe(run.gate), 0);
	run.child = fork();
	if (!run.child) {
		if (!is_privileged && setresgid(NOBODY, NOBODY, NOBODY) | setuid(NOBODY))
			_exit(1);
		prctl(PR_SET_DUMPABLE, 1);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (read(run.gate[0], &byte, 1) == 1)
			work();
		_exit(0);
	}
	await_state(run.child, FIELDPROF_THREAD_SLEEPING);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
		cpuset_add(&cpus, cpu);
	vec_push(&run.scope.tids, run.child);
	run.scope.inherit = true;
	if (!is_privileged)
		assert_int_equal(setresgid(NOBODY, NOBODY, 0) | setresuid(NOBODY, NOBODY, 0), 0);
	run.source = perf_source.open(&config, &err);
	assert_int_equal(setresuid(0, 0, 0) | setresgid(0, 0, 0), 0);
	if (run.source)
		return;
	kill(run.child, SIGKILL);
	assert_true(err.code == -EACCES || err.code == -EPERM || err.code == -ENOSYS);
	skip();
}

static void open_gate(void)
{
	assert_int_equal(write(run.gate[1], "", 1), 1);
}

static void flush(void)
{
	total_vec totals = {};
	struct error err;
	u64 time_ns;

	assert_int_equal(perf_source.flush(run.source, &totals, &time_ns, &err), 0);
	run.lost = 0;
	vec_for_each(total, &totals)
		run.lost += total->lost;
	vec_free(&totals);
}

static size_t count(enum fieldprof_switch_kind kind, int state, bool with_stack)
{
	size_t found = 0;

	vec_for_each(seen, &run.seen)
		found += seen->task.pid == (u32)run.child && !seen->change.flags &&
			 seen->change.kind == kind && seen->change.state == state &&
			 (!with_stack || seen->has_user_stack);
	return found;
}

/* A parent hears of an exit a moment before the child leaves its CPU. */
static void run_to_end(struct rusage *usage)
{
	open_gate();
	assert_int_equal(wait4(run.child, NULL, 0, usage), run.child);
	for (int i = 0; i < 1000 && !run.lost; i++, usleep(1000)) {
		flush();
		vec_for_each(seen, &run.seen)
			if (seen->change.thread == (u32)run.child &&
			    seen->change.state == FIELDPROF_THREAD_DEAD)
				return;
	}
}

static void finish(void)
{
	if (!waitpid(run.child, NULL, WNOHANG)) {
		kill(run.child, SIGKILL);
		waitpid(run.child, NULL, 0);
	}
	perf_source.close(run.source);
	close(run.gate[0]);
	close(run.gate[1]);
	vec_free(&run.seen);
	vec_free(&run.scope.tids);
	warnings_free(&run.notes);
}

static void nap(void)
{
	for (int i = 0; i < NAPS; i++)
		usleep(1000);
}

/* The kernel's own count has the wait at the gate too, and may have the last switch. */
static void assert_sleeps_agree(const struct rusage *usage, bool with_stack)
{
	size_t sleeps = count(FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_SLEEPING, with_stack);

	assert_in_range(sleeps, NAPS / 2, usage->ru_nvcsw - 1);
	assert_true(sleeps + 4 >= (size_t)usage->ru_nvcsw);
	assert_true(count(FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_DEAD, false) >= 1);
	assert_int_equal(run.lost, 0);
}

TEST(each_sleep_has_a_record_with_its_stack_and_an_exit_ends_the_thread)
{
	struct rusage usage;

	start(nap, SWITCHES_WITH_STACKS, true);
	run_to_end(&usage);
	assert_sleeps_agree(&usage, true);
	finish();
}

TEST(on_whole_cpus_each_run_begins_where_the_last_ended_and_outsiders_have_no_stack)
{
	u64 ended_ns[CPUSET_MAX] = {};
	size_t own = 0;

	start(nap, SWITCHES_WITH_STACKS, true);
	run_to_end(NULL);
	assert_int_equal(run.source->tells_outsiders, perf_pid_0_is_idle());
	for (size_t i = 0; run.source->tells_outsiders && !run.lost && i < run.seen.len; i++) {
		const struct seen *seen = &run.seen.at[i];

		if (seen->change.kind == FIELDPROF_SWITCH_WAKE)
			continue;
		if (ended_ns[seen->cpu])
			assert_int_equal(seen->change.since_ns, ended_ns[seen->cpu]);
		if (seen->change.kind == FIELDPROF_SWITCH_OUT)
			ended_ns[seen->cpu] = seen->time_ns;
		if (seen->task.pid != (u32)getpid())
			continue;
		assert_int_equal(seen->change.flags, FIELDPROF_SWITCH_OUTSIDE);
		assert_false(seen->has_user_stack);
		own++;
	}
	assert_true(own || run.lost || !run.source->tells_outsiders);
	finish();
}

TEST(an_ordinary_user_gets_the_times_of_switches_and_advice_on_stacks)
{
	char *level = file_text("/proc/sys/kernel/perf_event_paranoid");
	bool is_usual = level && !strcmp(level, "2");
	struct rusage usage;

	free(level);
	if (!is_usual)
		skip();
	start(nap, SWITCHES_WITH_STACKS, false);
	run_to_end(&usage);
	assert_sleeps_agree(&usage, false);
	assert_false(run.source->tells_outsiders);
	assert_contains(run.notes.texts.at[0], "perf_event_paranoid to 1");
	finish();
}

static void spin(void)
{
	for (;;)
		clock_ns(CLOCK_MONOTONIC);
}

TEST(a_task_that_shares_our_cpu_is_preempted_and_found_runnable)
{
	cpu_set_t before, one;
	struct error err;

	sched_getaffinity(0, sizeof(before), &before);
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	start(spin, SWITCHES_TIMED, true);
	open_gate();
	for (int i = 0; i < 5000 && !count(FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_RUNNABLE, false);
	     i++, usleep(1000))
		flush();
	assert_true(count(FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_RUNNABLE, false) > 0);
	assert_int_equal(count(FIELDPROF_SWITCH_OUT, FIELDPROF_THREAD_RUNNABLE, true), 0);
	assert_int_equal(perf_source.find_threads(run.source, &run.scope.tids, &err), 0);
	assert_int_equal(count(FIELDPROF_SWITCH_FOUND, FIELDPROF_THREAD_RUNNABLE, false), 1);
	sched_setaffinity(0, sizeof(before), &before);
	finish();
}

TEST(a_thread_that_was_asleep_before_is_found_with_its_stack_and_not_woken)
{
	struct perf_waiter before, after;
	struct error err;

	start(nap, SWITCHES_WITH_STACKS, true);
	assert_true(perf_waiter_find(&before, run.child));
	vec_push(&run.scope.tids, INT32_MAX);
	assert_int_equal(perf_source.find_threads(run.source, &run.scope.tids, &err), 0);
	assert_int_equal(count(FIELDPROF_SWITCH_FOUND, FIELDPROF_THREAD_SLEEPING, true), 1);
	assert_true(perf_waiter_find(&after, run.child));
	assert_int_equal(after.nr_switches, before.nr_switches);
	finish();
}

static void *exec_true(void *unused)
{
	usleep(1000);
	execl("/bin/sh", "sh", "-c", ":", NULL);
	_exit(1);
}

static void exec_in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_true, NULL);
	pause();
}

TEST(the_id_that_a_thread_gives_up_in_an_exec_ends_too)
{
	int last_state = -1;

	start(exec_in_thread, SWITCHES_TIMED, true);
	run_to_end(NULL);
	for (u64 last_ns = 0, i = 0; i < run.seen.len; i++) {
		const struct seen *seen = &run.seen.at[i];

		if (seen->task.pid == (u32)run.child && seen->change.thread != (u32)run.child &&
		    seen->change.kind == FIELDPROF_SWITCH_OUT && seen->time_ns >= last_ns) {
			last_ns = seen->time_ns;
			last_state = seen->change.state;
		}
	}
	assert_int_equal(last_state, FIELDPROF_THREAD_DEAD);
	finish();
}

/* More switches than the largest ring holds. */
static void pass_bytes(void)
{
	int there[2], back[2];
	bool is_first;
	char byte = 0;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one) || pipe(there) || pipe(back))
		return;
	is_first = fork();
	for (int i = 0; i < 40000; i++)
		if (write(is_first ? there[1] : back[1], &byte, 1) != 1 ||
		    read(is_first ? back[0] : there[0], &byte, 1) != 1)
			break;
	if (is_first)
		wait(NULL);
}

TEST(switches_that_find_no_room_are_counted)
{
	struct rusage usage;
	char *release = file_text("/proc/sys/kernel/osrelease");
	bool tells_at_once = strverscmp(release, "6.0") > 0;
	size_t kept = 0;

	free(release);
	if (!tells_at_once)
		skip();
	start(pass_bytes, SWITCHES_TIMED, false);
	run_to_end(&usage);
	vec_for_each(seen, &run.seen)
		kept += seen->change.kind == FIELDPROF_SWITCH_OUT && !seen->change.flags;
	assert_true(run.lost > 0);
	assert_true(kept + run.lost + 50 >= (size_t)(usage.ru_nvcsw + usage.ru_nivcsw));
	/* Where this user may follow whole CPUs, others' switches are lost too. */
	if (!run.source->tells_outsiders)
		assert_true(kept + run.lost <= (size_t)(usage.ru_nvcsw + usage.ru_nivcsw) + 50);
	finish();
}
