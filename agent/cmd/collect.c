// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "cmd/measure_options.h"
#include "collect/collector.h"

enum {
	OPTION_CONFIG = OPTION_FIRST_FREE,
	OPTION_CHECK,
	OPTION_DIR,
	OPTION_WINDOW,
	OPTION_FLUSH,
	OPTION_QUOTA,
	OPTION_MEMORY,
	OPTION_BOARD_ID,
	OPTION_ON_FILE,
	OPTION_TEXTFILE,
	OPTION_MARK_GROUP,
	OPTION_MARK_SOCKET,
	OPTION_LABEL,
	OPTION_COUNTER,
	OPTION_TRIGGER,
	OPTION_NO_STACKS,
	OPTION_ARGS
};

struct collect {
	struct measure measure; /* for its target alone */
	const char *path;
	config_vec flags;
	bool only_check;
};

/* A setting's long option has the name of its key. */
static const struct option options[] = {
	MEASURE_OPTIONS,
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "check", no_argument, NULL, OPTION_CHECK },
	{ "dir", required_argument, NULL, OPTION_DIR },
	{ "window", required_argument, NULL, OPTION_WINDOW },
	{ "flush", required_argument, NULL, OPTION_FLUSH },
	{ "quota", required_argument, NULL, OPTION_QUOTA },
	{ "memory", required_argument, NULL, OPTION_MEMORY },
	{ "board-id", required_argument, NULL, OPTION_BOARD_ID },
	{ "on-file", required_argument, NULL, OPTION_ON_FILE },
	{ "textfile", required_argument, NULL, OPTION_TEXTFILE },
	{ "mark-group", required_argument, NULL, OPTION_MARK_GROUP },
	{ "mark-socket", required_argument, NULL, OPTION_MARK_SOCKET },
	{ "label", required_argument, NULL, OPTION_LABEL },
	{ "counter", required_argument, NULL, OPTION_COUNTER },
	{ "trigger", required_argument, NULL, OPTION_TRIGGER },
	SAMPLING_OPTIONS,
	{ "no-stacks", no_argument, NULL, OPTION_NO_STACKS },
	{ "args", no_argument, NULL, OPTION_ARGS },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static void add_setting(config_vec *flags, int option, const char *argument)
{
	const struct option *known = options;
	char *flag;

	while (known->val != option)
		known++;
	flag = mem_printf("--%s", known->name);
	if (option == 'g' || option == OPTION_NO_STACKS)
		config_add(flags, "stacks", option == 'g' ? "yes" : "no", flag);
	else
		config_add(flags, known->name, known->has_arg ? argument : "yes", flag);
	free(flag);
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct collect *collect = context;

	switch (option) {
	case 'a':
	case 'C':
	case 'p':
	case 't':
	case OPTION_DURATION:
		return measure_option(&collect->measure, option, argument, err);
	case OPTION_CONFIG:
		collect->path = argument;
		return 0;
	case OPTION_CHECK:
		collect->only_check = true;
		return 0;
	default:
		add_setting(&collect->flags, option, argument);
		return 0;
	}
}

static int parse(struct collect *collect, int argc, char **argv, struct error *err)
{
	struct target *target = &collect->measure.target;

	if (parse_options(&cmd_collect, argc, argv, "+:h" SAMPLING_LETTERS MEASURE_LETTERS, options,
			  take_option, collect, err) ||
	    measure_take_command(&collect->measure, argv + optind, err))
		return err->code;
	if (target->command && strcmp(argv[optind - 1], "--") != 0)
		return error_set(err, -EINVAL,
				 "unexpected argument '%s': put --dir before a folder, or -- "
				 "before a command",
				 *target->command);
	target->whole_cpus = !target->pids.len && !target->tids.len;
	return 0;
}

static void log_line(const char *line)
{
	say("%s", line);
}

static int print_settings(const struct settings *settings)
{
	vec_for_each(entry, &settings->entries) {
		char *value = text_printable(entry->value);

		printf("%s = %s\n", entry->key, value);
		free(value);
	}
	return EXIT_SUCCESS;
}

static int collect_to_folder(struct collect *collect, struct collector *collector)
{
	struct error err;
	struct run *run = run_prepare(&collect->measure.target, false, &err);
	int ret, status;

	if (!run)
		return fail(&err);
	ret = collector_run(collector, run, &err);
	status = run_finish(run, &collect->measure.notes);
	say_warnings(&collect->measure.notes);
	return ret ? measure_fail(&err, status) : status;
}

