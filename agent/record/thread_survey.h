/* SPDX-License-Identifier: GPL-2.0 */
/* record/thread_survey.h: lists the threads for a snapshot, with their states, by what they may tell. */
#ifndef RECORD_THREAD_SURVEY_H
#define RECORD_THREAD_SURVEY_H

#include "record/recorder_state.h"

#define SURVEY_MAX_THREADS 16384

struct surveyed_thread {
	u32 pid;
	u32 tid;
	u32 process; /* its name */
	u32 task; /* ID_NONE for one that is only counted */
	u16 turn; /* the lower, the more it may tell */
	u8 context; /* as in profile/thread_snapshot.h */
	bool may_hang; /* its process has an uninterruptible thread, which may hold any of its locks */
};

struct thread_survey {
	VEC(struct surveyed_thread) threads; /* by turn */
	u32 nr_unseen;
};

/* Fills in a zeroed @survey. Names go to @dict. */
void thread_survey_take(struct thread_survey *survey, struct recorder *recorder, struct dict *dict);
/* Takes in the samples that wait, so that none is lost. Returns false if the source has failed. */
bool thread_survey_keep_up(struct recorder *recorder);
/*
 * Asks for @thread, and sets its context. Returns as source_ops.describe_thread does, but @task is
 * filled in with -EBUSY too.
 */
int thread_survey_ask(struct source *source, struct surveyed_thread *thread,
		      enum thread_detail detail, struct fieldprof_task *task,
		      struct fieldprof_sample **record);

#endif
