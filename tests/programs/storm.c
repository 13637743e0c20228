// SPDX-License-Identifier: GPL-2.0
/*
 * storm FILE: switches as fast as it can, in all the ways that it knows, until FILE is removed.
 * Threads and processes come and go, mappings change, and a real-time thread cuts in.
 */
#include <err.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "burn.h"

#define MAPPED_BYTES 65536

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, inheriting;
static const char *path;

static void *take_locks(void *unused)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	pthread_mutex_lock(&plain);
	sched_yield();
	pthread_mutex_unlock(&plain);
	pthread_mutex_lock(&inheriting);
	sched_yield();
	pthread_mutex_unlock(&inheriting);
	flock(fd, LOCK_EX);
	sched_yield();
	flock(fd, LOCK_UN);
	close(fd);
	return NULL;
}

static void start_threads(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		if (pthread_create(&threads[i], NULL, take_locks, NULL))
			errx(1, "cannot start a thread");
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static void start_process(void)
{
	static unsigned int count;
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	pid_t child = ++count % 4 ? fork() : vfork();

	if (child < 0)
		err(1, "fork");
	if (!child && count % 2)
		_exit(usleep(100));
	if (!child)
		_exit(execlp("true", "true", NULL));
	waitpid(child, NULL, 0);
}

static void change_mappings(void)
{
	char *memory = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED || munmap(memory, MAPPED_BYTES))
		err(1, "mmap");
	sched_yield();
}

static void cut_in(void)
{
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	usleep(20000);
	take_locks(NULL);
}

static void *repeat(void *step)
{
	while (!access(path, F_OK))
		(*(void (**)(void))step)();
	return NULL;
}

int main(int argc, char **argv)
{
	static void (*steps[])(void) = { start_threads, start_process, change_mappings, cut_in };
	pthread_t threads[sizeof(steps) / sizeof(*steps)];
	const size_t count = sizeof(threads) / sizeof(*threads);
	pthread_mutexattr_t attributes;

	if (argc != 2)
		errx(2, "usage: storm FILE");
	path = argv[1];
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&inheriting, &attributes);
	for (size_t i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, repeat, &steps[i]))
			errx(1, "cannot start a thread");
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
