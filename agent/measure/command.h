/* SPDX-License-Identifier: GPL-2.0 */
/* measure/command.h: a child that is forked first, so that counters can wait for its exec. */
#ifndef MEASURE_COMMAND_H
#define MEASURE_COMMAND_H

#include <sys/types.h>

#include "base/error.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct command {
	pid_t pid;
	const char *name;
	int gate_fd; /* -1 once it has been started */
	bool ended;
	int status; /* as a shell gives it */
};

int command_fork(struct command *command, char **argv, bool spare_stdout, struct error *err);
/* Lets the child exec, and waits to hear whether it could. */
int command_start(struct command *command, struct error *err);
bool command_has_ended(struct command *command);
/* Sends SIGTERM to a child that is still running. Returns its status, or 0 if that ended it. */
int command_finish(struct command *command, struct warnings *warnings);

#endif
