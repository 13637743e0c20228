/* SPDX-License-Identifier: GPL-2.0 */
/* event/topology.h: the facts about a machine that metrics can ask for, such as #num_cpus. */
#ifndef EVENT_TOPOLOGY_H
#define EVENT_TOPOLOGY_H

#include "event/machine.h"

/* The names that topology_value() knows, ended by NULL. "cpuid" is the first cluster's MIDR. */
extern const char *const topology_names[];

/* NaN if the machine does not say. */
double topology_value(const struct machine *machine, const char *name);
/* Whether the core with @midr is the one that @wanted names, in that revision or a later one. */
double topology_has_cpuid(double midr, const char *wanted);

#endif
