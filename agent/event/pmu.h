/* SPDX-License-Identifier: GPL-2.0 */
/* event/pmu.h: what sysfs says of a PMU: its instances, named events, and the bits of its terms. */
#ifndef EVENT_PMU_H
#define EVENT_PMU_H

#include "event/event.h"

/* Whether @pmu is @pattern, or an instance of it: "imx8_ddr0" of "imx8_ddr". */
bool pmu_matches(const char *pmu, const char *pattern);
/* Whether a PMU of the machine has the entry's Unit and Compat. Reads only such PMUs' files. */
bool pmu_fits_entry(const struct machine *machine, const char *pmu, const json_t *entry);
/* Makes @event one of that PMU outside the cores. Returns false if it is no such PMU. */
bool pmu_start_event(const struct machine *machine, const char *pmu, struct event *event);

/* @core, which may be NULL, gives the terms that sysfs does not. */
bool pmu_has_term(const struct machine *machine, const char *pmu, const struct core *core,
		  const char *key);
/* Puts "KEY=VALUE,KEY" into the event's config. */
int pmu_apply_terms(const struct machine *machine, const struct core *core, const char *terms,
		    struct event *event, struct error *err);
/* The same for one of its PMU's named events, with scale and unit. Fails with -ENOENT. */
int pmu_apply_name(const struct machine *machine, const struct core *core, const char *name,
		   struct event *event, struct error *err);
/* The same for an entry of the catalogue. */
int pmu_apply_entry(const struct machine *machine, const struct core *core, const json_t *entry,
		    struct event *event, struct error *err);
/* Appends the PMU's named events. */
void pmu_list_names(const struct machine *machine, const char *pmu, string_vec *names);

#endif
