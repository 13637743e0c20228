/* SPDX-License-Identifier: GPL-2.0 */
/* view/catalog_check.h: finds all that is wrong in a user's files of events and metrics. */
#ifndef VIEW_CATALOG_CHECK_H
#define VIEW_CATALOG_CHECK_H

#include "event/machine.h"

/* A zeroed one is empty. */
struct catalog_check {
	string_vec faults; /* each names its file */
	json_t *entries; /* that could be read */
	size_t nr_files;
	size_t nr_events;
	size_t nr_metrics;
};

/* Checks files and folders together. Their entries may refer to those of @catalog. */
void check_paths(struct catalog_check *check, struct catalog *catalog, const name_vec *paths);
/* Appends a line for each metric that @machine lacks events for. Its catalogue has the files. */
void check_on_machine(const struct catalog_check *check, const struct machine *machine,
		      string_vec *notes);
void check_free(struct catalog_check *check);

#endif
