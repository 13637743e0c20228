// SPDX-License-Identifier: GPL-2.0
/* without_call NAME COMMAND...: runs it as on a kernel that was built without that system call. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXIT_SKIPPED 77

static const struct {
	const char *name;
	unsigned int number;
} calls[] = {
	{ "perf_event_open", SYS_perf_event_open },
	{ "epoll_create1", SYS_epoll_create1 },
	{ "signalfd4", SYS_signalfd4 },
	{ "socket", SYS_socket },
	{ "flock", SYS_flock },
};

static int remove_call(unsigned int number)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(steps) / sizeof(*steps), steps };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ?:
		       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 2 && i < sizeof(calls) / sizeof(*calls); i++) {
		if (strcmp(argv[1], calls[i].name) != 0)
			continue;
		if (remove_call(calls[i].number))
			return EXIT_SKIPPED;
		execvp(argv[2], argv + 2);
		perror(argv[2]);
	}
	return 2;
}
