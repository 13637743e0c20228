/* SPDX-License-Identifier: GPL-2.0 */
/* folder/survey.h: what a collector's folder holds, as anyone may see without the lock. */
#ifndef FOLDER_SURVEY_H
#define FOLDER_SURVEY_H

#include "format/incidents.h"

struct folder_time {
	u64 boot_number;
	u64 boottime_ns;
	s64 date_ns; /* 0 if the clock was never set in that boot */
};

struct folder_survey {
	u64 used_bytes; /* as the quota counts them */
	u32 nr_files;
	u32 nr_marks;
	u32 nr_boots;
	u64 nr_windows; /* a merged one counts once */
	u64 held_ns; /* the windows' durations, added up */
	struct folder_time first; /* these two are set if there is a boot */
	struct folder_time last;
	u64 recorded_samples;
	u64 lost_samples;
	/* From the windows that are not merged yet, so without merging's own writes; or 0. */
	u64 bytes_per_day;
	u64 marks_held_back;
};

int folder_survey(const char *path, struct folder_survey *survey, struct error *err);
/* The same, and fills in @incidents, which are new. */
int folder_survey_with(const char *path, struct folder_survey *survey, struct incidents *incidents,
		       struct error *err);
/* Whether a collector has the folder open. */
bool folder_is_locked(const char *path);

#endif
