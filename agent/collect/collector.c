// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "board/identity.h"
#include "board/statistics.h"
#include "collect/box_keeper.h"
#include "collect/boot_windows.h"
#include "collect/collect_plan.h"
#include "collect/collector.h"
#include "collect/control_socket.h"
#include "collect/file_hook.h"
#include "collect/mark_threads.h"
#include "collect/window_writer.h"
#include "collect/run_log.h"
#include "collect/slicer.h"
#include "collect/textfile.h"
#include "collect/triggers.h"
#include "profile/merge.h"
#include "record/recorder.h"

#define FIRST_RETRY_NS NS_PER_S
#define LAST_RETRY_NS (30 * NS_PER_S)
#define LISTEN_AGAIN_NS (10 * NS_PER_S)
#define LOG_AGAIN_NS (3600 * NS_PER_S)
/* One each for the window buffer, its copy while it is renewed, the folder and the recorder. */
#define MEMORY_SHARES 4
/* With off-cpu the recorder's stays, and the rest is also for the past traces and the newest. */
#define OFF_CPU_SHARES 5
/* An entry of the newest trace, with its copy and what it takes to encode that. */
#define TRACE_ENTRY_BYTES 96

struct collector {
	struct collector_config config;
	struct run *run;
	struct settings *settings;
	u64 started_ns; /* this and the other times here are CLOCK_MONOTONIC */

	struct folder *folder;
	struct run_log *run_log;
	char *tables_path;
	struct window_writer *writer;
	struct control *control;
	struct mark_socket mark_socket;
	u64 listen_ns;
	struct marker marker;
	struct triggers *triggers;
	struct hook hook;
	struct textfile textfile;
	struct box_keeper box;

	struct collect_plan *collect_plan;
	struct recorder *recorder; /* NULL until @retry_ns, because of @failure */
	struct error failure;
	u64 retry_ns;
	u64 pause_ns;
	bool awaits_module;

	struct warnings lasting; /* notes for all of this recorder's windows */
	struct warnings passing; /* notes for the next interval alone */
	struct warnings logged;
	u64 logged_since_ns;
};

static void log_line(struct collector *collector, const char *line)
{
	struct warnings *logged = &collector->logged;
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns - collector->logged_since_ns > LOG_AGAIN_NS) {
		warnings_free(logged);
		collector->logged_since_ns = now_ns;
	}
	warn(logged, "%s", line);
	while (logged->shown < logged->texts.len)
		collector->config.log(logged->texts.at[logged->shown++]);
}

static void log_notes(struct collector *collector, struct warnings *notes)
{
	while (notes->shown < notes->texts.len)
		log_line(collector, notes->texts.at[notes->shown++]);
}

/* For what happens only when somebody asks, and so is news each time. */
static PRINTF_LIKE(2, 3) void announce(struct collector *collector, const char *format, ...)
{
	va_list args;
	char *line;

	va_start(args, format);
	line = mem_vprintf(format, args);
	va_end(args);
	collector->config.log(line);
	free(line);
}

static int take_interval(void *context, const struct closed_window *interval, struct error *err)
{
	struct collector *collector = context;
	struct warnings passing = collector->passing;
	name_vec notes = {};

	collector->passing = (struct warnings){};
	log_notes(collector, &passing);
	vec_for_each(note, &collector->lasting.texts)
		vec_push(&notes, *note);
	vec_for_each(note, &passing.texts)
		vec_push(&notes, *note);
	window_writer_add(collector->writer, interval, &notes);
	vec_free(&notes);
	warnings_free(&passing);
	collector->pause_ns = 0;
	return 0;
}

static void take_fault(void *context, const struct error *fault, bool lasting)
{
	struct collector *collector = context;

	warn(lasting ? &collector->lasting : &collector->passing, "%s. %s", fault->cause,
	     fault->next_step);
}

static bool module_is_loaded(void)
{
	return !access("/sys/module/fieldprof", F_OK);
}

