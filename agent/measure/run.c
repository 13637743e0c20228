// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/units.h"
#include "measure/command.h"
#include "measure/run.h"
#include "track/proc.h"

#define MAX_ATTACH_TRIES 5
#define SETTLING_US 10000
#define LIVENESS_CHECK_NS (NS_PER_S / 2)

struct run {
	const struct target *target;
	struct command command;
	int epoll_fd;
	int signal_fd;
	sigset_t signals;
	sigset_t heeded;
	sigset_t arrived;
	int stop_signal;
	u64 deadline_ns; /* 0 until the start */
	u64 next_check_ns;
};

struct run *run_prepare(const struct target *target, bool spare_stdout, struct error *err)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };
	struct run *run = mem_new(struct run);
	struct sigaction hangup;

	run->target = target;
	if (target->command && command_fork(&run->command, target->command, spare_stdout, err)) {
		free(run);
		return NULL;
	}

	sigemptyset(&run->heeded);
	sigemptyset(&run->arrived);
	sigemptyset(&run->signals);
	array_for_each(number, handled)
		sigaddset(&run->signals, *number);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&run->signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &run->signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);

	run->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	run->signal_fd = signalfd(-1, &run->signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (run->epoll_fd >= 0 && run->signal_fd >= 0 &&
	    !epoll_ctl(run->epoll_fd, EPOLL_CTL_ADD, run->signal_fd,
		       &(struct epoll_event){ .events = EPOLLIN, .data.ptr = run }))
		return run;

	error_describe_errno(err, "cannot wait for signals");
	error_advise(err, "The kernel needs CONFIG_EPOLL and CONFIG_SIGNALFD.");
	run_finish(run, NULL);
	return NULL;
}

int run_epoll_fd(const struct run *run)
{
	return run->epoll_fd;
}

bool run_is_of_command(const struct run *run)
{
	const struct target *target = run->target;

	return target->command && !target->whole_cpus && !target->pids.len && !target->tids.len;
}

static int compare_ids(const void *left, const void *right)
{
	return COMPARE(*(const u32 *)left, *(const u32 *)right);
}

/* Sorted, and each once however it was named. Returns an ID that does not exist, or 0. */
static u32 list_threads(const struct target *target, u32_vec *tids)
{
	size_t kept = 0;
	u32 missing = 0;

	tids->len = 0;
	vec_for_each(pid, &target->pids)
		if (!proc_threads(*pid, tids))
			missing = *pid;
	vec_for_each(tid, &target->tids) {
		if (proc_is_running(*tid))
			vec_push(tids, *tid);
		else
			missing = *tid;
	}

	vec_sort(tids, compare_ids);
	vec_for_each(tid, tids)
		if (!kept || *tid != tids->at[kept - 1])
			tids->at[kept++] = *tid;
	tids->len = kept;
	return missing;
}

int run_scope(const struct run *run, const struct machine *machine, struct scope *scope,
	      struct error *err)
{
	const struct target *target = run->target;
	u32 missing = list_threads(target, &scope->tids);

	/* A run that is under way goes on for as long as any of them does. */
	if (missing && (!run->deadline_ns || !scope->tids.len)) {
		error_describe(err, -ESRCH, "there is no process or thread %u", missing);
		return error_advise(err, "Check its ID with ps.");
	}
	scope->inherit = !target->tids.len;
	scope->on_exec = run_is_of_command(run);
	if (scope->on_exec)
		vec_push(&scope->tids, run->command.pid);

	scope->cpus = target->some_cpus ? target->cpus : machine->cpus;
	for_each_cpu(cpu, &scope->cpus) {
		if (cpuset_has(&machine->cpus, cpu))
			continue;
		error_describe(err, -ENODEV, "this machine has no CPU %d", cpu);
		return error_advise(err, "/sys/devices/system/cpu/possible lists its CPUs.");
	}
	return 0;
}

static bool any_is_running(const u32_vec *ids)
{
	vec_for_each(id, ids)
		if (proc_is_running(*id))
			return true;
	return false;
}

/* Brings the threads of @scope up to date, unless all have ended. */
static void catch_up(const struct target *target, struct scope *scope)
{
	u32_vec now = {};

	if (target->pids.len)
		list_threads(target, &now);
	if (!now.len) {
		vec_free(&now);
		return;
	}
	vec_free(&scope->tids);
	scope->tids = now;
}

