// SPDX-License-Identifier: GPL-2.0
/* How the kernel was built, and what its settings allow. */
#include "doctor/checks.h"
#include "doctor/proc_value.h"
#include "track/kernel.h"

#define KERNEL_DEFAULT_RATE 100000

static const struct {
	const char *name;
	enum severity severity;
	const char *loss;
} options[NR_KERNEL_OPTIONS] = {
	[KERNEL_PERF_EVENTS] = { "PERF_EVENTS", SEVERITY_FAULT,
				 "nothing can be sampled or counted" },
	[KERNEL_EPOLL] = { "EPOLL", SEVERITY_FAULT, "record, stat and collect cannot start" },
	[KERNEL_SIGNALFD] = { "SIGNALFD", SEVERITY_FAULT, "record, stat and collect cannot start" },
	[KERNEL_UNIX] = { "UNIX", SEVERITY_FAULT,
			  "no command can be started, and mark cannot reach the collector" },
	[KERNEL_NET] = { "NET", SEVERITY_WARNING, "the module cannot be used" },
	[KERNEL_HIGH_RES_TIMERS] = { "HIGH_RES_TIMERS", SEVERITY_WARNING,
				     "cpu-clock samples only at the ticks" },
	[KERNEL_FILE_LOCKING] = { "FILE_LOCKING", SEVERITY_FAULT, "collect cannot start" },
};

static const struct file_system {
	const char *type;
	const char *folder;
	const char *witness;
	const char *option;
	const char *loss;
} file_systems[] = {
	{ "proc", "/proc", "proc/version", "PROC_FS", "running programs get no names" },
	{ "sysfs", "/sys", "sys/devices", "SYSFS", "the CPUs and their PMUs are unknown" },
};

void check_options(const struct evidence *evidence, finding_vec *findings)
{
	size_t before = findings->len;

	for (int i = 0; i < NR_KERNEL_OPTIONS; i++) {
		if (!evidence->lacks[i])
			continue;
		finding_add(findings, options[i].severity, "kernel",
			    "the kernel lacks CONFIG_%s, so %s", options[i].name, options[i].loss);
		finding_fix(findings, "Build it with CONFIG_%s=y.", options[i].name);
	}
	array_for_each(fs, file_systems) {
		if (proc_value_exists(evidence->machine->root, fs->witness))
			continue;
		finding_add(findings, SEVERITY_FAULT, "kernel", "%s is not mounted, so %s",
			    fs->folder, fs->loss);
		finding_fix(findings, "Run 'mount -t %s %s %s'. It needs CONFIG_%s=y.", fs->type,
			    fs->type, fs->folder, fs->option);
	}
	if (findings->len == before)
		finding_add(findings, SEVERITY_OK, "kernel",
			    "it has the options that fieldprof needs");
}

void check_permission(const struct evidence *evidence, finding_vec *findings)
{
	static const char *const limits[] = {
		[REACH_NOTHING] = "nothing",
		[REACH_USER] = "only the user code of its own programs",
		[REACH_KERNEL] = "only its own programs, and no whole CPU (-a)",
	};
	s64 paranoid = proc_value_number(evidence->machine->root, SYSCTL("perf_event_paranoid"), 0);

	if (evidence->lacks[KERNEL_PERF_EVENTS]) {
		finding_add(findings, SEVERITY_SKIPPED, "permission",
			    "not checked: there are no perf events");
		return;
	}
	if (evidence->reach == REACH_CPUS) {
		finding_add(findings, SEVERITY_OK, "permission",
			    "this user may measure everything");
		return;
	}
	finding_add(findings, SEVERITY_FAULT, "permission", "this user may measure %s",
		    limits[evidence->reach]);
	if (paranoid > 0)
		finding_fix(findings,
			    "Run as root or with CAP_PERFMON, or run "
			    "'sysctl kernel.perf_event_paranoid=0'; it is %lld now.",
			    paranoid);
	if (paranoid <= 0 || (paranoid <= 2 && evidence->reach == REACH_NOTHING))
		finding_fix(findings,
			    "Let perf_event_open through the seccomp filter or security module.");
}

void check_throttling(const struct evidence *evidence, u32 hz, finding_vec *findings)
{
	s64 limit = proc_value_number(evidence->machine->root, SYSCTL("perf_event_max_sample_rate"),
				      -1);

	if (limit < 0) {
		finding_add(findings, SEVERITY_SKIPPED, "throttling",
			    "the kernel reports no limit on the sample rate");
		return;
	}
	/* The limit is held tick by tick, and the sample that reaches it stops the counter. */
	if (limit >= 2 * (s64)hz) {
		finding_add(findings, SEVERITY_OK, "throttling",
			    "the kernel allows %lld samples a second", limit);
		return;
	}
	finding_add(findings, SEVERITY_FAULT, "throttling",
		    "the kernel allows %lld samples a second, so it will throttle the default %u",
		    limit, hz);
	finding_fix(findings,
		    "Run 'sysctl kernel.perf_cpu_time_max_percent=75 "
		    "kernel.perf_event_max_sample_rate=%d', or record with -F %lld.",
		    KERNEL_DEFAULT_RATE, MAX(limit / 2, 1));
	finding_fix(findings, "The kernel lowers the limit whenever sampling interrupts are slow.");
}

static void explain_hidden_symbols(const char *root, finding_vec *findings)
{
	s64 level = proc_value_number(root, SYSCTL("kptr_restrict"), 0);

	finding_add(findings, SEVERITY_WARNING, "symbols",
		    "the kernel's addresses are hidden (kernel.kptr_restrict is %lld), "
		    "so its functions get no names",
		    level);
	if (level > 1)
		finding_fix(findings, "Run 'sysctl kernel.kptr_restrict=1', and record as root.");
	else
		finding_fix(findings,
			    "Record as root or with CAP_SYSLOG, or run "
			    "'sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=0'.");
}

void check_symbols(const struct evidence *evidence, finding_vec *findings)
{
	const char *root = evidence->machine->root;
	struct kernel *kernel;

	if (!proc_value_exists(root, "proc/version")) {
		finding_add(findings, SEVERITY_SKIPPED, "symbols",
			    "not checked: /proc is not mounted");
		return;
	}
	kernel = kernel_load(root);
	if (kernel_has_names(kernel)) {
		finding_add(findings, SEVERITY_OK, "symbols", "the kernel's functions get names");
		kernel_free(kernel);
		return;
	}
	if (proc_value_exists(root, "proc/kallsyms")) {
		explain_hidden_symbols(root, findings);
	} else {
		finding_add(findings, SEVERITY_WARNING, "symbols",
			    "the kernel lacks CONFIG_KALLSYMS, so its functions get no names");
		finding_fix(findings, "Build it with CONFIG_KALLSYMS=y.");
	}
	finding_fix(findings, "Or report with -k vmlinux%s.",
		    kernel_has_base(kernel) ?
			    "" :
			    "; under KASLR that takes fieldprof.ko, and recording as root");
	kernel_free(kernel);
}
