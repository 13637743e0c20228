// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "cmd/cmd.h"
#include "collect/control_socket.h"
#include "collect/settings.h"

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	*(const char **)context = argument;
	return 0;
}

static int mark(const char *dir, const char *text)
{
	struct control_reply reply;
	struct error err;

	if (mark_check(text, &err))
		return fail_usage(&cmd_mark, &err);
	if (control_ask(dir, CONTROL_MARK, text, &reply, &err))
		return fail(&err);
	if (reply.trouble.code)
		say("the mark is set, but some of its samples may be missing: %s",
		    reply.trouble.cause);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "dir", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const char *dir = COLLECT_DEFAULT_DIR;
	struct error err;
	char *text;
	int status;

	if (parse_options(&cmd_mark, argc, argv, ":h", options, take_option, &dir, &err))
		return fail_usage(&cmd_mark, &err);
	text = mem_strdup("");
	while (optind < argc)
		text_append(&text, " %s", argv[optind++]);
	status = mark(dir, text_trim(text));
	free(text);
	return status;
}

/* clang-format off */
const struct cmd cmd_mark = {
	.name = "mark",
	.task = TASK_COLLECT,
	.purpose = "have the collector keep the last 30 s and the next 5 s in detail",
	.help = "usage: fieldprof mark [--dir DIR] TEXT\n"
		"\n"
		"Tells the running collector to keep the last 30 s and the next 5 s in detail,\n"
		"under the name TEXT. They are saved as slices of 100 ms, which are never merged.\n"
		"Marks must be 35 s apart, and after ten in a row only one an hour is allowed.\n"
		"\n"
		"      --dir DIR           the collector's folder (default " COLLECT_DEFAULT_DIR ")\n"
		"\n"
		"Examples:\n"
		"  fieldprof mark 'audio stall'\n"
		"  fieldprof report --where 'mark=audio stall' " COLLECT_DEFAULT_DIR "\n",
	.run = run,
};
/* clang-format on */
