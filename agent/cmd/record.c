// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/measure_options.h"
#include "record/recorder.h"
#include "format/writer.h"

#define WINDOW_NS (10 * NS_PER_S)
#define MIN_WINDOW_NS (10 * NS_PER_MS)
#define MAX_WINDOW_NS (3600 * NS_PER_S)
#define USUAL_ROWS 4096

enum {
	OPTION_LABEL = OPTION_FIRST_FREE,
	OPTION_COUNTER,
	OPTION_WINDOW,
	OPTION_ARGS,
};

struct record {
	struct measure measure;
	const char *path;
	name_vec labels;
	name_vec counters;
	u64 window_ns; /* 0 unless it was given */

	struct output *output;
	struct writer *writer; /* NULL until the run has begun, or the boot has a window */
	struct run_entry entry; /* its ID is 0 until the first window */
	u64 written_bytes;
	u64 recorded;
	u64 unsampled; /* of those */
	u64 lost;
	u64 throttled;
	u64 waits;
	u64 lost_switches;
	u64 boot_start_ns; /* these two are of the windows that were taken over */
	u64 boot_end_ns;
};

static int add_pair(name_vec *pairs, const char *form, const char *text, struct error *err)
{
	size_t len = strcspn(text, "=");

	if (!len || !text[len])
		return error_set(err, -EINVAL, "write %s, not '%s'", form, text);
	/* --sort splits its keys at commas, and --where trims both sides. */
	if (memchr(text, ',', len) || isspace((u8)text[len - 1]) || isspace((u8)text[len + 1]))
		return error_set(err, -EINVAL,
				 "write %s with no comma before the = and no space beside it, "
				 "not '%s'",
				 form, text);
	vec_for_each(old, pairs)
		if (!strncmp(*old, text, len + 1))
			return error_set(err, -EINVAL, "'%.*s' is given twice", (int)len, text);
	vec_push(pairs, text);
	return 0;
}

static int parse_window(const char *text, u64 *window_ns, struct error *err)
{
	bool is_time = parse_duration(text, window_ns);

	if (is_time && *window_ns >= MIN_WINDOW_NS && *window_ns <= MAX_WINDOW_NS)
		return 0;
	error_describe(err, -EINVAL, "--window takes a time from 10ms to 1h, not '%s'", text);
	if (is_time && *window_ns > MAX_WINDOW_NS)
		return err->code;
	return error_advise(err, "%s",
			    is_time ? "-T keeps the time of each sample." : duration_advice(text));
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct record *record = context;

	switch (option) {
	case 'o':
		record->path = argument;
		return 0;
	case 'T':
		record->measure.plan.traces = true;
		return 0;
	case OPTION_WINDOW:
		return parse_window(argument, &record->window_ns, err);
	case OPTION_ARGS:
		record->measure.plan.args = true;
		return 0;
	case OPTION_LABEL:
		return add_pair(&record->labels, "--label KEY=VALUE", argument, err);
	case OPTION_COUNTER:
		return add_pair(&record->counters, "--counter NAME=FILE", argument, err);
	default:
		return measure_option(&record->measure, option, argument, err);
	}
}

static bool may_take_boot(const struct record *record)
{
	const struct target *target = &record->measure.target;

	return target->whole_cpus && !target->some_cpus &&
	       record->measure.plan.source != &perf_source;
}

/* Unless an event is asked for, the run goes on as the boot was sampled, to make one whole. */
static int follow_boot(struct record *record, struct error *err)
{
	struct plan *plan = &record->measure.plan;
	char *state;
	bool is_kept;

	if (!may_take_boot(record) || plan->events.len || plan->period)
		return 0;
	state = file_text("/sys/module/fieldprof/parameters/boot_state");
	is_kept = state && (!strcmp(state, "sampling") || !strcmp(state, "full"));
	free(state);
	if (!is_kept)
		return 0;
	plan->stacks = plan->off_cpu = plan->traces = true;
	return event_parse(&record->measure.machine, "cpu-clock", &plan->events,
			   &record->measure.notes, err);
}

