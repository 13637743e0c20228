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
