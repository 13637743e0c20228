// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <string.h>

#include "cmd/cmd.h"

static const struct cmd *const field_commands[] = {
	&cmd_record, &cmd_stat, &cmd_collect, &cmd_mark, &cmd_status, &cmd_doctor,
};

#define NR_COMMANDS (ARRAY_SIZE(field_commands) + NR_ANALYSIS_COMMANDS)

/* NULL if this build leaves it out. */
static const struct cmd *command_at(size_t index)
{
	if (index < ARRAY_SIZE(field_commands))
		return field_commands[index];
	if (analysis_commands)
		return analysis_commands[index - ARRAY_SIZE(field_commands)];
	return index == ARRAY_SIZE(field_commands) ? &cmd_field_export : NULL;
}

static void print_commands(enum cmd_task task, FILE *out)
{
	static const char *const headings[NR_CMD_TASKS] = {
		[TASK_SET_UP] = "Get a board ready",
		[TASK_MEASURE] = "Measure now, on the board",
		[TASK_COLLECT] = "Profile unattended, in the field",
		[TASK_READ] = "Read recordings",
		[TASK_EXCHANGE] = "Work with other tools",
	};
	bool is_first = true;

	for (size_t i = 0; i < NR_COMMANDS; i++) {
		const struct cmd *cmd = command_at(i);

		if (!cmd || cmd->task != task)
			continue;
		if (is_first)
			fprintf(out, "\n%s:\n", headings[task]);
		is_first = false;
		fprintf(out, "  %-9s %s\n", cmd->name, cmd->purpose);
	}
}

static void print_usage(FILE *out)
{
	fputs("usage: fieldprof COMMAND [OPTION...]\n"
	      "\n"
	      "fieldprof shows where an embedded Linux board's CPU time goes.\n",
	      out);
	for (enum cmd_task task = 0; task < NR_CMD_TASKS; task++)
		print_commands(task, out);
	if (!analysis_commands)
		fputs("\nThis is the field build: report, list and the rest need the full one.\n",
		      out);
	fputs("\n"
	      "To begin, check the board and record ten seconds of everything that it runs:\n"
	      "    fieldprof doctor\n"
	      "    fieldprof record -g -a --duration 10s\n"
	      "Then copy " DEFAULT_RECORDING " to the workstation, and read it there:\n"
	      "    fieldprof report --sysroot ROOTFS " DEFAULT_RECORDING "\n"
	      "\n"
	      "'fieldprof COMMAND --help' describes a command and its options.\n"
	      "'fieldprof --version' prints the version.\n",
	      out);
}

static const struct cmd *find_command(const char *name)
{
	for (size_t i = 0; i < NR_COMMANDS; i++)
		if (command_at(i) && !strcmp(name, command_at(i)->name))
			return command_at(i);
	return NULL;
}

static int run(int argc, char **argv)
{
	const struct cmd *cmd;
	struct error err;

	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	cmd = find_command(argv[1]);
	if (cmd)
		return cmd->run(argc - 1, argv + 1);

	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		cmd = argc > 2 ? find_command(argv[2]) : NULL;
		if (cmd)
			print_help(cmd);
		else
			print_usage(stdout);
	} else if (!strcmp(argv[1], "--version")) {
		puts("fieldprof " FIELDPROF_VERSION);
	} else if (!strcmp(argv[1], "push")) {
		refuse_missing_feature(argv[1], &err);
		fail(&err);
		return EXIT_USAGE;
	} else {
		say("there is no command '%s'", argv[1]);
		print_usage(stderr);
		return EXIT_USAGE;
	}
	return EXIT_SUCCESS;
}

/* Left to itself, glibc raises this threshold, and then keeps the tables that are freed. */
static void have_memory_returned(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 32 << 10);
#endif
}

int main(int argc, char **argv)
{
	struct error err;
	int status;

	have_memory_returned();
	status = run(argc, argv);
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	error_describe_errno(&err, "cannot write to standard output");
	return fail(&err);
}