static int parse(struct record *record, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		MEASURE_OPTIONS,
		SAMPLING_OPTIONS,
		{ "output", required_argument, NULL, 'o' },
		{ "timestamp", no_argument, NULL, 'T' },
		{ "window", required_argument, NULL, OPTION_WINDOW },
		{ "args", no_argument, NULL, OPTION_ARGS },
		{ "label", required_argument, NULL, OPTION_LABEL },
		{ "counter", required_argument, NULL, OPTION_COUNTER },
		{ "help", no_argument, NULL, 'h' },
		{},
	};

	if (parse_options(&cmd_record, argc, argv, "+:ho:T" SAMPLING_LETTERS MEASURE_LETTERS,
			  options, take_option, record, err))
		return err->code;
	return measure_resolve_sampling(&record->measure, argv + optind, err) ?:
		       follow_boot(record, err);
}

static u64 count_unsampled(const struct closed_window *closed)
{
	u32 name = strtab_find(&closed->dict->strings, UNSAMPLED_NAME);
	u64 samples = 0;

	for (u32 i = 0; name != ID_TABLE_ABSENT && i < closed->window->rows.len; i++) {
		const struct row *row = window_row(closed->window, i);

		samples += dict_task(closed->dict, row->key.task).comm == name ? row->samples : 0;
	}
	return samples;
}

/* Readers take a recording that has the first of these blocks alone for one that was cut off. */
static int tell_begin(struct record *record, const struct window *window, struct error *err)
{
	if (record->entry.id == window->id.stream)
		return 0;
	/* The boot's windows are a stream of their own. */
	record->entry.state = RUN_ENDED;
	if (record->entry.id && writer_add_run(record->writer, &record->entry, err))
		return err->code;
	record->entry = (struct run_entry){ .id = window->id.stream };
	/* The writer syncs about once a second. */
	record->entry.unsynced_ns = (record->window_ns ?: WINDOW_NS) + NS_PER_S;
	return writer_add_run(record->writer, &record->entry, err);
}

static int tell_end(struct record *record, struct error *err)
{
	int ret;

	record->entry.state = RUN_ENDED;
	ret = writer_add_run(record->writer, &record->entry, err) ?:
								    writer_sync(record->writer, err);
	record->written_bytes = writer_bytes(record->writer);
	return ret;
}

static int write_window(struct record *record, const struct closed_window *closed,
			struct error *err)
{
	const struct window *window = closed->window;

	say_warnings(&record->measure.notes);
	if (closed->has_new_ids)
		writer_use_dict(record->writer, closed->dict);
	if (tell_begin(record, window, err) ||
	    (closed->anchor && writer_add_anchor(record->writer, closed->anchor, err)) ||
	    writer_add_window(record->writer, window, err))
		return err->code;
	record->unsampled += count_unsampled(closed);
	return 0;
}

/* The window's first events are @events, and the others are those of waits. */
static void add_totals(struct record *record, const struct window *window, const event_vec *events)
{
	vec_for_each(total, &window->totals) {
		if (total->event >= events->len) {
			record->waits += total->recorded;
			record->lost_switches += total->lost;
			continue;
		}
		if (event_rides(events, &events->at[total->event]))
			continue;
		record->recorded += total->recorded;
		record->lost += total->lost;
		record->throttled += total->throttled;
	}
}

static int take_window(void *context, const struct closed_window *closed, struct error *err)
{
	struct record *record = context;

	add_totals(record, closed->window, &record->measure.plan.events);
	return write_window(record, closed, err);
}

static int commit_output(struct record *record, struct error *err)
{
	if (output_commit(record->output, err))
		return err->code;
	say_other_name(record->path, output_other_name(record->output));
	return 0;
}

/* These cannot be had again, so they are kept even if the run itself then fails to start. */
static int take_boot_window(void *context, const struct closed_window *closed, struct error *err)
{
	struct record *record = context;
	struct event clock = {};

	if (!record->writer) {
		record->writer = writer_new(record->output, closed->dict, err);
		if (!record->writer || commit_output(record, err))
			return err->code;
		record->boot_start_ns = closed->window->start_ns;
	}
	record->boot_end_ns = closed->window->end_ns;
	add_totals(record, closed->window, &(event_vec){ &clock, 1, 1 });
	return write_window(record, closed, err);
}

static void take_fault(void *context, const struct error *fault, bool lasting)
{
	struct warnings *notes = &((struct record *)context)->measure.notes;

	say_warnings(notes);
	warn(notes, "%s", fault->cause);
	if (notes->shown == notes->texts.len)
		return;
	say_warnings(notes);
	fprintf(stderr, "  %s\n", fault->next_step);
}