static int run(int argc, char **argv)
{
	struct collector *collector = NULL;
	struct collect collect = {};
	struct error err;
	int status;

	if (!parse(&collect, argc, argv, &err))
		collector = collector_new(&(struct collector_config){ collect.path, &collect.flags,
								      &collect.measure.target,
								      log_line },
					  &err);
	if (collector) {
		status = collect.only_check ? print_settings(collector_settings(collector)) :
					      collect_to_folder(&collect, collector);
		collector_free(collector);
	} else {
		status = measure_refuse(&cmd_collect, &err);
	}
	config_free(&collect.flags);
	measure_free(&collect.measure);
	return status;
}

/* clang-format off */
const struct cmd cmd_collect = {
	.name = "collect",
	.task = TASK_COLLECT,
	.purpose = "profile for months, into a folder of bounded size",
	.help = "usage: fieldprof collect [OPTION...] [TARGET]\n"
		"\n"
		"Runs the collector, which profiles the board continuously into a folder of\n"
		"bounded size. It stays in the foreground. SIGTERM ends it, SIGHUP reloads its\n"
		"settings, and SIGUSR1 sets a mark (see 'fieldprof mark --help').\n"
		"\n"
		"Settings:\n"
		"      --config FILE       read lines of KEY = VALUE, whose keys are the long\n"
		"                          options from --dir to --textfile; options override it\n"
		"      --check             check the settings, print those given, and exit\n"
		"\n"
		"What to store:\n"
		"      --dir DIR           the collector's folder (default " COLLECT_DEFAULT_DIR ")\n"
		"      --quota SIZE        the most that the folder may hold (default 64M, or a\n"
		"                          tenth of its file system if that is less)\n"
		"      --window TIME       add samples up in windows this long (default 60s)\n"
		"      --flush TIME        let windows wait this long before they are synced to\n"
		"                          storage, to spare the flash (default 0s)\n"
		"      --memory SIZE       the collector's memory limit; rare stacks are thinned\n"
		"                          to stay within it (default 16M)\n"
		"      --board-id ID       the board's name in reports (default: its serial\n"
		"                          number, or else its machine ID)\n"
		LABELS_HELP
		"      --mark-group GROUP  let this group's users and applications set marks\n"
		"      --mark-socket PATH  where they do so (default /run/fieldprof.mark)\n"
		"\n"
		"What to measure:\n"
		"  -e, --event EVENT,...   events to sample (default: cycles, or a timer if there\n"
		"                          is no working PMU)\n"
		"  -M, --metrics NAME,...  metrics to count as well, or none (default: the usual\n"
		"                          ones that fit the core's counters)\n"
		"      --catalog PATH      more events and metrics, in perf's JSON; may repeat\n"
		"  -F, --freq HZ           samples a second for each event and CPU (default 97)\n"
		"  -c, --count PERIOD      take a sample every PERIOD events, instead of -F\n"
		"      --no-stacks         record no call stacks; in the file, stacks = no\n"
		"  -g                      record call stacks (the default)\n"
		"      --call-graph MODE   the same as -g; perf's MODE is ignored\n"
		"      --off-cpu           also record where threads wait, and the longest waits;\n"
		"                          marks get every switch. In the file, off-cpu = yes\n"
		"      --args              store command lines, which may hold secrets; in the\n"
		"                          file, args = yes\n"
		"      --source SOURCE     kmod (the module) or perf (perf_event_open)\n"
		"                          (default: kmod, as soon as the module is loaded)\n"
		"\n"
		"When to set a mark:\n"
		"      --trigger 'EXPRESSION for TIME'\n"
		"                          such as 'load > 90 and temperature > 80 for 10s',\n"
		"                          'share(app) > 50' or 'delay > 5ms'; may repeat\n"
		"      --trigger none      not at unusual load or stalls, lack of memory or a\n"
		"                          starved collector, as is the default\n"
		"\n"
		"Passing results on:\n"
		"      --on-file COMMAND   run COMMAND, without a shell, with the path of each\n"
		"                          finished file as its last argument\n"
		"      --textfile FILE     write counts, metrics and the collector's health to\n"
		"                          FILE after each window, for node_exporter\n"
		"\n"
		TARGET_HELP
		"\n"
		"When to stop:\n"
		"      --duration TIME     stop after a time such as 10m or 2h\n"
		"  -- COMMAND...           run COMMAND, and stop when it ends\n"
		"\n"
		"Examples:\n"
		"  fieldprof collect --config /etc/fieldprof.conf\n"
		"  fieldprof collect --dir /data/profile --quota 16M --flush 15m\n",
	.run = run,
};
/* clang-format on */
