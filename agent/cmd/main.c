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
	return analysis_commands ? analysis_commands[index - ARRAY_SIZE(field_commands)] : NULL;
}

static void print_usage(FILE *out)
{
	fputs("usage: fieldprof COMMAND [OPTION...]\n\n", out);
	for (size_t i = 0; i < NR_COMMANDS; i++)
		if (command_at(i))
			fprintf(out, "  %-8s %s\n", command_at(i)->name, command_at(i)->purpose);
	fputs("\n'fieldprof COMMAND --help' tells more.\n", out);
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
			fputs(cmd->help, stdout);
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
