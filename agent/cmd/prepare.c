// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "cmd/cmd.h"
#include "cmd/progress.h"
#include "tables/prepare.h"
#include "tables/table_cache.h"

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	*(bool *)context = true;
	return 0;
}

static void show_binary(void *context, const char *path, u64 added_bytes, double done)
{
	const bool *verbose = context;
	char *printable;

	if (!*verbose) {
		progress_show("preparing", done);
		return;
	}
	printable = text_printable(path);
	printf("%9llu  %s\n", added_bytes, printable);
	free(printable);
}

static int prepare(const struct prepare_options *options)
{
	struct prepare_summary summary;
	struct warnings warnings = {};
	struct error err;
	int ret = prepare_firmware(options, &summary, &warnings, &err);

	progress_clear();
	say_warnings(&warnings);
	warnings_free(&warnings);
	if (ret)
		return fail(&err);
	printf("%u unwind table%s for %u file%s, %llu bytes in " TABLE_PREPARED_FOLDER
	       "; %u made, %u removed\n",
	       summary.nr_tables, text_plural(summary.nr_tables), summary.nr_binaries,
	       text_plural(summary.nr_binaries), summary.bytes, summary.nr_made,
	       summary.nr_removed);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "verbose", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool verbose = false;
	struct prepare_options options = { .prepared = show_binary, .context = &verbose };
	struct error err;

	if (parse_options(&cmd_prepare, argc, argv, ":hv", long_options, take_option, &verbose,
			  &err))
		return fail_usage(&cmd_prepare, &err);
	if (optind == argc || !*argv[optind]) {
		error_describe(&err, -EINVAL, "name the folder of the board's root file system");
		return fail_usage(&cmd_prepare, &err);
	}
	options.root = argv[optind++];
	options.paths = (name_vec){ .at = (const char **)argv + optind, .len = argc - optind };
	return prepare(&options);
}

const struct cmd cmd_prepare = {
	.name = "prepare",
	.task = TASK_SET_UP,
	.purpose = "make a firmware's unwind tables on the workstation",
	.run = run,
};
