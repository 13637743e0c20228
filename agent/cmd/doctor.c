// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "cmd/cmd.h"
#include "doctor/checks.h"
#include "doctor/check_rootfs.h"
#include "measure/plan.h"

static void print_line(const char *severity, const char *check, const char *text)
{
	char *printable = text_printable(text);

	printf("%-8s %-11s %s\n", severity, check, printable);
	free(printable);
}

/* Returns the exit status. */
static int print_findings(const finding_vec *findings)
{
	static const char *const severitys[] = {
		[SEVERITY_OK] = "ok",	    [SEVERITY_SKIPPED] = "skipped",
		[SEVERITY_NOTE] = "note",   [SEVERITY_WARNING] = "warning",
		[SEVERITY_FAULT] = "FAULT",
	};
	int counts[ARRAY_SIZE(severitys)] = {};

	vec_for_each(finding, findings) {
		print_line(severitys[finding->severity], finding->check, finding->text);
		if (finding->fix)
			print_line("", "  fix:", finding->fix);
		counts[finding->severity]++;
	}
	printf("\n%d fault%s, %d warning%s\n", counts[SEVERITY_FAULT],
	       text_plural(counts[SEVERITY_FAULT]), counts[SEVERITY_WARNING],
	       text_plural(counts[SEVERITY_WARNING]));
	return counts[SEVERITY_FAULT] ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int check_machine(const struct machine *machine)
{
	finding_vec findings = {};
	struct evidence evidence;
	int status;

	evidence_gather(&evidence, machine);
	check_options(&evidence, &findings);
	check_permission(&evidence, &findings);
	check_module(&evidence, &findings);
	check_pmu(&evidence, &findings);
	check_counters(&evidence, &findings);
	check_throttling(&evidence, PLAN_DEFAULT_HZ, &findings);
	check_symbols(&evidence, &findings);
	check_waits(&evidence, &findings);
	check_black_box(&evidence, &findings);
	status = print_findings(&findings);
	findings_free(&findings);
	return status;
}

static int check_board(struct warnings *warnings)
{
	struct catalog catalog;
	struct machine machine;
	struct error err;
	int status;

	if (load_catalog(&catalog, &(name_vec){}, warnings, &err)) {
		catalog_free(&catalog);
		return fail(&err);
	}
	say_warnings(warnings);
	machine_init(&machine, "", &catalog);
	status = check_machine(&machine);
	machine_free(&machine);
	catalog_free(&catalog);
	return status;
}

static void print_flaws(const struct rootfs *rootfs)
{
	struct result_table results = {};

	result_table_add_column(&results, NULL, "binary", false);
	result_table_add_column(&results, NULL, "lacks", false);
	result_table_add_column(&results, NULL, "in code", true);
	result_table_add_column(&results, NULL, "cause", false);
	result_table_add_column(&results, NULL, "fix", false);
	vec_for_each(file, &rootfs->flawed) {
		vec_for_each(flaw, &file->flaws) {
			result_table_add(&results, "%s", file->path);
			result_table_add(&results, "%s", flaw->kind);
			result_table_add(&results, "%d%%", flaw->percent);
			result_table_add(&results, "%s", flaw->cause);
			result_table_add(&results, "%s", flaw->fix);
		}
	}
	result_table_print_text(&results, "", stdout);
	putchar('\n');
	result_table_free(&results);
}

static int check_rootfs(const name_vec *folders, struct warnings *warnings)
{
	struct rootfs rootfs;
	struct error err;
	bool sound;

	if (rootfs_examine(&rootfs, folders, warnings, &err))
		return fail(&err);
	say_warnings(warnings);
	if (!rootfs.nr_binaries) {
		error_describe(&err, -ENOENT, "%s holds no program or library", folders->at[0]);
		error_advise(&err, "Name the folder that becomes the board's /.");
		return fail(&err);
	}
	if (rootfs.flawed.len)
		print_flaws(&rootfs);
	printf("%zu of %zu binaries will give poor stacks or no names\n", rootfs.flawed.len,
	       rootfs.nr_binaries);
	sound = !rootfs.flawed.len && !warnings->texts.len;
	rootfs_free(&rootfs);
	return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	return add_sysroot(context, argument, err);
}

static int parse(int argc, char **argv, name_vec *sysroots, struct error *err)
{
	static const struct option options[] = {
		{ "sysroot", required_argument, NULL, 's' },
		{ "symfs", required_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};

	if (parse_options(&cmd_doctor, argc, argv, ":h", options, take_option, sysroots, err))
		return err->code;
	if (optind == argc)
		return 0;
	error_describe(err, -EINVAL, "doctor takes no operand, such as '%s'", argv[optind]);
	return error_advise(err, "Put --sysroot before a root file system.");
}

static int run(int argc, char **argv)
{
	struct warnings warnings = {};
	name_vec sysroots = {};
	struct error err;
	int status;

	if (parse(argc, argv, &sysroots, &err))
		status = fail_usage(&cmd_doctor, &err);
	else
		status = sysroots.len ? check_rootfs(&sysroots, &warnings) : check_board(&warnings);
	warnings_free(&warnings);
	vec_free(&sysroots);
	return status;
}

const struct cmd cmd_doctor = {
	.name = "doctor",
	.task = TASK_SET_UP,
	.purpose = "find what keeps this board, or a firmware, from being profiled",
	.help = "usage: fieldprof doctor [--sysroot ROOTFS [--sysroot DIR]...]\n"
		"\n"
		"Checks this board's kernel, module, PMU, permissions and black box, and says how\n"
		"to fix what is wrong. It keeps each CPU busy for about a tenth of a second.\n"
		"\n"
		"To check a firmware on the workstation instead:\n"
		"      --sysroot ROOTFS    list the binaries in this root file system that will\n"
		"                          give truncated stacks or no names; repeat it to add\n"
		"                          folders that hold unstripped copies\n"
		"      --symfs ROOTFS      perf's name for --sysroot\n"
		"\n"
		"The exit status is 1 if there is a fault, or if a binary is listed.\n"
		"\n"
		"Examples:\n"
		"  fieldprof doctor\n"
		"  fieldprof doctor --sysroot output/target --sysroot output/build\n",
	.run = run,
};
