// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "cmd/cmd.h"
#include "collect/control_socket.h"
#include "collect/settings.h"
#include "folder/survey.h"

struct status {
	const char *dir;
	enum format format;
	struct folder_survey survey;
	bool running;
	bool answered;
	struct control_reply live; /* zeroed unless it has @answered */
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct status *status = context;

	if (option == 'f')
		return parse_format(argument, &status->format, err);
	status->dir = argument;
	return 0;
}

static double cpu_percent(const struct control_reply *live)
{
	return 100 * (double)live->cpu_ns / (double)MAX(live->uptime_ns, 1);
}

#define size_text(size) format_size(size, (char[32]){})

static const char *format_size(u64 size, char buffer[32])
{
	if (size < 1 << 20)
		snprintf(buffer, 32, "%.1f KiB", (double)size / 0x1p10);
	else
		snprintf(buffer, 32, "%.1f MiB", (double)size / 0x1p20);
	return buffer;
}

static void print_time(u64 ns)
{
	u64 s = ns / NS_PER_S;

	if (s >= 86400)
		printf("%llu d %llu h", s / 86400, s % 86400 / 3600);
	else if (s >= 3600)
		printf("%llu h %llu min", s / 3600, s % 3600 / 60);
	else
		printf("%llu s", s);
}

static const char *format_time(const struct folder_time *time, char buffer[DATE_TEXT_BYTES])
{
	return time->date_ns ? format_date(time->date_ns, buffer) :
			       format_uptime(time->boottime_ns, 0, buffer);
}

static void print_edge(const char *before, const struct folder_time *time)
{
	printf("%s%s", before, format_time(time, (char[DATE_TEXT_BYTES]){}));
	if (!time->date_ns && time->boot_number)
		printf(" of boot %llu", time->boot_number);
}

static void print_collector(const struct status *status)
{
	const struct control_reply *live = &status->live;
	char *trouble;

	if (!status->answered) {
		printf("collector  %s\n", status->running ? "running" : "not running");
		return;
	}
	printf("collector  running for ");
	print_time(live->uptime_ns);
	printf(", PID %u, source %s\n", live->pid, *live->source ? live->source : "none");
	printf("cost       %.2f%% of one CPU, %s of memory\n", cpu_percent(live),
	       size_text(live->rss_kib << 10));
	if (!live->trouble.code)
		return;
	trouble = text_printable(live->trouble.cause);
	printf("trouble    %s\n", trouble);
	free(trouble);
}

static void print_text(const struct status *status)
{
	const struct folder_survey *survey = &status->survey;
	const struct control_reply *live = &status->live;

	print_collector(status);
	printf("holds      ");
	print_time(survey->held_ns);
	printf(" in %llu window%s, %u boot%s, %u mark%s\n", survey->nr_windows,
	       text_plural(survey->nr_windows), survey->nr_boots, text_plural(survey->nr_boots),
	       survey->nr_marks, text_plural(survey->nr_marks));
	if (survey->nr_boots) {
		print_edge("dates      ", &survey->first);
		print_edge(" to ", &survey->last);
		puts(survey->first.date_ns && survey->last.date_ns ? "" : " (clock not set)");
	}
	printf("space      %s", size_text(survey->used_bytes));
	if (status->answered)
		printf(" of %s", size_text(live->quota_bytes));
	printf(", in %u file%s\n", survey->nr_files, text_plural(survey->nr_files));
	printf("samples    %llu stored, %llu lost", survey->recorded_samples, survey->lost_samples);
	if (live->dropped_samples)
		printf(", %llu more that could not be written", live->dropped_samples);
	printf("\n");
	if (survey->bytes_per_day)
		printf("writes     %s a day, not counting the merging of old files\n",
		       size_text(survey->bytes_per_day));
	if (status->answered)
		printf("this run   wrote %s, with %llu sync%s\n", size_text(live->written_bytes),
		       live->syncs, text_plural(live->syncs));
}

/* A table takes its columns before its cells, so these two are called in two passes. */
struct pass {
	struct result_table results;
	bool for_cells;
};

static void add_text(struct pass *pass, const char *name, bool numeric, bool known,
		     const char *text)
{
	if (!pass->for_cells)
		result_table_add_column(&pass->results, NULL, name, numeric);
	else if (known)
		result_table_add(&pass->results, "%s", text);
	else
		result_table_add_blank(&pass->results);
}