/* Whether a thread that has started since @scope was filled in lives long enough to be missed. */
static bool has_lasting_newcomer(const struct target *target, const struct scope *scope)
{
	u32_vec now = {}, newcomers = {};
	bool lasting;

	if (target->pids.len)
		list_threads(target, &now);
	vec_for_each(tid, &now)
		if (!bsearch(tid, scope->tids.at, scope->tids.len, sizeof(*tid), compare_ids))
			vec_push(&newcomers, *tid);
	if (newcomers.len)
		usleep(SETTLING_US);
	lasting = any_is_running(&newcomers);
	vec_free(&newcomers);
	vec_free(&now);
	return lasting;
}

/*
 * A thread that starts while counters are being attached has inherited one or not, and nothing
 * tells which. So the only exact way is to begin again.
 */
struct source *run_attach(const struct run *run, const struct source_ops *ops,
			  const struct source_config *config, struct scope *scope,
			  struct warnings *warnings, struct error *err)
{
	for (int tries = 1;; tries++) {
		struct source *source;

		catch_up(run->target, scope);
		source = ops->open(config, err);
		if (!source || !has_lasting_newcomer(run->target, scope))
			return source;
		if (tries == MAX_ATTACH_TRIES) {
			warn(warnings,
			     "threads kept starting while counters were being attached, so a "
			     "thread may be missing; -a misses none");
			return source;
		}
		ops->close(source);
	}
}

void run_heed(struct run *run, int number)
{
	sigaddset(&run->heeded, number);
	sigaddset(&run->signals, number);
	sigprocmask(SIG_BLOCK, &run->signals, NULL);
	signalfd(run->signal_fd, &run->signals, 0);
}

bool run_signalled(struct run *run, int number)
{
	bool arrived = sigismember(&run->arrived, number);

	sigdelset(&run->arrived, number);
	return arrived;
}

int run_start(struct run *run, struct error *err)
{
	u64 duration_ns = run->target->duration_ns;

	run->deadline_ns = duration_ns ? clock_ns(CLOCK_MONOTONIC) + duration_ns : U64_MAX;
	run->next_check_ns = run->target->pids.len || run->target->tids.len ? 0 : U64_MAX;
	return run->command.pid ? command_start(&run->command, err) : 0;
}

/* Returns whether the run goes on. */
static bool take_signals(struct run *run)
{
	struct signalfd_siginfo info;

	while (read(run->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;

		if (sigismember(&run->heeded, number))
			sigaddset(&run->arrived, number);
		else if (number != SIGCHLD)
			run->stop_signal = number;
	}
	return !run->stop_signal && !(run->command.pid && command_has_ended(&run->command));
}

/* A heeded signal that has come just before the end still counts. */
static bool end_run(struct run *run)
{
	take_signals(run);
	return false;
}

bool run_wait(struct run *run, u64 until_ns)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	struct epoll_event events[16];
	int count;

	if (now_ns >= run->deadline_ns)
		return end_run(run);
	if (now_ns >= run->next_check_ns) {
		if (!any_is_running(&run->target->pids) && !any_is_running(&run->target->tids))
			return end_run(run);
		run->next_check_ns = now_ns + LIVENESS_CHECK_NS;
	}

	until_ns = MIN(until_ns, MIN(run->deadline_ns, run->next_check_ns));
	until_ns = MIN(MAX(until_ns, now_ns), now_ns + 3600 * NS_PER_S);
	count = epoll_wait(run->epoll_fd, events, ARRAY_SIZE(events),
			   (int)((until_ns - now_ns + NS_PER_MS - 1) / NS_PER_MS));
	for (int i = 0; i < count; i++)
		if (events[i].data.ptr == run)
			return take_signals(run);
	return true;
}

int run_finish(struct run *run, struct warnings *warnings)
{
	int status = 0;

	if (run->command.pid)
		status = command_finish(&run->command, warnings);
	/* Ctrl-C reaches the command too, and is the usual way to end a run. */
	if (run->stop_signal && status == 128 + run->stop_signal)
		status = 0;
	if (run->epoll_fd >= 0)
		close(run->epoll_fd);
	if (run->signal_fd >= 0)
		close(run->signal_fd);
	free(run);
	return status;
}
