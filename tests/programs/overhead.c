// SPDX-License-Identifier: GPL-2.0
/*
 * overhead [-b BEFORE] [-a AFTER] [-t TRACE] LOAD [PROFILER...]: times a shell command while a
 * profiler of the whole system runs, and prints what each took, as assignments for a shell.
 *
 * BEFORE and AFTER are commands that are profiled but not timed. TRACE gets a line every 100 ms:
 * the time since the profiler began to sample, and the CPU time that it has used since, in ns.
 *
 * The load is no child of the profiler, whose time and memory would then include it. The profiler's
 * command is a cat: its echo says that sampling has begun, and the end of its input ends the run.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "burn.h"

#define TRACE_STEP_US 100000

struct profiler {
	pid_t pid; /* 0 if there is none */
	clockid_t clock;
	int input;
	unsigned long long start_ns;
	unsigned long long start_cpu_ns;
	FILE *trace;
};

static unsigned long long cpu_ns(const struct profiler *profiler)
{
	struct timespec time = {};

	if (profiler->pid && clock_gettime(profiler->clock, &time))
		err(1, "the profiler's clock");
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static pid_t spawn(char **argv, int input, int output)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (posix_spawnp(&pid, *argv, &actions, NULL, argv, environ))
		errx(1, "cannot run %s", *argv);
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

static struct rusage reap(pid_t pid, const char *name)
{
	struct rusage usage;
	int status;

	if (wait4(pid, &status, 0, &usage) != pid || status)
		errx(1, "%s failed", name);
	return usage;
}

static void run(char *command)
{
	char *argv[] = { (char *)"dash", (char *)"-c", command, NULL };

	if (command)
		reap(spawn(argv, STDIN_FILENO, STDERR_FILENO), command);
}

static void start_profiler(struct profiler *profiler, char **words, size_t count)
{
	char **argv = calloc(count + 3, sizeof(*argv)), echo;
	int in[2], out[2];

	if (!argv || pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) || write(in[1], "\n", 1) != 1)
		err(1, "cannot prepare the profiler");
	memcpy(argv, words, count * sizeof(*argv));
	argv[count] = (char *)"--";
	argv[count + 1] = (char *)"cat";
	profiler->pid = spawn(argv, in[0], out[1]);
	profiler->input = in[1];
	free(argv);
	close(out[1]);
	if (read(out[0], &echo, 1) != 1 || clock_getcpuclockid(profiler->pid, &profiler->clock))
		errx(1, "%s did not start", *words);
	profiler->start_ns = now_ns();
	profiler->start_cpu_ns = cpu_ns(profiler);
}

static void *write_trace(void *context)
{
	const struct profiler *profiler = context;

	while (!usleep(TRACE_STEP_US))
		fprintf(profiler->trace, "%llu %llu\n", now_ns() - profiler->start_ns,
			cpu_ns(profiler) - profiler->start_cpu_ns);
	return NULL;
}

static void stop_profiler(struct profiler *profiler, unsigned long long load_end_cpu_ns)
{
	struct rusage usage;
	struct timeval total;

	close(profiler->input);
	usage = reap(profiler->pid, "the profiler");
	timeradd(&usage.ru_utime, &usage.ru_stime, &total);
	printf("start_cpu_ns=%llu after_cpu_ns=%llu peak_kib=%ld\n", profiler->start_cpu_ns,
	       total.tv_sec * 1000000000ULL + total.tv_usec * 1000ULL - load_end_cpu_ns,
	       usage.ru_maxrss);
}

int main(int argc, char **argv)
{
	unsigned long long start_ns, start_cpu_ns, load_ns, end_cpu_ns;
	char *before = NULL, *after = NULL;
	struct profiler profiler = {};
	pthread_t tracer;
	int option;

	while ((option = getopt(argc, argv, "+b:a:t:")) > 0) {
		if (option == 'b')
			before = optarg;
		else if (option == 'a')
			after = optarg;
		else if (option != 't' || !(profiler.trace = fopen(optarg, "we")))
			return 2;
	}
	if (optind == argc)
		return 2;
	if (optind + 1 < argc)
		start_profiler(&profiler, argv + optind + 1, argc - optind - 1);
	if (profiler.trace && pthread_create(&tracer, NULL, write_trace, &profiler))
		return 1;
	run(before);

	start_cpu_ns = cpu_ns(&profiler);
	start_ns = now_ns();
	run(argv[optind]);
	load_ns = now_ns() - start_ns;
	end_cpu_ns = cpu_ns(&profiler);

	run(after);
	if (profiler.trace && (pthread_cancel(tracer) || pthread_join(tracer, NULL)))
		return 1;
	printf("load_ns=%llu during_cpu_ns=%llu\n", load_ns, end_cpu_ns - start_cpu_ns);
	if (profiler.pid)
		stop_profiler(&profiler, end_cpu_ns);
	return 0;
}
