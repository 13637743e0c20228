// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/file_hook.h"

#define FINISH_NS (5 * NS_PER_S)
#define FINISH_POLL_US 20000

/* The result is to free(). */
static char *take_oldest(struct hook *hook)
{
	char *path = *hook->waiting.at;

	memmove(hook->waiting.at, hook->waiting.at + 1, --hook->waiting.len * sizeof(path));
	return path;
}

void hook_add(struct hook *hook, const char *path, struct warnings *notes)
{
	if (hook->waiting.len == HOOK_MAX_WAITING) {
		free(take_oldest(hook));
		warn(notes, "the on-file command cannot keep up, and has missed files");
	}
	vec_push(&hook->waiting, mem_strdup(path));
}

/* The child gets ordinary signals, and a group of its own so that all of it can be killed. */
static int spawn(pid_t *pid, char **argv)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	sigset_t signals;
	int error;

	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						POSIX_SPAWN_SETPGROUP);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attr, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attr, &signals);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	error = posix_spawnp(pid, *argv, &actions, &attr, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	return error;
}

static void start(struct hook *hook, const string_vec *words, char *path, struct warnings *notes)
{
	char **argv = mem_zalloc(words->len + 2, sizeof(*argv));
	int error;

	memcpy(argv, words->at, words->len * sizeof(*argv));
	argv[words->len] = path;
	error = spawn(&hook->pid, argv);
	if (error) {
		hook->pid = 0;
		warn(notes, "cannot run the on-file command %s: %s", *argv, strerror(error));
	}
	free(argv);
}

static void reap(struct hook *hook, u64 now_ns, struct warnings *notes)
{
	int status = 0;

	if (!waitpid(hook->pid, &status, WNOHANG)) {
		if (now_ns - hook->started_ns > HOOK_MAX_RUN_NS)
			kill(-hook->pid, SIGKILL);
		return;
	}
	hook->pid = 0;
	if (WIFSIGNALED(status))
		warn(notes, "the on-file command was ended by signal %d", WTERMSIG(status));
	else if (WEXITSTATUS(status))
		warn(notes, "the on-file command failed with status %d", WEXITSTATUS(status));
}

bool hook_tend(struct hook *hook, const string_vec *words, u64 now_ns, struct warnings *notes)
{
	if (hook->pid)
		reap(hook, now_ns, notes);
	while (!hook->pid && hook->waiting.len) {
		char *path = take_oldest(hook);

		/* It may have been merged into another while it waited. */
		if (words->len && !access(path, F_OK))
			start(hook, words, path, notes);
		hook->started_ns = now_ns;
		free(path);
	}
	return hook->pid;
}

void hook_finish(struct hook *hook, const string_vec *words, struct warnings *notes)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC), end_ns = now_ns + FINISH_NS;

	while (hook_tend(hook, words, now_ns, notes) && now_ns < end_ns) {
		usleep(FINISH_POLL_US);
		now_ns = clock_ns(CLOCK_MONOTONIC);
	}
	if (hook->waiting.len)
		warn(notes, "the on-file command was not run for the last %zu file%s",
		     hook->waiting.len, text_plural(hook->waiting.len));
	string_vec_free(&hook->waiting);
}
