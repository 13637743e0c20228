// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "doctor/checks.h"
#include "event/board.h"

#define TREE "sys/firmware/devicetree/base/"
#define PARAMETERS "sys/module/fieldprof/parameters/"
#define NOT_LOADED .module.code = -ENOENT

typedef void check_function(const struct evidence *evidence, finding_vec *findings);

/* A line of "SEVERITY: TEXT. FIX" for each finding. */
static const char *findings_of(check_function *check, struct evidence evidence)
{
	static const char *const severitys[] = { "ok", "skipped", "note", "warning", "fault" };
	finding_vec findings = {};
	const char *text = "";
	struct board board;

	board_init(&board);
	evidence.machine = &board.machine;
	check(&evidence, &findings);
	assert_true(findings.len);
	vec_for_each(finding, &findings) {
		assert_true(finding->fix || finding->severity < SEVERITY_NOTE);
		text = test_printf("%s%s: %s. %s\n", text, severitys[finding->severity],
				   finding->text, finding->fix ?: "");
	}
	findings_free(&findings);
	board_free(&board);
	return text;
}

#define found(check, ...) findings_of(check, (struct evidence){ __VA_ARGS__ })
#define found_in_pmu(...) found(check_pmu, .reach = REACH_CPUS, __VA_ARGS__)
/* CPUs by the bits of a number. */
#define CYCLES(symptom, bits) .cycles.cpus[symptom].words[0] = (bits)

static void put_kernel(void)
{
	put_text("proc/version", "Linux\n");
	put_text("proc/modules", "");
	put_text("proc/sys/kernel/osrelease", "6.1.0-acme\n");
	put_text("proc/sys/kernel/version", "#1 SMP PREEMPT Tue Mar 3\n");
	put_cpus(A15, A15);
}

TEST(each_missing_option_is_named_with_what_it_costs)
{
	const char *text;

	put_kernel();
	assert_contains(found(check_options), "ok: ");
	text = found(check_options, .lacks[KERNEL_PERF_EVENTS] = true,
		     .lacks[KERNEL_HIGH_RES_TIMERS] = true);
	assert_contains(text,
			"fault: the kernel lacks CONFIG_PERF_EVENTS, so nothing can be sampled");
	assert_contains(text, "Build it with CONFIG_PERF_EVENTS=y.");
	assert_contains(text, "warning: the kernel lacks CONFIG_HIGH_RES_TIMERS");
	for (int option = 0; option < NR_KERNEL_OPTIONS; option++) {
		struct evidence evidence = {};

		evidence.lacks[option] = true;
		assert_contains(findings_of(check_options, evidence), "Build it with CONFIG_");
	}
}

TEST(without_proc_and_sys_nothing_else_is_blamed)
{
	const char *text = found(check_options);

	assert_contains(text, "Run 'mount -t proc proc /proc'");
	assert_contains(text, "Run 'mount -t sysfs sysfs /sys'");
	assert_contains(found(check_symbols), "skipped: ");
	assert_null(strstr(found(check_module, NOT_LOADED), "CONFIG_MODULES"));
	assert_contains(found_in_pmu(.refusal.code = -ENOENT), "Mount /sys");
}

TEST(a_refusal_that_paranoia_does_not_explain_is_a_filters)
{
	put_text("proc/sys/kernel/perf_event_paranoid", "3\n");
	assert_contains(found(check_permission), "perf_event_paranoid=0'; it is 3 now.\n");
	put_text("proc/sys/kernel/perf_event_paranoid", "-1\n");
	assert_contains(found(check_permission), "measure nothing. Let perf_event_open through");
	assert_contains(found(check_permission, .reach = REACH_CPUS), "ok: ");
}

static void check_997_hz(const struct evidence *evidence, finding_vec *findings)
{
	check_throttling(evidence, 997, findings);
}

