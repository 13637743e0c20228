// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "cmd/cmd.h"
#include "cmd/doctor_rootfs.h"
#include "doctor/checks.h"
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

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	if (!doctor_rootfs)
		return error_set(err, -ENOTSUP,
				 "this is the field build: --sysroot needs the full one");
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
		status = sysroots.len ? doctor_rootfs(&sysroots, &warnings) :
					check_board(&warnings);
	warnings_free(&warnings);
	vec_free(&sysroots);
	return status;
}

const struct cmd cmd_doctor = {
	.name = "doctor",
	.task = TASK_SET_UP,
	.purpose = "find what keeps this board, or a firmware, from being profiled",
	.run = run,
};
