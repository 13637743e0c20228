/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/query_options.h: the options and messages of the commands that read recordings. */
#ifndef CMD_QUERY_OPTIONS_H
#define CMD_QUERY_OPTIONS_H

#include "cmd/cmd.h"
#include "query/query.h"

enum {
	OPTION_WHERE = 256,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_SYSROOT,
	OPTION_CATALOG,
	OPTION_STDIO,
	QUERY_OPTIONS_END
};

#define QUERY_LETTERS ":hi:k:"

/* clang-format off */
#define QUERY_OPTIONS							\
	{ "input", required_argument, NULL, 'i' },			\
	{ "where", required_argument, NULL, OPTION_WHERE },		\
	{ "stdio", no_argument, NULL, OPTION_STDIO },			\
	{ "since", required_argument, NULL, OPTION_SINCE },		\
	{ "until", required_argument, NULL, OPTION_UNTIL },		\
	{ "sysroot", required_argument, NULL, OPTION_SYSROOT },		\
	{ "symfs", required_argument, NULL, OPTION_SYSROOT },		\
	{ "vmlinux", required_argument, NULL, 'k' },			\
	{ "catalog", required_argument, NULL, OPTION_CATALOG },		\
	{ "help", no_argument, NULL, 'h' }
/* clang-format on */

/* An option_handler for QUERY_OPTIONS, whose context is a struct query. */
int take_query_option(void *context, int option, const char *argument, struct error *err);
/* Takes the operands from optind on, once the options are read. */
int take_query_operands(struct query *query, int argc, char **argv, struct error *err);
/* Refuses a @path, which may be NULL, that is one of the recordings. */
int check_query_output(const struct query *query, const char *path, struct error *err);

/* Shows the query's sums to @view, prints warnings and errors, and returns the exit status. */
int run_query(struct query *query, struct stack_sums_config config, sums_viewer *view,
	      void *context);
/* The parts of that. The end follows the beginning, even a failed one, and gives the exit status. */
int begin_query(struct query *query, struct error *err);
int end_query(struct query *query, int ret, const struct error *err);

#endif
