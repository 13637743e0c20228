// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "event/event.h"
#include "exchange/folded_reader.h"
#include "format/writer.h"

enum {
	OPTION_PMU = 256,
	OPTION_SIDE,
};

struct import {
	const char *event;
	const char *pmu;
	const char *input;
	const char *output;
	struct folded_options folded;
	struct warnings warnings;
	struct dict dict;
	struct window window;
};

/* The commas in perf's "cpu/event=0x3c,umask=0/" make no list. */
static bool is_one_event(const char *text)
{
	bool in_slashes = false;

	if (strchr(": ", *text))
		return false;
	for (; *text && (*text != ',' || in_slashes); text++)
		in_slashes ^= *text == '/';
	return !*text;
}

static int parse_side(const char *text, enum folded_side *side, struct error *err)
{
	static const char *const names[] = {
		[FOLDED_NONE] = "none",
		[FOLDED_OLD] = "old",
		[FOLDED_NEW] = "new",
	};

	array_for_each(name, names) {
		if (*name && !strcmp(text, *name)) {
			*side = name - names;
			return 0;
		}
	}
	return error_set(err, -EINVAL, "--side takes old, new or none, not '%s'", text);
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct import *import = context;

	switch (option) {
	case 'e':
		if (import->event || !is_one_event(argument))
			return error_set(err, -EINVAL,
					 "a folded file holds one event: give -e one name");
		import->event = argument;
		return 0;
	case 'c':
		return parse_positive("-c", argument, U64_MAX, &import->folded.period, err);
	case 'o':
		import->output = argument;
		return 0;
	case OPTION_SIDE:
		return parse_side(argument, &import->folded.side, err);
	default:
		import->pmu = argument;
		return 0;
	}
}

static bool reads_stdin(const struct import *import)
{
	return !strcmp(import->input, "-");
}

static bool would_replace_input(const struct import *import)
{
	struct stat in, out;

	if (reads_stdin(import) ? fstat(STDIN_FILENO, &in) : stat(import->input, &in))
		return false;
	return S_ISREG(in.st_mode) && !stat(import->output, &out) && in.st_dev == out.st_dev &&
	       in.st_ino == out.st_ino;
}

static int parse(struct import *import, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "count", required_argument, NULL, 'c' },
		{ "pmu", required_argument, NULL, OPTION_PMU },
		{ "side", required_argument, NULL, OPTION_SIDE },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};

	if (parse_options(&cmd_import, argc, argv, ":he:c:o:", options, take_option, import, err))
		return err->code;
	if (!import->event || !import->output || optind != argc - 1)
		return error_set(err, -EINVAL,
				 "import needs -e EVENT, -o FILE and one folded file");
	import->input = argv[optind];
	if (!would_replace_input(import))
		return 0;
	error_describe(err, -EINVAL, "-o %s would overwrite the folded file itself",
		       import->output);
	return error_advise(err, "Give the recording another name.");
}

static void describe(struct import *import)
{
	struct dict *dict = &import->dict;
	struct window_event described = { .pmu = dict_add_string(dict, import->pmu) };
	struct catalog catalog;
	event_vec events = {};

	catalog_init(&catalog);
	event_describe(&catalog, import->event, import->pmu, "", &events);
	described.name = dict_add_string(dict, events.at->name);
	described.meaning = dict_add_string(dict, events.at->meaning);
	import->folded.period = events.at->period ?: import->folded.period;
	event_vec_free(&events);
	catalog_free(&catalog);

	window_start_stream(&import->window);
	vec_push(&import->window.events, described);
	import->window.origin = dict_add_property(dict, ID_NONE, "source", "import");
}

static int read_input(struct import *import, struct error *err)
{
	bool is_stdin = reads_stdin(import);
	const char *name = is_stdin ? "standard input" : import->input;
	FILE *file = is_stdin ? stdin : fopen(import->input, "re");
	int ret = file ? folded_read(file, &import->folded, &import->dict, &import->window, err) :
			 error_errno(err, "cannot open");

	if (file && !is_stdin)
		fclose(file);
	say_warnings(&import->warnings);
	if (!ret && !import->window.rows.len)
		say("%s holds no samples", name);
	if (ret && !*err->next_step)
		error_advise(err, "Name a file of folded stacks, or - for standard input.");
	return ret ? error_prefix(err, "%s", name) : 0;
}

static int write_recording(struct import *import, struct output *output, struct error *err)
{
	struct writer *writer = writer_new(output, &import->dict, err);
	int ret = err->code;

	if (writer)
		ret = writer_add_window(writer, &import->window, err) ?: output_commit(output, err);
	say_other_name(import->output, output_other_name(output));
	writer_free(writer);
	return ret;
}

/* The output is opened first, so that a run which overlaps a slow input is seen as one. */
static int convert(struct import *import, struct error *err)
{
	struct output *output = output_open(import->output, err);
	int ret;

	if (!output)
		return err->code;
	ret = read_input(import, err) ?: write_recording(import, output, err);
	output_close(output);
	return ret;
}

static int run(int argc, char **argv)
{
	struct import import = { .pmu = "",
				 .folded = { .period = 1, .warnings = &import.warnings } };
	struct error err = {};
	int ret;

	if (parse(&import, argc, argv, &err))
		return fail_usage(&cmd_import, &err);
	signal(SIGXFSZ, SIG_IGN);
	dict_init(&import.dict);
	window_init(&import.window);
	describe(&import);
	ret = convert(&import, &err);
	warnings_free(&import.warnings);
	window_free(&import.window);
	dict_free(&import.dict);
	return ret ? fail(&err) : EXIT_SUCCESS;
}

const struct cmd cmd_import = {
	.name = "import",
	.task = TASK_EXCHANGE,
	.purpose = "make a recording from another profiler's folded stacks",
	.run = run,
};