static void add_number(struct pass *pass, const char *name, bool known, u64 number)
{
	add_text(pass, name, true, known, u128_text(u128_from(number)));
}

static void add_fields(struct pass *pass, const struct status *status)
{
	const struct folder_survey *survey = &status->survey;
	const struct control_reply *live = &status->live;
	bool answered = status->answered;
	char text[DATE_TEXT_BYTES];

	add_text(pass, "state", false, true, status->running ? "running" : "stopped");
	add_number(pass, "pid", answered, live->pid);
	add_text(pass, "source", false, *live->source, live->source);
	add_number(pass, "uptime_s", answered, live->uptime_ns / NS_PER_S);
	snprintf(text, sizeof(text), "%.4f", cpu_percent(live));
	add_text(pass, "cpu_percent", true, answered, text);
	add_number(pass, "rss_bytes", answered, live->rss_kib << 10);
	add_text(pass, "first", false, survey->nr_boots, format_time(&survey->first, text));
	add_text(pass, "last", false, survey->nr_boots, format_time(&survey->last, text));
	add_number(pass, "held_s", true, survey->held_ns / NS_PER_S);
	add_number(pass, "windows", true, survey->nr_windows);
	add_number(pass, "boots", true, survey->nr_boots);
	add_number(pass, "marks", true, survey->nr_marks);
	add_number(pass, "files", true, survey->nr_files);
	add_number(pass, "used_bytes", true, survey->used_bytes);
	add_number(pass, "quota_bytes", answered, live->quota_bytes);
	add_number(pass, "samples", true, survey->recorded_samples);
	add_number(pass, "lost_samples", true, survey->lost_samples);
	add_number(pass, "dropped_samples", answered, live->dropped_samples);
	add_number(pass, "bytes_per_day", survey->bytes_per_day, survey->bytes_per_day);
	add_number(pass, "written_bytes", answered, live->written_bytes);
	add_number(pass, "syncs", answered, live->syncs);
	add_text(pass, "trouble", false, live->trouble.code, live->trouble.cause);
}

static void print_table(const struct status *status)
{
	struct pass pass = {};
	size_t printed = 0;

	add_fields(&pass, status);
	pass.for_cells = true;
	add_fields(&pass, status);
	if (status->format == FORMAT_CSV) {
		result_table_print_csv(&pass.results, true, stdout);
	} else {
		result_table_print_json_rows(&pass.results, &printed, stdout);
		putchar('\n');
	}
	result_table_free(&pass.results);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "dir", required_argument, NULL, 'd' },
		{ "format", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct status status = { .dir = COLLECT_DEFAULT_DIR };
	struct error err;

	if (parse_options(&cmd_status, argc, argv, ":h", options, take_option, &status, &err))
		return fail_usage(&cmd_status, &err);
	if (optind < argc) {
		error_describe(&err, -EINVAL, "unexpected argument '%s': put --dir before a folder",
			       argv[optind]);
		return fail_usage(&cmd_status, &err);
	}
	if (folder_survey(status.dir, &status.survey, &err)) {
		if (!*err.next_step)
			error_advise(&err,
				     "Start the collector first, or name its folder with --dir.");
		return fail(&err);
	}
	status.running = folder_is_locked(status.dir);
	if (status.running) {
		status.answered = !control_ask(status.dir, CONTROL_STATUS, "", &status.live, &err);
		if (!status.answered)
			say("%s", err.cause);
	}
	if (status.format == FORMAT_TEXT)
		print_text(&status);
	else
		print_table(&status);
	return EXIT_SUCCESS;
}

/* clang-format off */
const struct cmd cmd_status = {
	.name = "status",
	.task = TASK_COLLECT,
	.purpose = "show whether the collector is running, and what its folder holds",
	.help = "usage: fieldprof status [--dir DIR] [--format FORMAT]\n"
		"\n"
		"Shows whether the collector is running and what it costs, and what its folder\n"
		"holds: the dates, the space used, and the samples stored and lost.\n"
		"\n"
		"      --dir DIR           the collector's folder, or a copy of it\n"
		"                          (default " COLLECT_DEFAULT_DIR ")\n"
		"      --format FORMAT     text (the default), csv or json\n"
		"\n"
		"Examples:\n"
		"  fieldprof status\n"
		"  fieldprof status --dir pump-7 --format json\n",
	.run = run,
};
/* clang-format on */
