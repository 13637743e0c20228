// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/command.h"

#define GRACE_MS 3000
#define POLL_MS 10

/* The gate carries a byte to start the child, and back its errno; exec closes it. */
static void __attribute__((noreturn)) run_child(int gate_fd, char **argv, bool spare_stdout)
{
	int number;
	char go;

	if (read(gate_fd, &go, 1) != 1)
		_exit(0);
	if (spare_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	number = errno;
	send(gate_fd, &number, sizeof(number), MSG_NOSIGNAL);
	_exit(number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

int command_fork(struct command *command, char **argv, bool spare_stdout, struct error *err)
{
	int gate[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return error_errno(err, "cannot start %s", argv[0]);
	pid = fork();
	if (pid < 0)
		error_describe_errno(err, "cannot start %s", argv[0]);
	if (pid <= 0)
		close(gate[0]);
	if (!pid)
		run_child(gate[1], argv, spare_stdout);
	close(gate[1]);
	if (pid < 0)
		return err->code;

	*command = (struct command){ .pid = pid, .name = argv[0], .gate_fd = gate[0] };
	return 0;
}

static bool reap(struct command *command, int options)
{
	int status;

	if (!command->ended && waitpid(command->pid, &status, options) == command->pid) {
		command->ended = true;
		command->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return command->ended;
}

static void close_gate(struct command *command)
{
	close(command->gate_fd);
	command->gate_fd = -1;
}

int command_start(struct command *command, struct error *err)
{
	int number = 0;
	bool failed = send(command->gate_fd, "", 1, MSG_NOSIGNAL) == 1 &&
		      read(command->gate_fd, &number, sizeof(number)) == sizeof(number);

	close_gate(command);
	if (!failed)
		return 0;
	reap(command, 0);
	errno = number;
	error_describe_errno(err, "cannot run %s", command->name);
	return error_advise(err, "Check its name, its mode and the PATH.");
}

bool command_has_ended(struct command *command)
{
	return reap(command, WNOHANG);
}

int command_finish(struct command *command, struct warnings *warnings)
{
	if (command->gate_fd >= 0) {
		close_gate(command);
		reap(command, 0);
	}
	if (command_has_ended(command))
		return command->status;

	kill(command->pid, SIGTERM);
	for (int waited_ms = 0; waited_ms < GRACE_MS; waited_ms += POLL_MS) {
		if (command_has_ended(command))
			return command->status == 128 + SIGTERM ? 0 : command->status;
		usleep(POLL_MS * 1000);
	}
	warn(warnings, "%s (PID %d) ignores SIGTERM, and is still running", command->name,
	     (int)command->pid);
	return 0;
}
