// SPDX-License-Identifier: GPL-2.0
/*
 * app_marker SOCKET [UID GID]: sets a mark for each line of its input. A line "flood" sets them
 * until the file "stop" exists. SOCKET may be "default". With the IDs it marks as that user, from a
 * SCHED_FIFO thread.
 *
 * For each mark it prints the result, CLOCK_BOOTTIME before and after, and how often it has slept.
 */
#include <grp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "fieldprof_mark.h"

static struct fieldprof_marker marker;

static long long boottime_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long count_sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static const char *name_of(int result)
{
	switch (result) {
	case 0:
		return "queued";
	case -ESRCH:
		return "ESRCH";
	case -EACCES:
		return "EACCES";
	case -EAGAIN:
		return "EAGAIN";
	case -EINVAL:
		return "EINVAL";
	default:
		return strerror(-result);
	}
}

static void flood(void)
{
	long queued = 0;

	while (access("stop", F_OK)) {
		while (!fieldprof_mark(&marker, "flood"))
			queued++;
		usleep(1000);
	}
	printf("flooded %ld\n", queued);
}

static void mark(const char *text)
{
	long long before_ns = boottime_ns();
	long sleeps = count_sleeps();
	int result;

	errno = EDOM;
	result = fieldprof_mark(&marker, text);
	if (errno != EDOM)
		abort();
	sleeps = count_sleeps() - sleeps;
	printf("%s %lld %lld %ld\n", name_of(result), before_ns, boottime_ns(), sleeps);
}

static void *run(void *unused)
{
	char line[512];

	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (!strcmp(line, "flood"))
			flood();
		else
			mark(line);
		fflush(stdout);
	}
	return NULL;
}

static int become(uid_t user, gid_t group)
{
	return setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ 50, 50 }) || setgroups(1, &group) ||
	       setgid(user) || setuid(user);
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	if (argc == 4) {
		if (become(strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10)))
			return 1;
		pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
		pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
		pthread_attr_setschedparam(&attributes, &(struct sched_param){ 50 });
	}
	if (argc < 2 || fieldprof_mark_open(&marker, strcmp(argv[1], "default") ? argv[1] : NULL) ||
	    pthread_create(&thread, &attributes, run, NULL))
		return 1;
	pthread_join(thread, NULL);
	fieldprof_mark_close(&marker);
	return 0;
}