TEST(a_limit_near_the_rate_throttles_too)
{
	assert_contains(found(check_997_hz), "skipped: ");
	put_text("proc/sys/kernel/perf_event_max_sample_rate", "1000\n");
	assert_contains(found(check_997_hz), "fault: the kernel allows 1000 samples");
	assert_contains(found(check_997_hz), "-F 500.");
	put_text("proc/sys/kernel/perf_event_max_sample_rate", "2000\n");
	assert_contains(found(check_997_hz), "ok: ");
}

TEST(symbols_are_absent_hidden_or_there)
{
	put_kernel();
	assert_contains(found(check_symbols),
			"CONFIG_KALLSYMS=y. Or report with -k vmlinux; under");
	put_text(PARAMETERS "anchor", "schedule c0100000\n");
	assert_contains(found(check_symbols), "Or report with -k vmlinux.");
	put_text("proc/kallsyms", "00000000 T _stext\n00000000 T schedule\n");
	assert_contains(found(check_symbols), "CAP_SYSLOG");
	put_text("proc/sys/kernel/kptr_restrict", "2\n");
	assert_contains(found(check_symbols), "Run 'sysctl kernel.kptr_restrict=1'");
	put_text("proc/kallsyms", "c0000000 T _stext\nc0100000 T schedule\n");
	assert_contains(found(check_symbols), "ok: ");
}

#define found_in_waits(...) found(check_waits, .reach = REACH_CPUS, __VA_ARGS__)

TEST(with_the_module_waits_lack_only_what_the_kernel_does)
{
	const char *text = found_in_waits();

	assert_contains(text, "note: --off-cpu works, but tells neither");
	assert_contains(text, "For the delay, build the kernel with CONFIG_SCHEDSTATS=y");
	assert_contains(text, "For both, build the kernel with CONFIG_FTRACE=y");
	text = found_in_waits(.waits.tells_delays = true);
	assert_contains(text, "but not the waker. For the waker, build");
	assert_null(strstr(text, "CONFIG_SCHED"));
	assert_contains(found_in_waits(.waits = { .tells_delays = true, .tells_wakers = true }),
			"ok: ");
}

TEST(without_the_module_no_option_is_asked_for_that_the_kernel_has)
{
	assert_contains(found_in_waits(NOT_LOADED), "load fieldprof.ko, and build the kernel");
	put_text("proc/self/schedstat", "0 0 0\n");
	assert_contains(found_in_waits(NOT_LOADED), "CONFIG_SCHEDSTATS");
	put_text("proc/self/schedstat", "5346510 0 1\n");
	assert_contains(found_in_waits(NOT_LOADED), "For the delay, load fieldprof.ko. For both");
	put_text("sys/bus/event_source/devices/tracepoint/type", "2\n");
	assert_contains(found_in_waits(NOT_LOADED), "mount -t tracefs");
	assert_null(strstr(found_in_waits(NOT_LOADED), "CONFIG_"));
}

TEST(waits_may_be_refused_or_have_no_stacks)
{
	assert_contains(found(check_waits), "skipped: ");
	assert_contains(found(check_waits, NOT_LOADED, .reach = REACH_USER), "not their stacks");
	assert_contains(found_in_waits(.waits.refusal = { -EINVAL, "too old", "Update." }),
			"warning: --off-cpu and -T will fail: too old. Update.");
}

TEST(a_compressed_module_is_judged_by_its_folder)
{
	put_kernel();
	assert_contains(found(check_module, NOT_LOADED), "There is no fieldprof.ko");
	put_text("lib/modules/5.10.0/extra/fieldprof.ko.xz", "xz");
	assert_contains(found(check_module, NOT_LOADED),
			"built for another kernel: 5.10.0 SMP preempt, and this is 6.1.0-acme");
	put_text("lib/modules/6.1.0-acme/updates/fieldprof.ko.zst", "zstd");
	assert_contains(found(check_module, NOT_LOADED),
			"Run 'insmod ./lib/modules/6.1.0-acme/updates/fieldprof.ko.zst'");
}

