// SPDX-License-Identifier: GPL-2.0
/*
 * known_waits: waits in several ways, and prints for each function how many nanoseconds it was off
 * the CPU by the kernel's own clocks. Its thread "timed" ends with its whole time, under "life".
 *
 * known_waits COUNT: starts so many threads that sleep for good, and creates the file "ready".
 */
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "burn.h"

#define MS 1000000ULL

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t start, is_held;

static unsigned long long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static NOINLINE void work_for(unsigned long long ns)
{
	for (unsigned long long end_ns = cpu_ns() + ns; cpu_ns() < end_ns;)
		burn(10000);
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_ONLN), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static NOINLINE void sleep_long(void)
{
	usleep(300000);
	KEEP(0);
}

static NOINLINE void sleep_often(void)
{
	for (int i = 0; i < 200; i++)
		usleep(3000);
}

static NOINLINE void sleep_and_migrate(void)
{
	for (int i = 1; i <= 40; i++) {
		move_to(i);
		usleep(2000);
	}
}

static NOINLINE void wait_for_lock(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	KEEP(0);
}

static NOINLINE void be_preempted(void)
{
	sem_post(&start);
	work_for(40 * MS);
	KEEP(0);
}

/* The child shares the parent's memory, whose wait for it cannot be interrupted. */
static NOINLINE void wait_for_vfork(void)
{
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (!vfork()) {
		prctl(PR_SET_NAME, "child");
		usleep(50000);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
}

static void time_function(const char *name, void (*function)(void))
{
	unsigned long long before_ns = now_ns() - cpu_ns();

	function();
	printf("%s %llu\n", name, now_ns() - cpu_ns() - before_ns);
}

static void *hold_and_hog(void *unused)
{
	pthread_setname_np(pthread_self(), "rival");
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 60 });
	sem_wait(&start);
	pthread_mutex_lock(&mutex);
	sem_post(&is_held);
	usleep(120000);
	pthread_mutex_unlock(&mutex);

	sem_wait(&start);
	for (int i = 0; i < 10; i++) {
		usleep(2000);
		work_for(5 * MS);
	}
	return NULL;
}

static void *wait_in_each_way(void *born_ns)
{
	pthread_setname_np(pthread_self(), "timed");
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 50 });
	time_function("sleep_long", sleep_long);
	time_function("sleep_often", sleep_often);
	time_function("sleep_and_migrate", sleep_and_migrate);
	time_function("wait_for_vfork", wait_for_vfork);
	sem_post(&start);
	sem_wait(&is_held);
	time_function("wait_for_lock", wait_for_lock);
	time_function("be_preempted", be_preempted);
	printf("life %llu\n", now_ns() - *(unsigned long long *)born_ns);
	return NULL;
}

static NOINLINE void *sleep_for_good(void *unused)
{
	sem_post(&is_held);
	pause();
	return NULL;
}

static int start_sleepers(long count)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&attributes, 0);
	while (count--) {
		if (pthread_create(&thread, &attributes, sleep_for_good, NULL))
			return 1;
		sem_wait(&is_held);
	}
	close(creat("ready", 0600));
	return pause();
}

int main(int argc, char **argv)
{
	unsigned long long born_ns;
	pthread_t rival, timed;

	sem_init(&start, 0, 0);
	sem_init(&is_held, 0, 0);
	if (argc > 1)
		return start_sleepers(strtol(argv[1], NULL, 10));
	move_to(0);
	pthread_create(&rival, NULL, hold_and_hog, NULL);
	born_ns = now_ns();
	pthread_create(&timed, NULL, wait_in_each_way, &born_ns);
	pthread_join(timed, NULL);
	pthread_join(rival, NULL);
	return 0;
}
