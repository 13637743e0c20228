// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/packed.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/cmd.h"
#include "format/output_file.h"

/* The name and then the text of every command in this build, as C strings. */
extern const struct packed help_packed;

void print_help(const struct cmd *cmd)
{
	char *all = packed_unpack(&help_packed);
	const char *name = all, *text = strchr(name, 0) + 1;

	while (strcmp(name, cmd->name) != 0) {
		name = strchr(text, 0) + 1;
		text = strchr(name, 0) + 1;
	}
	fputs(text, stdout);
	free(all);
}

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

int refuse_missing_feature(const char *name, struct error *err)
{
	error_describe(err, -ENOSYS, "this fieldprof was built without the feature '%s'", name);
	return error_advise(err, "Copy the recordings to a workstation, or build with FEATURES=%s.",
			    name);
}

/* getopt_long() refuses for several reasons, and leaves it to the caller to tell them apart. */
static int refuse_option(const struct cmd *cmd, const struct option *options, const char *word,
			 struct error *err)
{
	int len = (int)strcspn(word, "=");
	char *matches = NULL;

	for (; text_starts_with(word, "--") && options->name; options++)
		if (!strncmp(options->name, word + 2, len - 2) &&
		    (!optopt || (optopt == options->val && !options->has_arg)))
			text_append(&matches, "%s--%s", matches ? " or " : "", options->name);

	if (matches && optopt)
		error_describe(err, -EINVAL, "%s takes no value", matches);
	else if (matches)
		error_describe(err, -EINVAL, "%.*s is ambiguous: it could be %s", len, word,
			       matches);
	else if (optopt)
		error_describe(err, -EINVAL, "%s has no option -%c", cmd->name, optopt);
	else
		error_describe(err, -EINVAL, "%s has no option %.*s", cmd->name, len, word);
	free(matches);
	return -EINVAL;
}

static int refuse_missing_value(const struct option *options, int option, struct error *err)
{
	while (options->name && options->val != option)
		options++;
	if (option > UCHAR_MAX)
		return error_set(err, -EINVAL, "--%s needs a value", options->name);
	return error_set(err, -EINVAL, "-%c needs a value", option);
}

int parse_options(const struct cmd *cmd, int argc, char **argv, const char *letters,
		  const struct option *options, option_handler *handle, void *context,
		  struct error *err)
{
	int option, ret = 0;

	while (!ret && (option = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		if (option == 'h') {
			print_help(cmd);
			exit(EXIT_SUCCESS);
		}
		if (option == '?')
			return refuse_option(cmd, options, argv[optind - 1], err);
		/* An empty value is most often a script's unset variable. */
		if (option == ':' || (optarg && !*optarg))
			return refuse_missing_value(options, option == ':' ? optopt : option, err);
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

int load_catalog(struct catalog *catalog, const name_vec *paths, struct warnings *warnings,
		 struct error *err)
{
	const char *usual = getenv("FIELDPROF_CATALOG");
	int ret = 0;

	catalog_init(catalog);
	if (!paths->len && usual && *usual)
		return catalog_add(catalog, usual, warnings, err);
	vec_for_each(path, paths)
		ret = ret ?: catalog_add(catalog, *path, warnings, err);
	return ret;
}

int add_sysroot(name_vec *sysroots, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return error_set(err, -EINVAL, "--sysroot takes a folder, and '%s' is not one",
				 path);
	vec_push(sysroots, path);
	return 0;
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

bool parse_percent(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	return end != text && (!*end || !strcmp(end, "%")) && *percent >= 0 && *percent <= 100;
}

int parse_percent_limit(const char *text, double *percent, struct error *err)
{
	if (parse_percent(text, percent))
		return 0;
	return error_set(err, -EINVAL, "--percent-limit takes a percentage from 0 to 100, not '%s'",
			 text);
}

void say_other_name(const char *path, const char *other_name)
{
	if (other_name)
		say("another fieldprof is writing %s, so this one writes %s", path, other_name);
}

FILE *create_output(const char *path)
{
	char *other_name;
	FILE *file = output_open_plain(path, &other_name);

	if (file)
		say_other_name(path, other_name);
	free(other_name);
	return file;
}

static int refuse_output(const char *path, struct error *err)
{
	error_describe_errno(err, "cannot write %s", path);
	return error_advise(err,
			    "Give -o a file in a folder that you may write to, and that has room.");
}

int begin_output(const char *path, FILE **file, struct error *err)
{
	signal(SIGXFSZ, SIG_IGN);
	*file = path ? create_output(path) : stdout;
	return *file ? 0 : refuse_output(path, err);
}

int end_output(const char *path, FILE *file, struct error *err)
{
	bool failed;

	if (!path)
		return 0;
	failed = ferror(file);
	failed |= fclose(file) != 0;
	return failed ? refuse_output(path, err) : 0;
}

int write_output(const char *path, void (*print)(void *context, FILE *out), void *context,
		 struct error *err)
{
	FILE *file;
	int ret = begin_output(path, &file, err);

	if (ret)
		return ret;
	print(context, file);
	return end_output(path, file, err);
}