TEST(whatever_else_keeps_the_module_out_is_named)
{
	put_kernel();
	put_text("proc/sys/kernel/modules_disabled", "1\n");
	put_text("sys/module/module/parameters/sig_enforce", "Y\n");
	assert_contains(found(check_module, NOT_LOADED), "before kernel.modules_disabled is set");
	assert_contains(found(check_module, NOT_LOADED), "only if it is signed");
	put_text("fieldprof.ko", "cut short");
	assert_contains(found(check_module, NOT_LOADED), "fault: ./fieldprof.ko cannot be read");
	unlink("proc/modules");
	assert_contains(found(check_module, NOT_LOADED), "CONFIG_MODULES=y");
	assert_contains(found(check_module, NOT_LOADED, .lacks[KERNEL_NET] = true), "skipped: ");
}

TEST(a_loaded_module_may_be_forced_out_of_reach_or_of_another_version)
{
	put_text("sys/module/fieldprof/taint", "O\n");
	assert_contains(found(check_module), "ok: ");
	assert_contains(found(check_module, NOT_LOADED), "initial network namespace");
	assert_string_equal(found(check_module, .module = { -EPROTO, "too old", "Update it." }),
			    "fault: too old. Update it.\n");
	put_text("sys/module/fieldprof/taint", "FO\n");
	assert_contains(found(check_module), "fault: it was loaded by force");
}

TEST(each_failed_test_of_the_module_is_a_fault_with_a_way_round)
{
	assert_contains(found(check_internals), "skipped: ");
	assert_contains(found(check_module, .internals = { INTERNALS_PASSED, INTERNALS_PASSED }),
			"ok: the module passes its tests: page-faults, cpu-clock.");
	assert_null(strstr(found(check_module, NOT_LOADED), "test"));
	for (int test = 0; test < NR_INTERNALS_TESTS; test++) {
		struct evidence evidence = { .internals = { INTERNALS_PASSED, INTERNALS_PASSED } };
		const char *text;

		evidence.internals[test] = INTERNALS_FAILED;
		text = findings_of(check_internals, evidence);
		assert_contains(text, "fault: with the module, ");
		assert_contains(text, "Use --source perf");
		assert_null(strstr(text, "ok: "));
	}
}

static const char *missing_pmu(void)
{
	return found_in_pmu(.refusal.code = -ENOENT);
}

TEST(a_missing_arm_pmu_is_traced_to_the_driver_the_firmware_or_the_node)
{
	put_kernel();
	assert_contains(missing_pmu(), "CONFIG_HW_PERF_EVENTS=y");
	put_text("sys/bus/platform/drivers/armv7-pmu/uevent", "");
	assert_contains(missing_pmu(), "the firmware describes no PMU");
	put_text(TREE "soc/power@100/compatible", "samsung,exynos5250-pmu");
	put_text(TREE "cci/pmu/compatible", "arm,cci-400-pmu");
	assert_contains(missing_pmu(),
			"no pmu node. Add one, with compatible = \"arm,cortex-a15-pmu\"");
	put_text(TREE "soc/pmu/compatible", "arm,cortex-a15-pmu");
	assert_contains(missing_pmu(), "has not taken the device tree's node /soc/pmu");
	put_text(TREE "soc/pmu/status", "disabled");
	assert_contains(missing_pmu(), "node /soc/pmu is disabled");
}

TEST(an_e500_without_a_driver_is_sent_to_the_module)
{
	put_cpus(E500V2, E500V2);
	assert_contains(missing_pmu(), "Load fieldprof.ko, which has its own");
}

TEST(the_broken_e500_driver_is_mended_by_the_module_or_in_mtpmr)
{
	const char *text;

	put_cpus(E500V2, E500V2);
	put_pmu("cpu", "4\n", NULL);
	text = found_in_pmu(CYCLES(SYMPTOM_ZERO, 3), NOT_LOADED);
	assert_contains(text,
			"fault: cycles stays at zero on CPUs 0-1: the kernel's e500 driver is "
			"broken. Load fieldprof.ko and");
	assert_contains(text, "mtpmr()");

	put_text(PARAMETERS "e500_counters", "kernel\n");
	put_text(PARAMETERS "counters", "kernel\n");
	assert_contains(found_in_pmu(CYCLES(SYMPTOM_ZERO, 3)), "with e500_counters=own");
	assert_null(strstr(found_in_pmu(CYCLES(SYMPTOM_NONE, 3)), "driver"));
}

