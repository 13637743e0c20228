// SPDX-License-Identifier: GPL-2.0
#include "cmd/readers.h"
#include "report/annotation_print.h"
#include "report/header.h"

struct annotate {
	struct readers readers;
	const char *symbol;
};

static int parse(struct annotate *annotate, int argc, char **argv, struct error *err)
{
	static const struct option options[] = { READERS_OPTIONS, {} };

	if (parse_options(&cmd_annotate, argc, argv, READERS_LETTERS, options, readers_take_option,
			  &annotate->readers, err))
		return err->code;
	if (optind == argc || !*argv[optind])
		return error_set(err, -EINVAL, "annotate needs the name of a function");
	annotate->symbol = argv[optind++];
	return readers_take_operands(&annotate->readers, argc, argv, err);
}

static int view(void *context, const struct intake *intake, struct error *err)
{
	struct annotate *annotate = context;
	annotation_vec annotations = {};
	struct sources sources;
	int ret = annotations_find(&annotations, intake, annotate->symbol, err);

	sources_init(&sources, &annotate->readers.sysroots, intake->config.warnings);
	if (!ret)
		header_print_text(&intake->summary, stdout);
	vec_for_each(annotation, &annotations) {
		if (annotation != annotations.at)
			putchar('\n');
		annotation_print(annotation, intake, &sources, stdout);
	}
	sources_free(&sources);
	annotations_free(&annotations);
	return ret;
}

static int run(int argc, char **argv)
{
	struct intake_config config = { .keys = &(key_vec){} };
	struct annotate annotate = {};
	struct error err;
	int status = parse(&annotate, argc, argv, &err) ?
			     fail_usage(&cmd_annotate, &err) :
			     readers_run(&annotate.readers, config, view, &annotate);

	readers_free(&annotate.readers);
	return status;
}

const struct cmd cmd_annotate = {
	.name = "annotate",
	.purpose = "show a function's source and instructions, with their shares",
	.help = "usage: fieldprof annotate [OPTION...] SYMBOL [RECORDING...]\n"
		"\n" READERS_HELP_OPERANDS
		"Shares are of the function. Source files are also looked for below each --sysroot.\n"
		"\n" READERS_HELP "\n"
		"  fieldprof annotate --sysroot output/staging crc32 board.data\n"
		"  fieldprof annotate -k vmlinux tcp_sendmsg\n",
	.run = run,
};
