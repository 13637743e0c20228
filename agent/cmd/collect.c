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
	OPTION_LABEL,
	OPTION_COUNTER,
	OPTION_NO_STACKS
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
	{ "label", required_argument, NULL, OPTION_LABEL },
	{ "counter", required_argument, NULL, OPTION_COUNTER },
	SAMPLING_OPTIONS,
	{ "no-stacks", no_argument, NULL, OPTION_NO_STACKS },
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
		config_add(flags, known->name, argument, flag);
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

const struct cmd cmd_collect = {
	.name = "collect",
	.purpose = "profile for months, into a folder of bounded size",
	.help = "usage: fieldprof collect [OPTION...] [TARGET]\n"
		"\n"
		"Runs in the foreground. SIGTERM ends it, SIGHUP reloads, and SIGUSR1 sets a mark.\n"
		"\n"
		"      --config FILE     lines of KEY = VALUE, with the long options below as keys;\n"
		"                        a flag overrides the file\n"
		"      --check           only check the settings, and print those that were given\n"
		"      --dir DIR         (default " COLLECT_DEFAULT_DIR ")\n"
		"      --window TIME     what one window of sums covers (default 60s)\n"
		"      --flush TIME      how long windows may wait to be synced (default: not at all)\n"
		"      --quota SIZE      of the folder (default 64M, or a tenth of its file system)\n"
		"      --memory SIZE     past it, rare stacks are thinned (default 16M)\n"
		"      --board-id ID     (default: the serial number, else the machine ID)\n"
		"      --label K=V       stored, to sort and select by; may repeat\n"
		"      --counter N=FILE  store how much the number in FILE grows; may repeat\n"
		"      --on-file COMMAND run for each finished file, with its path and no shell\n"
		"      --textfile FILE   keep counts, metrics and health there, for node_exporter\n"
		"  -e, --event EVENT,... to sample (default: cycles or, with no PMU, a timer)\n"
		"  -M, --metrics NAME,... to count, or none (default: the usual ones that fit)\n"
		"      --catalog PATH    more events and metrics, in perf's JSON; may repeat\n"
		"  -F, --freq HZ         samples a second, for each event and CPU (default 97)\n"
		"  -c, --count PERIOD    a sample for exactly every PERIOD events\n"
		"      --no-stacks       leave out call stacks; in the file, stacks = no\n"
		"      --source SOURCE   kmod or perf (default: kmod, from when it is loaded)\n"
		"\n"
		"TARGET is as for record, but a command after -- only sets the time.\n"
		"\n"
		"  fieldprof collect --config /etc/fieldprof.conf\n"
		"  fieldprof collect --dir /data/profile --quota 16M --flush 15m\n",
	.run = run,
};
