// SPDX-License-Identifier: GPL-2.0
/*
 * decoy: the thread "victim" waits for a mutex on CPU 0, where "decoy" runs meanwhile. The one to
 * blame is "holder", which works on CPU 1 for 30 ms with the mutex held.
 */
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "burn.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held, is_wanted;
static atomic_int is_over;

static void become(const char *name, int cpu, int priority)
{
	cpu_set_t set;

	pthread_setname_np(pthread_self(), name);
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ priority });
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void *hold(void *unused)
{
	become("holder", 1, 40);
	pthread_mutex_lock(&mutex);
	sem_post(&is_held);
	sem_wait(&is_wanted);
	for (unsigned long long end_ns = now_ns() + 30000000; now_ns() < end_ns;)
		burn(10000);
	pthread_mutex_unlock(&mutex);
	return NULL;
}

static void *distract(void *unused)
{
	become("decoy", 0, 40);
	sem_post(&is_wanted);
	while (!is_over)
		burn(10000);
	return NULL;
}

static NOINLINE void take_mutex(void)
{
	pthread_mutex_lock(&mutex);
	is_over = 1;
}

int main(void)
{
	pthread_t holder, decoy;

	sem_init(&is_held, 0, 0);
	sem_init(&is_wanted, 0, 0);
	pthread_create(&holder, NULL, hold, NULL);
	sem_wait(&is_held);
	become("victim", 0, 50);
	/* It gets the CPU only once this thread waits. */
	pthread_create(&decoy, NULL, distract, NULL);
	take_mutex();
	pthread_join(holder, NULL);
	pthread_join(decoy, NULL);
	return 0;
}