TEST(the_modules_own_e500_counters_tell_of_the_driver_only_if_it_chose_them)
{
	put_cpus(E500V2, E500V2);
	put_text(PARAMETERS "e500_counters", "auto\n");
	put_text(PARAMETERS "counters", "own\n");
	assert_contains(found_in_pmu(CYCLES(SYMPTOM_NONE, 3)),
			"warning: the kernel's e500 driver is missing or counts nothing");
	put_text(PARAMETERS "e500_counters", "own\n");
	assert_string_equal(found_in_pmu(CYCLES(SYMPTOM_NONE, 3)),
			    "ok: cycles counts and interrupts on CPUs 0-1 (e500v2). \n");
	assert_null(strstr(found_in_pmu(CYCLES(SYMPTOM_ZERO, 3)), "mtpmr"));
}

TEST(an_arm_pmu_at_zero_is_the_firmwares_fault)
{
	put_kernel();
	assert_contains(found_in_pmu(CYCLES(SYMPTOM_ZERO, 3)), "secure-reg-access");
}

TEST(the_fix_for_silence_depends_on_which_cpus_it_strikes)
{
	put_kernel();
	assert_contains(found_in_pmu(CYCLES(SYMPTOM_SILENT, 3)), "Correct the interrupts");
	assert_contains(found_in_pmu(CYCLES(SYMPTOM_NONE, 1), CYCLES(SYMPTOM_SILENT, 2)),
			"on CPU 1 but never interrupts. List an interrupt for each CPU");
	put_big_little();
	assert_contains(found_in_pmu(CYCLES(SYMPTOM_NONE, 1), CYCLES(SYMPTOM_SILENT, 2)),
			"every Cortex-A72 is silent");
}

TEST(a_shortfall_is_given_in_numbers)
{
	put_kernel();
	assert_contains(found_in_pmu(CYCLES(SYMPTOM_SHORT, 2), .cycles.due = 200,
				     .cycles.taken = 51),
			"fault: cycles takes far fewer samples on CPU 1 than its count calls for: "
			"51 of 200. Give each CPU an interrupt of its own");
}

static void put_process(int pid, const char *comm, const char *link)
{
	put_text(test_printf("proc/%d/comm", pid), comm);
	put_text(test_printf("proc/%d/fd/0", pid), "");
	assert_int_equal(symlink(link, test_printf("proc/%d/fd/3", pid)), 0);
}

TEST(those_who_may_hold_counters_are_named)
{
	const char *text;

	assert_contains(found(check_counters, .crowd = { 0, 7, 7 }), "ok: all 7 are free");
	assert_contains(found(check_counters, .refusal.code = -EBUSY),
			"fault: another profiler or driver has reserved the whole PMU. Look for");
	put_process(7, "perf\n", "anon_inode:[perf_event]");
	put_process(8, "nginx\n", "anon_inode:[eventpoll]");
	put_text("proc/sys/kernel/nmi_watchdog", "1\n");
	text = found(check_counters, .crowd = { 1, 7, 4 }, .captures = 2);
	assert_contains(text, "warning: 3 of the 7 counters on CPU 1 are in use.");
	assert_contains(text, "open in perf (PID 7).");
	assert_contains(text, "Stop the other fieldprof that uses the module");
	assert_contains(text, "nmi_watchdog=0");

	for (int pid = 10; pid < 16; pid++)
		put_process(pid, "top\n", "anon_inode:[perf_event]");
	assert_contains(found(check_counters, CYCLES(SYMPTOM_HELD, 1)), "(PID 14) and 2 more.");
}
