/* SPDX-License-Identifier: GPL-2.0 */
/* format/reader.h: reads recordings back, each window once, skipping what is damaged. */
#ifndef FORMAT_READER_H
#define FORMAT_READER_H

#include "base/error.h"
#include "profile/window.h"

struct reader;

/* What only_marked gives of a window that several marks share. */
enum mark_overlap {
	MARKS_BY_TEXT, /* one copy for each text that marks have */
	MARKS_JOINED, /* one copy, of any of them */
	MARKS_APART, /* a copy for each mark */
};

/* Whether only_marked gives the windows that window_is_snapshot() accepts. Nothing else does. */
enum snapshot_choice {
	SNAPSHOTS_SKIPPED,
	SNAPSHOTS_TOO,
	SNAPSHOTS_ONLY,
};

struct reader_options {
	/* Otherwise marked spans are used only where no other block holds their windows. */
	bool only_marked;
	const char *mark; /* if not NULL, the text that a marked span must have */
	/* May be NULL. With MARKS_JOINED, says which marks are read. */
	bool (*wants_mark)(void *context, const char *text);
	void *context;
	enum mark_overlap overlap;
	enum snapshot_choice snapshots;
	bool only_totals; /* saves memory: every task and stack reads as ID_DAMAGED; no waits or trace */
	bool skips_trace; /* saves both: no window has one */
	bool may_be_empty; /* nothing fails with -ENODATA */
	/*
	 * Bounds memory: a bit for each of DICT_TASK, DICT_STACK and (with that) DICT_FRAME whose IDs
	 * need last only until the next window is read.
	 */
	u32 passing_tables;
	bool only_ends; /* saves time: see struct dict_decoder */
	/* May be NULL. Is told now and then what is being done, and how much of it, from 0 to 1. */
	void (*show_progress)(const char *job, double done);
};

/*
 * Surveys @paths: files, folders or "-". What it has to skip goes to @warnings, now and later.
 * Fails with -ENODATA if no window fits @options.
 */
struct reader *reader_open(const name_vec *paths, const struct reader_options *options,
			   struct dict *dict, struct warnings *warnings, struct error *err);
/* Changes that option, and fails in the same way. The reader stays open either way. */
int reader_set_only_marked(struct reader *reader, bool only_marked, struct error *err);
/* The same, for all three. */
int reader_set_marks(struct reader *reader, bool only_marked, enum mark_overlap overlap,
		     enum snapshot_choice snapshots, struct error *err);
void reader_close(struct reader *reader);

/* Fills @window with the next one. Returns 1, 0 at the end, or a negative errno. */
int reader_next(struct reader *reader, struct window *window, struct error *err);
void reader_rewind(struct reader *reader);
/* The file of the window that reader_next() has just given. */
const char *reader_path(const struct reader *reader);

/* Of struct listed_run. */
const struct id_table *reader_runs(const struct reader *reader);

/* The latest anchor of the window's boot, or NULL. */
const struct anchor *reader_anchor(const struct reader *reader, const struct window *window);
/* Dates a window by that. If there is none, gives 0 and returns false. */
bool reader_date(const struct reader *reader, const struct window *window, s64 *start_ns,
		 s64 *end_ns);

#endif
