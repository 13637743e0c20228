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
	OPTION_OFF_CPU,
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
	{ "call-graph", required_argument, NULL, 'g' }, \
	{ "off-cpu", no_argument, NULL, OPTION_OFF_CPU }
/* clang-format on */

#define SAMPLING_HELP                                                                      \
	"What to sample:\n"                                                                \
	"  -e, --event EVENT,...   events, such as cycles, r0c or CPU_CLK:45000; add :u\n" \
	"                          or :k for only user or kernel code (default: cycles,\n" \
	"                          or a timer if there is no working PMU).\n"              \
	"                          '{cycles,instructions}:S' reads the whole group at\n"   \
	"                          each sample of its first event\n"                       \
	"  -M, --metrics NAME,...  also sample the events that these metrics need\n"       \
	"      --catalog PATH      more events and metrics, in perf's JSON; may repeat\n"  \
	"  -F, --freq HZ           samples a second for each event and CPU, or max\n"      \
	"                          (default 997)\n"                                        \
	"  -c, --count PERIOD      take a sample every PERIOD events, instead of -F\n"     \
	"  -g                      record call stacks\n"                                   \
	"      --call-graph MODE   the same as -g; perf's MODE is ignored\n"               \
	"      --off-cpu           also time where threads wait, as the events blocked\n"  \
	"                          and runnable; implies -g\n"                             \
	"      --source SOURCE     kmod (the module) or perf (perf_event_open)\n"          \
	"                          (default: kmod if the module is loaded)\n"

#define TARGET_HELP                                                                        \
	"TARGET is one of these (default -a):\n"                                           \
	"  -a, --all-cpus          everything that runs\n"                                 \
	"  -C, --cpu CPUS          everything on these CPUs, as in 0,2-3\n"                \
	"  -p, --pid PID,...       these processes, with their threads and new children\n" \
	"  -t, --tid TID,...       only these threads\n"

#define LABELS_HELP                                                                      \
	"      --label KEY=VALUE   store a label to sort and select by; may repeat\n"    \
	"      --counter NAME=FILE store how much the number in FILE grows, such as a\n" \
	"                          count of packets, for 'report --per'; may repeat\n"

#define MEASURE_HELP                                                                      \
	TARGET_HELP                                                                       \
	"  -- COMMAND...           run COMMAND and measure it; after one of the above,\n" \
	"                          measure that target until COMMAND ends\n"              \
	"\n"                                                                              \
	"When to stop (Ctrl-C stops at any time):\n"                                      \
	"      --duration TIME     stop after a time such as 10s, 500ms or 2h\n"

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
