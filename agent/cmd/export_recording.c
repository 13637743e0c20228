// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "cmd/export_recording.h"

enum {
	OPTION_FORMAT = 256,
	OPTION_MAX_SIZE,
	OPTION_WHERE,
	OPTION_SINCE,
	OPTION_UNTIL,
};

int parse_max_size(const char *text, u64 *max_bytes, struct error *err)
{
	if (parse_size(text, max_bytes) && *max_bytes)
		return 0;
	return error_set(err, -EINVAL, "--max-size takes a size such as 20K, not '%s'", text);
}

int export_recording(struct excerpt_request *request, const char *path, struct error *err)
{
	int ret;

	request->output = output_open(path ?: "-", err);
	if (!request->output)
		return err->code;
	ret = excerpt_write(request, err) ?: output_commit(request->output, err);
	say_other_name(path, output_other_name(request->output));
	output_close(request->output);
	return ret;
}

struct field_export {
	struct excerpt_request request;
	struct selection selection;
	name_vec paths;
	const char *format;
	const char *output;
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct field_export *export = context;

	switch (option) {
	case 'o':
		export->output = argument;
		return 0;
	case OPTION_FORMAT:
		export->format = argument;
		return 0;
	case OPTION_MAX_SIZE:
		return parse_max_size(argument, &export->request.max_bytes, err);
	case OPTION_WHERE:
		return selection_add(&export->selection, argument, err);
	case OPTION_SINCE:
		return time_spec_parse(&export->selection.since, argument, err);
	default:
		return time_spec_parse(&export->selection.until, argument, err);
	}
}

static int parse(struct field_export *export, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
		{ "output", required_argument, NULL, 'o' },
		{ "where", required_argument, NULL, OPTION_WHERE },
		{ "since", required_argument, NULL, OPTION_SINCE },
		{ "until", required_argument, NULL, OPTION_UNTIL },
		{ "help", no_argument, NULL, 'h' },
		{},
	};

	if (parse_options(&cmd_field_export, argc, argv, ":ho:", options, take_option, export, err))
		return err->code;
	if (strcasecmp(export->format, RECORDING_FORMAT) != 0)
		return error_set(err, -EINVAL, "this build needs --format " RECORDING_FORMAT);
	while (optind < argc)
		vec_push(&export->paths, argv[optind++]);
	if (!export->paths.len)
		vec_push(&export->paths, DEFAULT_RECORDING);
	return selection_check(&export->selection, err);
}

static int run(int argc, char **argv)
{
	struct warnings warnings = {};
	struct dict dict;
	struct field_export export = {
		.request = { &export.paths, &export.selection, .dict = &dict,
			     .warnings = &warnings },
		.format = "",
	};
	struct error err;
	int status;

	dict_init(&dict);
	if (parse(&export, argc, argv, &err)) {
		status = fail_usage(&cmd_field_export, &err);
	} else {
		int ret = export_recording(&export.request, export.output, &err);

		say_warnings(&warnings);
		status = ret ? fail(&err) : EXIT_SUCCESS;
	}
	warnings_free(&warnings);
	selection_free(&export.selection);
	vec_free(&export.paths);
	dict_free(&dict);
	return status;
}

const struct cmd cmd_field_export = {
	.name = "export",
	.task = TASK_EXCHANGE,
	.purpose = "write a selection as one recording, thinned to fit",
	.run = run,
};
