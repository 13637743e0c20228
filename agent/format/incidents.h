/* SPDX-License-Identifier: GPL-2.0 */
/* format/incidents.h: the marks of some recordings, and their runs that did not end cleanly. */
#ifndef FORMAT_INCIDENTS_H
#define FORMAT_INCIDENTS_H

#include "format/reader.h"
#include "format/run_codec.h"

#define HELD_BACK_COUNTER "collector:marks_held_back"

enum incident_kind {
	INCIDENT_MARK,
	INCIDENT_RESET, /* the black box's mark */
	INCIDENT_UNCLEAN_END,
	INCIDENT_OPEN_END, /* in a copy of a folder, whose collector may still be running */
};

/* How the missing time of an unclean end is known. */
enum missing_basis {
	MISSING_EXACT,
	MISSING_BY_DATES, /* at most so much, since the next boot began then */
	MISSING_BY_FLUSH, /* at most so much, unless the run was held up before its end */
};

/* Times are CLOCK_BOOTTIME. */
struct incident {
	u64 time_ns; /* when a mark was set; the last moment that is stored of an end */
	u32 boot;
	u32 text; /* a mark's, or what is known of an end's cause */

	enum incident_kind kind;
	u32 origin; /* as of a window of that time */
	u64 boot_number; /* or 0 */
	s64 boot_date_ns; /* 0 if the clock was not set */
	u64 start_ns; /* of what a mark holds, or of the time in which an end lacks samples */
	u64 end_ns;
	bool has_threads; /* a mark has a snapshot of them */

	/* Of an end. */
	u64 missing_ns;
	enum missing_basis basis;
	struct run_entry run; /* as another file has to store it */
};

typedef VEC(struct incident) incident_vec;

struct incidents {
	struct dict *dict;
	struct id_table streams;
	incident_vec all; /* from incidents_find() on; each board's in the order of time */
};

void incidents_init(struct incidents *incidents, struct dict *dict);
void incidents_free(struct incidents *incidents);

/* Wants all of the reader's ordinary windows, selected or not, in any number of passes. */
void incidents_see_window(struct incidents *incidents, const struct window *window);
/* Comes last, since it leaves @reader giving only marked windows. */
int incidents_find(struct incidents *incidents, struct reader *reader, struct error *err);

static inline bool incident_is_mark(const struct incident *incident)
{
	return incident->kind <= INCIDENT_RESET;
}

#endif
