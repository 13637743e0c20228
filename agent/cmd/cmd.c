// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "cmd/cmd.h"

static void print_line(const char *prefix, const char *text)
{
	char *printable = text_printable(text);

	fprintf(stderr, "%s%s\n", prefix, printable);
	free(printable);
}

void say(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = mem_vprintf(format, args);
	va_end(args);
	print_line("fieldprof: ", text);
	free(text);
}

void say_warnings(struct warnings *warnings)
{
	while (warnings->shown < warnings->texts.len)
		say("%s", warnings->texts.at[warnings->shown++]);
}

int fail(const struct error *err)
{
	say("%s", err->cause);
	if (*err->next_step)
		print_line("  ", err->next_step);
	return EXIT_FAILURE;
}

int fail_usage(const struct cmd *cmd, const struct error *err)
{
	fail(err);
	if (!*err->next_step)
		fprintf(stderr, "  See 'fieldprof %s --help'.\n", cmd->name);
	return EXIT_USAGE;
}

int parse_options(const struct cmd *cmd, int argc, char **argv, const char *letters,
		  const struct option *options, option_handler *handle, void *context,
		  struct error *err)
{
	int option, ret = 0;

	while (!ret && (option = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		if (option == 'h') {
			fputs(cmd->help, stdout);
			exit(EXIT_SUCCESS);
		}
		if (option == ':')
			return error_set(err, -EINVAL, "%s needs a value", argv[optind - 1]);
		if (option == '?' && optopt > ' ' && optopt <= '~')
			return error_set(err, -EINVAL, "%s has no option -%c", cmd->name, optopt);
		if (option == '?')
			return error_set(err, -EINVAL, "%s has no option %s", cmd->name,
					 argv[optind - 1]);
		ret = handle(context, option, optarg, err);
	}
	return ret;
}

int parse_positive(const char *option, const char *text, u64 max, u64 *value, struct error *err)
{
	if (parse_u64(text, value) && *value && *value <= max)
		return 0;
	return error_set(err, -EINVAL, "%s takes a whole number from 1 to %llu, not '%s'", option,
			 max, text);
}

int parse_format(const char *text, enum format *format, struct error *err)
{
	static const char *const names[] = {
		[FORMAT_TEXT] = "text",
		[FORMAT_CSV] = "csv",
		[FORMAT_JSON] = "json",
	};

	array_for_each(name, names) {
		if (!strcasecmp(text, *name)) {
			*format = name - names;
			return 0;
		}
	}
	return error_set(err, -EINVAL, "--format takes text, csv or json, not '%s'", text);
}
