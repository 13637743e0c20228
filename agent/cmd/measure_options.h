/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/measure_options.h: the options that say what to measure: events, source and target. */
#ifndef CMD_MEASURE_OPTIONS_H
#define CMD_MEASURE_OPTIONS_H

#include "cmd/cmd.h"
#include "measure/plan.h"
#include "measure/run.h"
#include "measure/metric_plan.h"

enum {
	OPTION_SOURCE = 256,
	OPTION_DURATION,
	OPTION_CATALOG,
	OPTION_FIRST_FREE
};

#define MEASURE_LETTERS "e:M:aC:p:t:"
/* clang-format off */
#define MEASURE_OPTIONS \
	{ "event", required_argument, NULL, 'e' }, \
	{ "metrics", required_argument, NULL, 'M' }, \
	{ "catalog", required_argument, NULL, OPTION_CATALOG }, \
	{ "source", required_argument, NULL, OPTION_SOURCE }, \
	{ "all-cpus", no_argument, NULL, 'a' }, \
	{ "cpu", required_argument, NULL, 'C' }, \
	{ "pid", required_argument, NULL, 'p' }, \
	{ "tid", required_argument, NULL, 't' }, \
	{ "duration", required_argument, NULL, OPTION_DURATION }
#define SAMPLING_LETTERS "F:c:g"
#define SAMPLING_OPTIONS \
	{ "freq", required_argument, NULL, 'F' }, \
	{ "count", required_argument, NULL, 'c' }, \
	{ "call-graph", required_argument, NULL, 'g' }
/* clang-format on */

#define SAMPLING_HELP                                                                              \
	"  -e, --event EVENT,... cycles, r0c, CPU_CLK:45000; add :u or :k for user or kernel\n"    \
	"                        code alone (default: cycles or, with no PMU, a timer)\n"          \
	"                        '{cycles,instructions}:S' reads all at the first one's samples\n" \
	"  -M, --metrics NAME,... also the events that these metrics or groups need\n"             \
	"      --catalog PATH    more events and metrics, in perf's JSON; may repeat\n"            \
	"  -F, --freq HZ         samples a second, for each event and CPU (default 997)\n"         \
	"  -c, --count PERIOD    a sample for exactly every PERIOD events\n"                       \
	"  -g                    call stacks too; there is no method to choose\n"                  \
	"      --source SOURCE   kmod or perf (default: kmod, if the module is loaded)\n"

#define MEASURE_HELP                                                                      \
	"TARGET, which is -a if none is given:\n"                                         \
	"  -a, --all-cpus        everything that runs\n"                                  \
	"  -C, --cpu CPUS        everything on these CPUs, as in 0,2-3\n"                 \
	"  -p, --pid PIDS        these processes, their threads and their new children\n" \
	"  -t, --tid TIDS        these threads alone\n"                                   \
	"      --duration TIME   stop after 10s, 500ms or 2h; Ctrl-C stops at any time\n" \
	"  -- COMMAND...         run it and measure it; with one of the above, until it ends\n"

struct measure {
	name_vec event_lists;
	name_vec metric_lists;
	name_vec catalog_paths;
	bool keeps_cpus_apart;
	struct target target;
	struct catalog catalog;
	struct machine machine;
	struct metric_plan metrics;
	struct plan plan;
	struct warnings notes;
};

int measure_option(struct measure *measure, int option, const char *argument, struct error *err);
/* Takes the operands as the command, and checks the target. */
int measure_take_command(struct measure *measure, char **operands, struct error *err);
/* Does the same, looks at the machine, and resolves events and metrics. */
int measure_resolve(struct measure *measure, char **operands, struct error *err);
/* The same for a command that samples, whose metrics add to the events. */
int measure_resolve_sampling(struct measure *measure, char **operands, struct error *err);
/* Makes @metrics ready to take metrics, if measure_resolve() had none to add. */
void measure_prepare_metrics(struct measure *measure);
bool measure_is_of_cpus(const struct measure *measure);
/* Prints an error of the above. What the user got wrong gives 2, and what the board lacks 1. */
int measure_refuse(const struct cmd *cmd, const struct error *err);
/*
 * Prints the error. Returns 1, or the status of a command that could not be run, as a shell does.
 */
int measure_fail(const struct error *err, int command_status);
void measure_free(struct measure *measure);

#endif