static size_t storing_share_bytes(const struct settings *settings)
{
	size_t share_bytes = settings_spare_bytes(settings) / MEMORY_SHARES;

	return settings->off_cpu ? share_bytes * (MEMORY_SHARES - 1) / OFF_CPU_SHARES : share_bytes;
}

static int open_recorder(struct collector *collector, struct error *err)
{
	const struct settings *settings = collector->settings;
	size_t share_bytes = settings_spare_bytes(settings) / MEMORY_SHARES;
	struct recorder_config config = {
		.run = collector->run,
		.window_ns = window_writer_interval_ns(settings->window_ns),
		.slice_ns = SLICE_NS,
		.omits_task_ids = !settings->off_cpu,
		.omits_kernel_offsets = true,
		.has_coarse_periods = true,
		.sends_promptly = true,
		.keeps_time = true,
		.feeds_box = true,
		.outlasts_starvation = true,
		.spares_bad_counters = true,
		.max_dict_bytes = share_bytes / 4,
		.waits_room = MERGE_WAITS_ROOM,
		.max_trace_entries = storing_share_bytes(settings) / TRACE_ENTRY_BYTES,
		.tables = { collector->tables_path, folder_tables_bytes(collector->folder),
			    share_bytes / 2, TABLES_WITHIN_BUDGET },
		.board = settings->board_id,
		.labels = &settings->labels,
		.counters = &settings->counters,
		.notes = &collector->passing,
		.take_window = take_interval,
		.take_fault = take_fault,
		.context = collector,
		.take_boot_window = settings->source == &perf_source ? NULL : boot_windows_store,
		.boot_context = collector->folder,
	};

	collector->collect_plan =
		collect_plan_new(settings, collector->config.target, config.notes, err);
	if (!collector->collect_plan)
		return err->code;
	config.machine = &collector->collect_plan->machine;
	config.plan = &collector->collect_plan->plan;
	collector->recorder = recorder_open(&config, err);
	if (!collector->recorder)
		return err->code;
	box_keeper_describe(&collector->box, collector->collect_plan, settings);
	if (!settings->textfile)
		collect_plan_shed(collector->collect_plan);
	window_writer_begin(collector->writer, settings->window_ns);
	return 0;
}

static void drop_recorder(struct collector *collector)
{
	recorder_close(collector->recorder);
	collect_plan_free(collector->collect_plan);
	collector->recorder = NULL;
	collector->collect_plan = NULL;
	warnings_free(&collector->lasting);
}

/* What is noted while a recorder starts, such as a fallback, holds for as long as it runs. */
static int start_sampling(struct collector *collector, struct error *err)
{
	struct warnings earlier = collector->passing;
	int ret;

	collector->passing = (struct warnings){};
	collector->awaits_module = !collector->settings->source && !module_is_loaded();
	ret = open_recorder(collector, err);
	vec_for_each(note, &collector->passing.texts)
		warn(&collector->lasting, "%s", *note);
	warnings_free(&collector->passing);
	collector->passing = earlier;
	if (ret)
		drop_recorder(collector);
	log_notes(collector, &collector->lasting);
	return ret;
}

static void stop_sampling(struct collector *collector)
{
	struct error err;

	if (collector->recorder && recorder_finish(collector->recorder, &err))
		warn(&collector->passing, "the last second of samples was lost: %s", err.cause);
	window_writer_close_window(collector->writer);
	drop_recorder(collector);
}

static void pause_sampling(struct collector *collector, const struct error *err)
{
	drop_recorder(collector);
	window_writer_close_window(collector->writer);
	warn(&collector->passing, "sampling was interrupted: %s", err->cause);
	collector->failure = *err;
	collector->pause_ns = MIN(2 * collector->pause_ns ?: FIRST_RETRY_NS, LAST_RETRY_NS);
	collector->retry_ns = clock_ns(CLOCK_MONOTONIC) + collector->pause_ns;
}

static void resume_sampling(struct collector *collector)
{
	struct error err;

	if (start_sampling(collector, &err))
		pause_sampling(collector, &err);
}