static int write_windows(struct record *record, struct run *run, struct recorder *recorder,
			 struct error *err)
{
	const struct target *target = &record->measure.target;
	int ret;

	if (record->writer) {
		writer_use_dict(record->writer, recorder_dict(recorder));
		say("took over the boot's samples and waits, from %.2f s to %.2f s",
		    (double)record->boot_start_ns / NS_PER_S,
		    (double)record->boot_end_ns / NS_PER_S);
	} else {
		record->writer = writer_new(record->output, recorder_dict(recorder), err);
	}
	if (!record->writer)
		return err->code;
	say_warnings(&record->measure.notes);
	/* Only a run that has really begun may push the previous recording aside. */
	ret = run_start(run, err) ?: record->boot_end_ns ? 0 : commit_output(record, err);
	if (!ret && !target->command && !target->duration_ns)
		say("recording; Ctrl-C ends it");
	ret = ret ?: recorder_run(recorder, err) ?: tell_end(record, err);
	return ret;
}

static int record_run(struct record *record, struct run *run, struct error *err)
{
	struct recorder_config config = {
		.machine = &record->measure.machine,
		.plan = &record->measure.plan,
		.run = run,
		.window_ns = record->window_ns ?: WINDOW_NS,
		.cuts_exactly = record->window_ns,
		.usual_rows = USUAL_ROWS,
		.stores_notes = true,
		.tables = recorder_bench_tables(),
		.labels = &record->labels,
		.counters = &record->counters,
		.notes = &record->measure.notes,
		.take_window = take_window,
		.take_fault = take_fault,
		.context = record,
		.take_boot_window = may_take_boot(record) ? take_boot_window : NULL,
		.boot_context = record,
	};
	struct recorder *recorder;
	int ret;

	/*
	 * Past this, the stacks in the file are forgotten, and spelt out again if they come back.
	 */
	config.max_dict_bytes = config.tables.memory_bytes / 4;
	recorder = recorder_open(&config, err);
	ret = recorder ? write_windows(record, run, recorder, err) : err->code;
	writer_free(record->writer);
	recorder_close(recorder);
	free((char *)config.tables.folder);
	return ret;
}

static void say_result(const struct record *record)
{
	const char *name = output_other_name(record->output) ?: record->path;

	say("wrote %llu sample%s to %s (%llu bytes, source %s); %llu lost, throttled %llu time%s",
	    record->recorded, text_plural(record->recorded),
	    strcmp(name, "-") ? name : "standard output", record->written_bytes,
	    record->measure.plan.source->name, record->lost, record->throttled,
	    text_plural(record->throttled));
	if (record->measure.plan.off_cpu || record->boot_end_ns)
		say("and %llu wait%s; %llu record%s of the scheduler lost", record->waits,
		    text_plural(record->waits), record->lost_switches,
		    text_plural(record->lost_switches));
	if (record->unsampled)
		say("that includes %llu sample%s shown as %s: work that was counted but could "
		    "not be sampled",
		    record->unsampled, text_plural(record->unsampled), UNSAMPLED_NAME);
}

static int record_to_output(struct record *record)
{
	struct error err;
	struct run *run = run_prepare(&record->measure.target, !strcmp(record->path, "-"), &err);
	int ret, status;

	if (!run)
		return fail(&err);
	record->output = output_open(record->path, &err);
	ret = record->output ? record_run(record, run, &err) : err.code;

	status = run_finish(run, &record->measure.notes);
	say_warnings(&record->measure.notes);
	if (ret)
		return measure_fail(&err, status);
	say_result(record);
	return status;
}

static int run(int argc, char **argv)
{
	struct record record = { .path = DEFAULT_RECORDING };
	struct error err;
	int status;

	status = parse(&record, argc, argv, &err) ? measure_refuse(&cmd_record, &err) :
						    record_to_output(&record);
	output_close(record.output);
	vec_free(&record.labels);
	vec_free(&record.counters);
	measure_free(&record.measure);
	return status;
}

const struct cmd cmd_record = {
	.name = "record",
	.task = TASK_MEASURE,
	.purpose = "sample a command, some processes or the whole system",
	.run = run,
};
