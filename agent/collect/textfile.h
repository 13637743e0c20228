/* SPDX-License-Identifier: GPL-2.0 */
/* collect/textfile.h: the collector's counts and health, as a file for node_exporter to serve. */
#ifndef COLLECT_TEXTFILE_H
#define COLLECT_TEXTFILE_H

#include "measure/metric_plan.h"
#include "folder/folder.h"

struct textfile_sample {
	const char *family;
	char *label; /* 'name="value"' */
	double value;
};

/* Starts zeroed. */
struct textfile {
	VEC(struct textfile_sample) samples; /* of the windows */
	char *identity; /* labels */
	bool current; /* the file has all of that */
	bool sampling; /* as the file says */
};

struct textfile_health {
	const struct folder_health *folder;
	bool sampling;
};

void textfile_free(struct textfile *textfile);

/* Adds a window's counts, and takes its metrics in place of the last. @metrics may be NULL. */
void textfile_add(struct textfile *textfile, const struct dict *dict, const struct window *window,
		  const struct metric_plan *metrics);
/* If there is news, replaces the file at once, so that a scrape never sees half of it. */
int textfile_update(struct textfile *textfile, const char *path,
		    const struct textfile_health *health, struct error *err);

#endif
