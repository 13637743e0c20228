/* SPDX-License-Identifier: GPL-2.0 */
/* collect/collector.h: the field service. Once it runs, it outlasts whatever goes wrong. */
#ifndef COLLECT_COLLECTOR_H
#define COLLECT_COLLECTOR_H

#include "collect/settings.h"
#include "measure/run.h"

/* All that it points to must outlive the collector. */
struct collector_config {
	const char *path; /* of the config file, or NULL */
	const config_vec *flags;
	const struct target *target;
	/* Gets each line for the log. The same one comes at most once an hour. */
	void (*log)(const char *line);
};

struct collector;

/* Reads the settings and checks them against this machine. It touches nothing yet. */
struct collector *collector_new(const struct collector_config *config, struct error *err);
const struct settings *collector_settings(const struct collector *collector);
/* Collects until the run ends. SIGHUP reloads, and SIGUSR1 marks. */
int collector_run(struct collector *collector, struct run *run, struct error *err);
void collector_free(struct collector *collector);

#endif