static void take_up_module(struct collector *collector)
{
	struct error err;
	int ret = kmod_check(&err);

	/* It shows in sysfs a moment before it answers. */
	collector->awaits_module = ret == -ENOENT;
	if (ret)
		return;
	stop_sampling(collector);
	warn(&collector->passing, "the module was loaded, and takes over from perf_event_open");
	resume_sampling(collector);
}

static void sample(struct collector *collector)
{
	struct error err;

	if (!collector->recorder) {
		if (clock_ns(CLOCK_MONOTONIC) >= collector->retry_ns)
			resume_sampling(collector);
	} else if (recorder_step(collector->recorder, &err)) {
		pause_sampling(collector, &err);
	} else if (collector->awaits_module && module_is_loaded()) {
		take_up_module(collector);
	}
}

static void take_finished_file(void *context, const char *path)
{
	struct collector *collector = context;

	if (collector->settings->on_file.len)
		hook_add(&collector->hook, path, &collector->passing);
}

static void take_closed_window(void *context, const struct dict *dict, const struct window *window)
{
	struct collector *collector = context;

	run_log_tend(collector->run_log, collector->settings);
	if (collector->settings->textfile)
		textfile_add(&collector->textfile, dict, window,
			     collector->collect_plan ? &collector->collect_plan->metrics : NULL);
}

static void judge_interval(void *context, const struct dict *dict, const struct window *interval)
{
	struct collector *collector = context;

	window_writer_count(collector->writer, "collector:marks_held_back",
			    triggers_judge(collector->triggers, &collector->collect_plan->triggers,
					   dict, interval, &collector->passing));
}

static void tend_textfile(struct collector *collector)
{
	struct textfile_health health = { folder_health(collector->folder), collector->recorder };
	struct error err;

	if (collector->settings->textfile &&
	    textfile_update(&collector->textfile, collector->settings->textfile, &health, &err))
		log_line(collector, err.cause);
}

static void keep_listening(struct collector *collector)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	struct error err;

	if (now_ns < collector->listen_ns)
		return;
	collector->listen_ns = now_ns + LISTEN_AGAIN_NS;
	if (control_listen(collector->control, &err))
		warn(&collector->passing,
		     "'fieldprof mark' cannot reach this collector, so only SIGUSR1 can set a "
		     "mark: %s",
		     err.cause);
	if (mark_socket_listen(&collector->mark_socket, collector->settings->mark_socket,
			       collector->settings->mark_group, run_epoll_fd(collector->run), &err))
		log_line(collector, err.cause);
}

static int open_folder(struct collector *collector, struct error *err)
{
	const struct settings *settings = collector->settings;
	size_t share_bytes = storing_share_bytes(settings);
	char *boot_id = board_boot_id();
	struct folder_options options = {
		.path = settings->dir,
		.boot_id = boot_id,
		.quota_bytes = settings->quota_bytes,
		.flush_ns = settings->flush_ns,
		.memory_bytes = share_bytes,
		.finished = take_finished_file,
		.context = collector,
	};

	collector->folder = folder_open(&options, err);
	free(boot_id);
	if (!collector->folder)
		return err->code;
	box_keeper_tend(&collector->box, collector->folder, settings, collector->config.log);
	collector->run_log = run_log_begin(collector->folder, settings);
	collector->tables_path = folder_tables_path(collector->folder);
	/* Its copy, while it is renewed, takes the rest of a second share. */
	collector->writer =
		window_writer_new(collector->folder, &collector->marker, share_bytes / 4 * 5);
	if (settings->off_cpu)
		window_writer_keep_waits(collector->writer, share_bytes);
	window_writer_watch(collector->writer, take_closed_window, collector);
	collector->triggers = triggers_new(settings->dir, "");
	window_writer_watch_intervals(collector->writer, judge_interval, collector);
	collector->control = control_new(settings->dir, run_epoll_fd(collector->run));
	return 0;
}

