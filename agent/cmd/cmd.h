/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/cmd.h: the commands, and how they talk to the user. */
#ifndef CMD_CMD_H
#define CMD_CMD_H

#include <getopt.h>

#include "base/error.h"
#include "event/catalog.h"
#include "output/result_table.h"

#define EXIT_USAGE 2
#define DEFAULT_RECORDING "fieldprof.data"

/* The headings under which 'fieldprof --help' lists the commands. */
enum cmd_task {
	TASK_SET_UP,
	TASK_MEASURE,
	TASK_COLLECT,
	TASK_READ,
	TASK_EXCHANGE,
	NR_CMD_TASKS
};

struct cmd {
	const char *name;
	enum cmd_task task;
	const char *purpose;
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct cmd cmd_record, cmd_stat, cmd_top, cmd_collect, cmd_mark, cmd_status,
	cmd_report, cmd_diff, cmd_annotate, cmd_export, cmd_import, cmd_list, cmd_doctor,
	cmd_prepare;
/* Stands in for cmd_export in a build with FIELD_ONLY=1. */
extern const struct cmd cmd_field_export;
/* Its address is NULL in a build without it. */
extern const struct cmd feature_push __attribute__((weak));

/* Those that a board in the field can do without. A build with FIELD_ONLY=1 has none. */
#define NR_ANALYSIS_COMMANDS 9
extern const struct cmd *const analysis_commands[NR_ANALYSIS_COMMANDS] __attribute__((weak));

/* Prints the command's file of agent/cmd/help. */
void print_help(const struct cmd *cmd);
/* Prints a line on standard error, behind the program's name. */
PRINTF_LIKE(1, 2) void say(const char *format, ...);
/* Prints the warnings that it has not printed yet. */
void say_warnings(struct warnings *warnings);
/* These print the error, and return the exit status for it. */
int fail(const struct error *err);
int fail_usage(const struct cmd *cmd, const struct error *err);
/* For a feature that this build leaves out. */
int refuse_missing_feature(const char *name, struct error *err);

/* Takes an option's letter or value, and its argument. */
typedef int option_handler(void *context, int option, const char *argument, struct error *err);

/*
 * Reads options as getopt_long() does, leaving optind at the first operand. @letters begins with
 * ":h", or "+:h" to stop at the first operand. For --help, prints the help and exits.
 */
int parse_options(const struct cmd *cmd, int argc, char **argv, const char *letters,
		  const struct option *options, option_handler *handle, void *context,
		  struct error *err);
/* A whole number from 1 to @max. */
int parse_positive(const char *option, const char *text, u64 max, u64 *value, struct error *err);
/* Starts the catalogue with the user's files: @paths, or else $FIELDPROF_CATALOG. */
int load_catalog(struct catalog *catalog, const name_vec *paths, struct warnings *warnings,
		 struct error *err);
/* Fails unless @path is a folder. */
int add_sysroot(name_vec *sysroots, const char *path, struct error *err);
int parse_format(const char *text, enum format *format, struct error *err);
/* From 0 to 100, with or without its sign. */
bool parse_percent(const char *text, double *percent);
int parse_percent_limit(const char *text, double *percent, struct error *err);

/* Says nothing if @other_name is NULL. */
void say_other_name(const char *path, const char *other_name);
/* As fopen() for writing, but it leaves alone a file that another run is writing. */
FILE *create_output(const char *path);
/* Has @print write to the file at @path or, if that is NULL, to standard output. */
int write_output(const char *path, void (*print)(void *context, FILE *out), void *context,
		 struct error *err);
/* The parts of that. The end tells of any failure to write. */
int begin_output(const char *path, FILE **file, struct error *err);
int end_output(const char *path, FILE *file, struct error *err);

#endif
