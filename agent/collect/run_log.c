// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "base/units.h"
#include "board/identity.h"
#include "board/reset_cause.h"
#include "collect/run_log.h"
#include "folder/run_file.h"

struct run_log {
	struct folder *folder;
	struct dict dict;
	struct run_entry run;
	u64 cut_off_id; /* of the earlier run that this one has stored, or 0 */
};

/* Frees @text. */
static u32 take_string(struct dict *dict, char *text)
{
	u32 id = dict_add_string(dict, text);

	free(text);
	return id;
}

/* The folder flushes at the nearest end of a window. The second is for closing and writing that. */
static u64 most_unsynced_ns(const struct settings *settings)
{
	u64 window_ns = settings->window_ns;

	return MAX(window_ns, settings->flush_ns + window_ns / 2) + NS_PER_S;
}

static void look_back(struct run_log *log)
{
	const struct run_entry *own = &log->run;
	struct run_entry run;

	if (!folder_find_open_run(log->folder, &log->dict, &run) || run.id == own->id ||
	    run.id == log->cut_off_id)
		return;
	log->cut_off_id = run.id;
	if (run.boot != own->boot)
		run.cause = dict_add_string(&log->dict, board_reset_cause("") ?: "");
	folder_add_cut_off(log->folder, &log->dict, &run, own);
}

static void write_note(struct run_log *log)
{
	/* Until the earlier run is stored, its note is all that tells of it. */
	if (!log->run.home && log->cut_off_id && folder_health(log->folder)->trouble.code)
		return;
	log->run.boot_number = folder_boot_number(log->folder);
	folder_write_run(log->folder, &log->dict, &log->run);
}

void run_log_tend(struct run_log *log, const struct settings *settings)
{
	struct run_entry *run = &log->run;

	if (!run->home || run->home != folder_run_home(log->folder))
		look_back(log);
	else if (run->unsynced_ns >= most_unsynced_ns(settings))
		return;
	run->unsynced_ns = most_unsynced_ns(settings);
	write_note(log);
}

struct run_log *run_log_begin(struct folder *folder, const struct settings *settings)
{
	struct run_log *log = mem_new(struct run_log);
	struct run_entry *run = &log->run;

	log->folder = folder;
	dict_init(&log->dict);
	run->id = hash_unique();
	run->start_ns = clock_ns(CLOCK_BOOTTIME);
	run->boot_date_ns = MAX(clock_ns(CLOCK_REALTIME), run->start_ns) - run->start_ns;
	run->boot = take_string(&log->dict, board_boot_id());
	run->board = settings->board_id ? dict_add_string(&log->dict, settings->board_id) :
					  take_string(&log->dict, board_id());
	run_log_tend(log, settings);
	return log;
}

void run_log_end(struct run_log *log)
{
	if (!log)
		return;
	folder_flush(log->folder);
	if (!log->run.home)
		look_back(log);
	log->run.state = RUN_ENDED;
	write_note(log);
	dict_free(&log->dict);
	free(log);
}
