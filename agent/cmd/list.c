// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/name_guess.h"
#include "base/text.h"
#include "cmd/cmd.h"
#include "view/catalog_check.h"
#include "view/event_listing.h"

enum {
	OPTION_CORE = 256,
	OPTION_CATALOG,
	OPTION_FORMAT,
	OPTION_CHECK,
};

struct list {
	const char *core_name;
	name_vec catalog_paths;
	name_vec operands;
	enum format format;
	bool checks;
	bool events;
	bool metrics;

	struct catalog catalog;
	struct warnings warnings;
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct list *list = context;

	switch (option) {
	case OPTION_CORE:
		list->core_name = argument;
		return 0;
	case OPTION_CATALOG:
		vec_push(&list->catalog_paths, argument);
		return 0;
	case OPTION_FORMAT:
		return parse_format(argument, &list->format, err);
	default:
		list->checks = true;
		return 0;
	}
}

static int parse(struct list *list, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "core", required_argument, NULL, OPTION_CORE },
		{ "catalog", required_argument, NULL, OPTION_CATALOG },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "check", no_argument, NULL, OPTION_CHECK },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const char *kind;

	if (parse_options(&cmd_list, argc, argv, ":h", options, take_option, list, err))
		return err->code;
	kind = optind < argc && !list->checks ? argv[optind] : "";
	list->events = strcasecmp(kind, "metrics") != 0 && strcasecmp(kind, "metric") != 0;
	list->metrics = strcasecmp(kind, "events") != 0 && strcasecmp(kind, "event") != 0;
	for (int i = optind + (list->events != list->metrics); i < argc; i++)
		vec_push(&list->operands, argv[i]);
	if (list->checks && !list->operands.len)
		return error_set(err, -EINVAL, "--check needs a file or a folder");
	if (list->checks && list->format != FORMAT_TEXT)
		return error_set(err, -EINVAL, "--check prints only text");
	return 0;
}

/* The files to check are often the usual catalogue, which would stop at their first fault. */
static int load(struct list *list, struct catalog *catalog, struct error *err)
{
	if (!list->checks || list->catalog_paths.len)
		return load_catalog(catalog, &list->catalog_paths, &list->warnings, err);
	catalog_init(catalog);
	return 0;
}

/* A core, or an SoC's system PMUs. */
static bool can_be_listed(struct core *core)
{
	return core->facts || entry_is_system(json_array_get(catalog_built_in(core), 0));
}

/* "a53" is not a name, but it leaves no doubt about what to suggest. */
static struct core *find_core(const struct list *list, struct error *err)
{
	struct guess guess = { .wanted = list->core_name };
	const char *ending = NULL;
	char *names = NULL;

	vec_for_each(each, &list->catalog.cores)
		if ((!strcasecmp((*each)->name, guess.wanted) ||
		     !strcasecmp(entry_text((*each)->facts, "Title") ?: "", guess.wanted)) &&
		    can_be_listed(*each))
			return *each;
	vec_for_each(each, &list->catalog.cores) {
		const char *name = (*each)->name, *dash = strrchr(name, '-');

		if (!can_be_listed(*each))
			continue;
		guess_offer(&guess, name);
		ending = dash && !strcasecmp(dash + 1, guess.wanted) ? name : ending;
		text_append(&names, "%s%s", names ? ", " : "", name);
	}
	error_describe(err, -ENOENT, "unknown core '%s'", guess.wanted);
	if (ending || *guess.best)
		error_advise(err, "Did you mean %s? The known cores are %s.", ending ?: guess.best,
			     names);
	else
		error_advise(err, "The known cores are %s.", names);
	free(names);
	return NULL;
}

static void gather(const struct list *list, struct core *core, struct listing *listing)
{
	struct machine machine;

	if (core && !core->facts) {
		if (list->events)
			listing_add_system(listing, catalog_built_in(core), true);
		if (list->metrics)
			listing_add_system(listing, catalog_built_in(core), false);
		return;
	}
	if (core)
		machine_imagine(&machine, &list->catalog, core, "");
	else
		machine_init(&machine, "", &list->catalog);
	if (list->events)
		listing_add_events(listing, &machine);
	if (list->metrics)
		listing_add_metrics(listing, &machine);
	machine_free(&machine);
}

static int show(struct list *list)
{
	struct listing listing = {};
	struct core *core = NULL;
	struct error err;

	if (list->core_name) {
		core = find_core(list, &err);
		if (!core)
			return fail_usage(&cmd_list, &err);
	}
	vec_for_each(word, &list->operands)
		vec_push(&listing.words, *word);
	gather(list, core, &listing);
	listing_print(&listing, list->format, stdout);
	if (!listing.items.len)
		say("nothing matches%s",
		    core ? "" : " on this machine; --core NAME searches another core");
	listing_free(&listing);
	return EXIT_SUCCESS;
}

static void print_lines(const string_vec *lines, FILE *out)
{
	vec_for_each(line, lines) {
		char *printable = text_printable(*line);

		fprintf(out, "%s\n", printable);
		free(printable);
	}
}

/* The files may define the core themselves. */
static int try_on_core(struct list *list, const struct catalog_check *check)
{
	string_vec notes = {};
	struct machine machine;
	struct core *core;
	struct error err;

	vec_for_each(path, &list->operands)
		if (catalog_add(&list->catalog, *path, &list->warnings, &err))
			return fail(&err);
	say_warnings(&list->warnings);
	core = find_core(list, &err);
	if (!core)
		return fail_usage(&cmd_list, &err);
	machine_imagine(&machine, &list->catalog, core, "");
	check_on_machine(check, &machine, &notes);
	print_lines(&notes, stdout);
	string_vec_free(&notes);
	machine_free(&machine);
	return EXIT_SUCCESS;
}

static int check_files(struct list *list)
{
	struct catalog_check check = {};
	struct catalog scratch;
	int status = EXIT_FAILURE;
	struct error err;

	/*
	 * Nothing can be added to a catalogue that has been searched, so the search gets its own.
	 */
	if (load(list, &scratch, &err)) {
		catalog_free(&scratch);
		return fail(&err);
	}
	check_paths(&check, &scratch, &list->operands);
	print_lines(&check.faults, stderr);
	if (check.faults.len)
		say("%zu fault%s", check.faults.len, text_plural(check.faults.len));
	else
		status = list->core_name ? try_on_core(list, &check) : EXIT_SUCCESS;
	if (status == EXIT_SUCCESS)
		printf("%zu file%s, %zu event%s, %zu metric%s: no faults\n", check.nr_files,
		       text_plural(check.nr_files), check.nr_events, text_plural(check.nr_events),
		       check.nr_metrics, text_plural(check.nr_metrics));
	check_free(&check);
	catalog_free(&scratch);
	return status;
}

static int run(int argc, char **argv)
{
	struct list list = {};
	struct error err = {};
	int status;

	if (parse(&list, argc, argv, &err)) {
		status = fail_usage(&cmd_list, &err);
	} else if (load(&list, &list.catalog, &err)) {
		status = fail(&err);
	} else {
		say_warnings(&list.warnings);
		status = list.checks ? check_files(&list) : show(&list);
	}
	catalog_free(&list.catalog);
	warnings_free(&list.warnings);
	vec_free(&list.catalog_paths);
	vec_free(&list.operands);
	return status;
}

const struct cmd cmd_list = {
	.name = "list",
	.task = TASK_SET_UP,
	.purpose = "show the events and metrics of this board, or of another core",
	.run = run,
};
