// SPDX-License-Identifier: GPL-2.0
/*
 * lock_holder HOW: works while its mappings are locked, or have yet to be faulted in.
 *
 *	maps	maps and unmaps memory
 *	forks	forks children, which do so with their callers a few pages up a stack that is not theirs
 *	execs	runs itself again and again
 *	shared	runs code that it has written through a second mapping
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "burn.h"

#define CODE_BYTES 512

static NOINLINE int map_pages(int times)
{
	int failures = 0;

	while (times--) {
		void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		failures += page == MAP_FAILED || munmap(page, 1);
	}
	return failures;
}

static NOINLINE int fork_child(void)
{
	volatile char distance[6000];
	int status = 1;

	distance[0] = 0;
	if (!fork())
		_exit(map_pages(300));
	wait(&status);
	return status + distance[0];
}

static NOINLINE void pattern(unsigned long rounds)
{
	burn(rounds);
}

static int run_shared_code(void)
{
	size_t thumb_bit = (uintptr_t)pattern & 1;
	int fd = memfd_create("code", 0);
	char *writable, *code, path[32];
	FILE *map;

	if (fd < 0 || ftruncate(fd, CODE_BYTES))
		return 1;
	writable = mmap(NULL, CODE_BYTES, PROT_WRITE, MAP_SHARED, fd, 0);
	code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "we");
	if (writable == MAP_FAILED || code == MAP_FAILED || !map)
		return 1;
	fprintf(map, "%lx %x twice_mapped\n", (unsigned long)code, CODE_BYTES);
	fclose(map);
	memcpy(writable, (const char *)pattern - thumb_bit, CODE_BYTES);
	__builtin___clear_cache(code, code + CODE_BYTES);
	((void (*)(unsigned long))(code + thumb_bit))(30000000);
	return 0;
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";
	int failures = 0;

	if (!strcmp(how, "maps"))
		return map_pages(20000) > 0;
	if (!strcmp(how, "shared"))
		return run_shared_code();
	if (!strcmp(how, "execs") && argc < 80) {
		char *more[82] = {};

		memcpy(more, argv, argc * sizeof(*argv));
		more[argc] = argv[1];
		return execv("/proc/self/exe", more);
	}
	for (int i = 0; !strcmp(how, "forks") && i < 40; i++)
		failures += fork_child();
	return failures > 0;
}
