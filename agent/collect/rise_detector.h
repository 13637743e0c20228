/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/rise_detector.h: learns a board's normal load and stalls, and finds rises far above them.
 *
 * In its first seconds a runaway thread looks just like the nightly job, except for whose work it
 * is. So each rise is blamed on a process, and one that it causes often or on schedule is its
 * habit. docs/reference/triggers.md has the rules.
 */
#ifndef COLLECT_RISE_DETECTOR_H
#define COLLECT_RISE_DETECTOR_H

#include "collect/board_reading.h"

#define RISE_STEPS 3
#define RISE_PROCESSES 37

/* The rises of a process. What it does as the board boots says nothing of what it does later. */
struct habits {
	char name[PROCESS_NAME_BYTES];
	u32 reported_s; /* the date on which its last episode that was reported began */
	bool keeps_schedule; /* that came whole hours or days after the one before */
	bool was_far; /* and did not merely come in the wake of another */
	struct habit {
		float known;
		float reported;
	} of[2][NR_STRAINS]; /* [1] is for booting */
};

/* What is worth keeping for the next run. Entry 0 has no name, and takes the blame by default. */
struct board_habits {
	struct habits processes[RISE_PROCESSES];
};

/* A level over time, in steps of about a second. */
struct track {
	float sum; /* of level times seconds, in the open step */
	float steps[RISE_STEPS];
	float level; /* that it has held through all of those */
	float normal;
};

/* A process has one for as long as it is blamed for rises in close succession. */
struct episode {
	float peaks[NR_STRAINS];
	u32 began_s;
	u16 steps;
	u8 steps_left; /* unless it is blamed again; 0 if there is no episode */
	u8 silenced; /* a bit for each strain that is not to be reported again */
	bool reported; /* or came in the wake of one that was */
	bool of_boot;
};

/* A zeroed one is ready. */
struct rise_detector {
	struct board_habits habits;
	bool has_learned; /* for the caller to clear */

	float open_seconds;
	u32 steps;
	u32 calm_steps;
	/* In the wake of a report, which lasts while rises go on, only a further rise is news. */
	u32 reported_step;
	u32 wake_left;
	float marked[NR_STRAINS];
	struct track tracks[NR_STRAINS + RISE_PROCESSES];
	struct episode episodes[RISE_PROCESSES];
	bool had_episode[RISE_PROCESSES];
};

struct rise {
	enum strain strain;
	float level;
	float normal;
	const char *process; /* may be empty; good until the next call */
};

/* Takes the next reading. Returns whether it shows a new rise, and gives the gravest. */
bool rise_detector_add(struct rise_detector *detector, const struct board_reading *reading,
		       struct rise *rise);
/* Lets the habits fade. Call it once an hour. */
void rise_detector_age(struct rise_detector *detector);

#endif