static void close_folder(struct collector *collector)
{
	control_free(collector->control);
	window_writer_free(collector->writer);
	triggers_free(collector->triggers);
	run_log_end(collector->run_log);
	folder_close(collector->folder);
	free(collector->tables_path);
	collector->tables_path = NULL;
	collector->control = NULL;
	collector->writer = NULL;
	collector->triggers = NULL;
	collector->run_log = NULL;
	collector->folder = NULL;
}

static struct settings *load_settings(struct collector *collector, struct error *err)
{
	const struct collector_config *config = &collector->config;
	struct warnings warnings = {};
	struct settings *settings = settings_load(config->path, config->flags, &warnings, err);
	struct collect_plan *collect_plan;

	vec_for_each(warning, &warnings.texts)
		config->log(*warning);
	collect_plan = settings ? collect_plan_new(settings, config->target, &warnings, err) : NULL;
	warnings_free(&warnings);
	if (!collect_plan) {
		settings_free(settings);
		return NULL;
	}
	collect_plan_free(collect_plan);
	return settings;
}

static bool same_folder(const struct settings *a, const struct settings *b)
{
	return !strcmp(a->dir, b->dir) && a->quota_bytes == b->quota_bytes &&
	       a->flush_ns == b->flush_ns && a->memory_bytes == b->memory_bytes &&
	       a->off_cpu == b->off_cpu;
}

/* Context: no recorder runs. */
static int switch_settings(struct collector *collector, struct settings *settings,
			   struct error *err)
{
	if (!same_folder(collector->settings, settings))
		close_folder(collector);
	collector->settings = settings;
	collector->listen_ns = 0;
	return collector->folder ? 0 : open_folder(collector, err);
}

/* Fails only if the old folder, too, can no longer be had. */
static int reload(struct collector *collector, struct error *err)
{
	struct settings *old = collector->settings, *new = load_settings(collector, err);
	int ret;

	if (!new) {
		announce(collector, "keeping the old settings: %s", err->cause);
		return 0;
	}
	stop_sampling(collector);
	if (!switch_settings(collector, new, err) && !start_sampling(collector, err)) {
		announce(collector, "reloaded the settings");
		settings_free(old);
		return 0;
	}
	announce(collector, "keeping the old settings: %s", err->cause);
	ret = switch_settings(collector, old, err);
	settings_free(new);
	if (!ret)
		resume_sampling(collector);
	return ret;
}

static int mark(void *context, const struct mark *mark, struct error *err)
{
	struct collector *collector = context;
	char *line;

	/* A note would end the window, so a flood of refusals would wear the flash. */
	if (window_writer_mark(collector->writer, mark, err)) {
		window_writer_count(collector->writer, "collector:marks_refused", 1);
		line = mem_printf("a mark was refused: %s", err->cause);
		log_line(collector, line);
		free(line);
		return err->code;
	}
	mark_threads(collector->recorder, collector->writer, collector->folder, mark);
	announce(collector, "marked '%s'", mark->text);
	return 0;
}

static int mark_by_hand(struct collector *collector, const char *text, struct error *err)
{
	return mark(collector, &(struct mark){ text, MARK_MANUAL, clock_ns(CLOCK_BOOTTIME) }, err);
}

static void mark_for_triggers(struct collector *collector)
{
	struct error err;

	for (const char *text; (text = triggers_next_mark(collector->triggers));)
		mark(collector, &(struct mark){ text, MARK_TRIGGER, clock_ns(CLOCK_BOOTTIME) },
		     &err);
}

static void answer(void *context, const struct control_request *request,
		   struct control_reply *reply)
{
	struct collector *collector = context;
	const struct folder_health *health = folder_health(collector->folder);

	if (request->verb == CONTROL_MARK)
		mark_by_hand(collector, request->text, &reply->refusal);
	reply->pid = getpid();
	reply->uptime_ns = clock_ns(CLOCK_MONOTONIC) - collector->started_ns;
	reply->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	reply->rss_kib = level_of_rss_kib("").sum;
	reply->quota_bytes = health->quota_bytes;
	reply->written_bytes = health->written_bytes;
	reply->syncs = health->syncs;
	reply->dropped_samples = health->dropped_samples;
	reply->trouble = collector->recorder ? health->trouble : collector->failure;
	if (collector->recorder)
		snprintf(reply->source, sizeof(reply->source), "%s",
			 collector->collect_plan->plan.source->name);
}

