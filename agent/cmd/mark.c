// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "cmd/cmd.h"
#include "collect/control_socket.h"
#include "collect/mark_socket.h"
#include "collect/settings.h"
#include "fieldprof_mark.h"

/* Either may be NULL. */
struct places {
	const char *dir;
	const char *socket;
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct places *places = context;

	*(option == 'd' ? &places->dir : &places->socket) = argument;
	if (places->dir && places->socket)
		return error_set(err, -EINVAL, "--dir conflicts with --socket");
	return 0;
}

/* A user who may not enter the folder, or need not know it, may still be in the mark-group. */
static int ask(const struct places *places, const char *text, struct control_reply *reply,
	       struct error *err)
{
	int ret;

	if (places->socket)
		return mark_socket_ask(places->socket, text, err);
	ret = control_ask(places->dir ?: COLLECT_DEFAULT_DIR, CONTROL_MARK, text, reply, err);
	if ((ret == -EACCES || (ret == -ESRCH && !places->dir)) &&
	    !access(FIELDPROF_MARK_SOCKET, F_OK))
		return mark_socket_ask(FIELDPROF_MARK_SOCKET, text, err);
	return ret;
}

static int mark(const struct places *places, const char *text)
{
	struct control_reply reply = {};
	struct error err;

	if (mark_check(text, &err))
		return fail_usage(&cmd_mark, &err);
	if (ask(places, text, &reply, &err))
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
		{ "socket", required_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct places places = {};
	struct error err;
	char *text;
	int status;

	if (parse_options(&cmd_mark, argc, argv, ":h", options, take_option, &places, &err))
		return fail_usage(&cmd_mark, &err);
	text = mem_strdup("");
	while (optind < argc)
		text_append(&text, " %s", argv[optind++]);
	status = mark(&places, text_trim(text));
	free(text);
	return status;
}

const struct cmd cmd_mark = {
	.name = "mark",
	.task = TASK_COLLECT,
	.purpose = "have the collector keep the last 30 s and the next 5 s in detail",
	.run = run,
};
