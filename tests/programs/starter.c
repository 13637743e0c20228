// SPDX-License-Identifier: GPL-2.0
/* starter COUNT: runs itself so many times. Each run does little but load and bind its libraries. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "burn.h"

static __attribute__((constructor)) void constructor(void)
{
	burn(10000);
	KEEP(0);
}

static int chosen(const char *text)
{
	return *text;
}

#ifdef __GLIBC__
static int (*resolver(void))(const char *text)
{
	burn(10000);
	return chosen;
}

int indirect(const char *text) __attribute__((ifunc("resolver")));
#else
#define indirect chosen
#endif

/* The first call of each function binds it. */
static NOINLINE int binder(const char *text)
{
	return indirect(text) + strlen(text) + strspn(text, text) + strcspn(text, text) +
	       !strrchr(text, '/') + strtol(text, NULL, 0) + strtoul(text, NULL, 0) + !getenv(text);
}

int main(int argc, char **argv)
{
	char *arguments[] = { argv[0], NULL };
	pid_t pid;

	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
		if (posix_spawn(&pid, argv[0], NULL, NULL, arguments, environ) || wait(NULL) != pid)
			return 1;
	return !binder(argv[0]);
}