static void log_trouble(struct collector *collector)
{
	const struct error *trouble = &folder_health(collector->folder)->trouble;

	if (trouble->code)
		log_line(collector, trouble->cause);
	log_notes(collector, &collector->lasting);
	log_notes(collector, &collector->passing);
}

static u64 due_ns(const struct collector *collector)
{
	return collector->recorder ? recorder_due_ns(collector->recorder) : collector->retry_ns;
}

static void take_requests(struct collector *collector)
{
	struct error err;

	mark_socket_serve(&collector->mark_socket, mark, collector);
	if (run_signalled(collector->run, SIGUSR1))
		mark_by_hand(collector, "SIGUSR1", &err);
	control_serve(collector->control, answer, collector);
}

static bool wait_until(struct collector *collector, u64 until_ns)
{
	return collector->recorder ? recorder_wait(collector->recorder, until_ns) :
				     run_wait(collector->run, until_ns);
}

static int serve(struct collector *collector, struct error *err)
{
	struct run *run = collector->run;
	bool busy = true;

	while (wait_until(collector, busy ? 0 : due_ns(collector))) {
		/* A mark that has waited must be open by the time that its samples come. */
		take_requests(collector);
		sample(collector);
		mark_for_triggers(collector);
		if (run_signalled(run, SIGHUP) && reload(collector, err))
			return err->code;
		box_keeper_tend(&collector->box, collector->folder, collector->settings,
				collector->config.log);
		keep_listening(collector);
		busy = window_writer_tidy(collector->writer);
		hook_tend(&collector->hook, &collector->settings->on_file,
			  clock_ns(CLOCK_MONOTONIC), &collector->passing);
		tend_textfile(collector);
		log_trouble(collector);
	}
	take_requests(collector);
	stop_sampling(collector);
	tend_textfile(collector);
	log_trouble(collector);
	return 0;
}

/* The module or a sound CPU may come later in the boot, and another user of the PMU may leave. */
static int start_or_wait(struct collector *collector, struct error *err)
{
	int ret = start_sampling(collector, err);

	if (ret != -ENOENT && ret != -EBUSY && ret != -ENOMEM && ret != -EIO)
		return ret;
	pause_sampling(collector, err);
	return 0;
}

int collector_run(struct collector *collector, struct run *run, struct error *err)
{
	int ret;

	collector->run = run;
	run_heed(run, SIGHUP);
	run_heed(run, SIGUSR1);
	ret = open_folder(collector, err) ?: start_or_wait(collector, err);
	if (!ret) {
		keep_listening(collector);
		announce(collector, "collecting into %s", collector->settings->dir);
		ret = run_start(run, err) ?: serve(collector, err);
	}
	mark_socket_close(&collector->mark_socket);
	drop_recorder(collector);
	close_folder(collector);
	hook_finish(&collector->hook, &collector->settings->on_file, &collector->passing);
	log_notes(collector, &collector->passing);
	return ret;
}

struct collector *collector_new(const struct collector_config *config, struct error *err)
{
	struct collector *collector = mem_new(struct collector);

	collector->config = *config;
	collector->started_ns = collector->logged_since_ns = clock_ns(CLOCK_MONOTONIC);
	collector->settings = load_settings(collector, err);
	if (collector->settings)
		return collector;
	free(collector);
	return NULL;
}

const struct settings *collector_settings(const struct collector *collector)
{
	return collector->settings;
}

void collector_free(struct collector *collector)
{
	settings_free(collector->settings);
	textfile_free(&collector->textfile);
	box_keeper_free(&collector->box);
	warnings_free(&collector->passing);
	warnings_free(&collector->logged);
	free(collector);
}
