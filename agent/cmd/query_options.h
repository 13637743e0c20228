/* SPDX-License-Identifier: GPL-2.0 */
/*
 * cmd/query_options.h: what the commands that read recordings share: their options, and the
 * reading.
 */
#ifndef CMD_QUERY_OPTIONS_H
#define CMD_QUERY_OPTIONS_H

#include "cmd/cmd.h"
#include "cmd/progress.h"
#include "query/stack_sums.h"
#include "output/terminal.h"

enum {
	OPTION_WHERE = 256,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_SYSROOT,
	OPTION_CATALOG,
	OPTION_STDIO,
	READERS_OPTIONS_END
};

#define READERS_LETTERS ":hi:k:"

/* clang-format off */
#define READERS_OPTIONS							\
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

#define READERS_HELP_OPERANDS \
	"A RECORDING is a file, a folder or - (default " DEFAULT_RECORDING ").\n"

#define READERS_HELP                                                                             \
	"  -i, --input RECORDING   the same as an operand\n"                                     \
	"      --where KEY=VALUE   only such samples; repeat a key for any of its values,\n"     \
	"                          which may have the shell's wildcards: 'comm=kworker*'\n"      \
	"      --since TIME        a UTC date such as '2026-03-01 12:30', @SECONDS, boot+10m,\n" \
	"      --until TIME        or 1h30m before the end\n"                                    \
	"      --sysroot DIR       the board's files, for names; may repeat (also --symfs)\n"    \
	"  -k, --vmlinux FILE      the kernel's vmlinux or System.map\n"                         \
	"      --catalog PATH      more events and metrics, in perf's JSON; may repeat\n"

/* Starts out zeroed. */
struct readers {
	name_vec paths;
	name_vec sysroots;
	name_vec catalog_paths;
	const char *kernel;
	struct selection selection;
	struct warnings warnings;
	bool across_builds; /* see symbolizer_match_builds() */
	/* From readers_begin() on. */
	struct catalog catalog;
	struct dict dict;
	struct symbolizer *symbolizer;
	struct progress progress;
};

/* An option_handler for READERS_OPTIONS, whose context is a struct readers. */
int readers_take_option(void *context, int option, const char *argument, struct error *err);
/* Takes the operands from optind on, once the options are read. */
int readers_take_operands(struct readers *readers, int argc, char **argv, struct error *err);
/* Refuses a @path, which may be NULL, that is one of the recordings. */
int readers_check_output(const struct readers *readers, const char *path, struct error *err);
void readers_free(struct readers *readers);

/* Prints the result of a command. It may add no frame or stack to the dictionary. */
typedef int stack_sums_viewer(void *context, const struct stack_sums *sums, struct error *err);

/*
 * Reads the recordings into sums, and shows those to @view. Of @config, it supplies the dict, the
 * symbolizer, the selection and the warnings. Prints warnings and errors, and returns the exit
 * status.
 */
int readers_run(struct readers *readers, struct stack_sums_config config, stack_sums_viewer *view,
		void *context);

/*
 * The parts of that. The end follows the beginning, even a failed one, and gives the exit status.
 */
int readers_begin(struct readers *readers, struct error *err);
void readers_init_sums(struct readers *readers, struct stack_sums *sums,
		       struct stack_sums_config config, const struct selection *selection);
int readers_fill(struct readers *readers, struct stack_sums *sums, const name_vec *paths,
		 struct selection *selection, struct error *err);
int readers_end(struct readers *readers, int ret, const struct error *err);

typedef int window_taker(void *context, const struct window *window, const struct dates *dates,
			 struct error *err);

struct reading_order {
	const name_vec *paths;
	struct selection *selection;
	window_taker *preview; /* sees every window before any is taken; may be NULL */
	window_taker *take;
	void *context;
	bool only_ends; /* see struct reader_options */
};

/* Hands over the selected windows, with all of their rows, in place of adding them up. */
int readers_read(struct readers *readers, const struct reading_order *order, struct error *err);

#endif
