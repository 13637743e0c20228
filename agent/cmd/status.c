// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "base/text.h"
#include "cmd/cmd.h"
#include "collect/control_socket.h"
#include "collect/settings.h"
#include "folder/survey.h"
#include "view/incident_table.h"
#include "view/incident_text.h"

/* Of marks, and of unclean ends. */
#define MAX_LINES 20
#define MARK_KINDS (1U << INCIDENT_MARK | 1U << INCIDENT_RESET)

struct status {
	const char *dir;
	enum format format;
	bool only_marks;
	struct folder_survey survey;
	struct incidents incidents;
	bool running;
	bool answered;
	struct control_reply live; /* zeroed unless it has @answered */
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct status *status = context;

	if (option == 'f')
		return parse_format(argument, &status->format, err);
	if (option == 'm')
		status->only_marks = true;
	else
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

static size_t count_incidents(const struct status *status, u32 kinds)
{
	size_t count = 0;

	vec_for_each(incident, &status->incidents.all)
		count += kinds >> incident->kind & 1;
	return count;
}

static void print_incident(const struct dict *dict, const struct incident *incident)
{
	const char *kind = incident_kind_name(dict, incident);
	char *line = NULL, *printable;

	text_append(&line, "%-10s %s  ", incident_is_mark(incident) ? "mark" : kind,
		    incident_time(incident, (char[INCIDENT_TIME_BYTES]){}));
	if (incident_is_mark(incident))
		text_append(&line, "%-7s  ", kind);
	incident_append_text(&line, dict, incident);
	printable = text_printable(line);
	puts(printable);
	free(printable);
	free(line);
}

static void print_incidents(const struct status *status, size_t max_lines)
{
	size_t left[] = { count_incidents(status, ~MARK_KINDS),
			  count_incidents(status, MARK_KINDS) };

	if (status->survey.marks_held_back)
		printf("held back  %llu mark%s of triggers, to spare the flash\n",
		       status->survey.marks_held_back, text_plural(status->survey.marks_held_back));
	if (MAX(left[0], left[1]) > max_lines)
		puts("...        'fieldprof status --marks' lists the earlier ones too");
	vec_for_each(incident, &status->incidents.all)
		if (left[incident_is_mark(incident)]-- <= max_lines)
			print_incident(status->incidents.dict, incident);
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
	print_incidents(status, MAX_LINES);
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
	add_number(pass, "marks_held_back", true, survey->marks_held_back);
	add_number(pass, "unclean_ends", true, count_incidents(status, 1U << INCIDENT_UNCLEAN_END));
}

static void print_incident_table(const struct status *status)
{
	struct result_table results = {};

	incident_table_fill(&results, &status->incidents.all, status->incidents.dict);
	if (status->format == FORMAT_CSV)
		result_table_print_csv(&results, true, stdout);
	else
		result_table_print_json(&results, stdout);
	result_table_free(&results);
}

static void print_json_incidents(void *status, size_t row, FILE *out)
{
	printf(", \"incidents\": ");
	print_incident_table(status);
}

static void print_table(struct status *status)
{
	struct pass pass = { .results = { .print_detail = print_json_incidents,
					  .context = status } };
	size_t printed = 0;

	add_fields(&pass, status);
	pass.for_cells = true;
	add_fields(&pass, status);
	if (status->format == FORMAT_CSV)
		result_table_print_csv(&pass.results, true, stdout);
	else
		result_table_print_json_rows(&pass.results, &printed, stdout);
	result_table_free(&pass.results);
}

static void ask_collector(struct status *status)
{
	struct error err;

	status->running = folder_is_locked(status->dir);
	if (!status->running)
		return;
	status->answered = !control_ask(status->dir, CONTROL_STATUS, "", &status->live, &err);
	if (!status->answered)
		say("%s", err.cause);
}

static void print(struct status *status)
{
	bool as_text = status->format == FORMAT_TEXT;

	if (!status->only_marks)
		ask_collector(status);
	if (status->only_marks && as_text)
		print_incidents(status, SIZE_MAX);
	else if (status->only_marks)
		print_incident_table(status);
	else if (as_text)
		print_text(status);
	else
		print_table(status);
	if (status->format == FORMAT_JSON)
		putchar('\n');
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "dir", required_argument, NULL, 'd' },
		{ "format", required_argument, NULL, 'f' },
		{ "marks", no_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct status status = { .dir = COLLECT_DEFAULT_DIR };
	struct error err;
	struct dict dict;
	int ret;

	if (parse_options(&cmd_status, argc, argv, ":h", options, take_option, &status, &err))
		return fail_usage(&cmd_status, &err);
	if (optind < argc) {
		error_describe(&err, -EINVAL, "unexpected argument '%s': put --dir before a folder",
			       argv[optind]);
		return fail_usage(&cmd_status, &err);
	}
	dict_init(&dict);
	incidents_init(&status.incidents, &dict);
	ret = folder_survey_with(status.dir, &status.survey, &status.incidents, &err);
	if (!ret)
		print(&status);
	else if (!*err.next_step)
		error_advise(&err, "Start the collector first, or name its folder with --dir.");
	incidents_free(&status.incidents);
	dict_free(&dict);
	return ret ? fail(&err) : EXIT_SUCCESS;
}

const struct cmd cmd_status = {
	.name = "status",
	.task = TASK_COLLECT,
	.purpose = "show whether the collector is running, and what its folder holds",
	.run = run,
};
