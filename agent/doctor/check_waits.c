// SPDX-License-Identifier: GPL-2.0
/* What --off-cpu can tell, and what would add the rest. It works without any of that. */
#include "doctor/checks.h"
#include "doctor/proc_value.h"

/* Linux 5.10 gives zeros if CONFIG_TASK_DELAY_ACCT selected it, and was then turned off at boot. */
static bool has_sched_info(const char *root)
{
	return proc_value_exists(root, "proc/self/schedstat") &&
	       !proc_value_has(root, "proc/self/schedstat", "0 0 0");
}

/* Neither needs tracefs to be mounted. */
static bool has_tracepoints(const char *root)
{
	return proc_value_exists(root, "sys/bus/event_source/devices/tracepoint") ||
	       proc_value_exists(root, "sys/kernel/tracing");
}

static void advise(const struct evidence *evidence, finding_vec *findings)
{
	const char *root = evidence->machine->root;
	bool has_module = !evidence->module.code;

	if (!has_module && has_tracepoints(root)) {
		finding_fix(findings,
			    "Load fieldprof.ko; or record as root, outside any container, "
			    "after 'mount -t tracefs tracefs /sys/kernel/tracing'.");
		return;
	}
	if (!has_module && has_sched_info(root))
		finding_fix(findings, "For the delay, load fieldprof.ko.");
	else if (!evidence->waits.tells_delays)
		finding_fix(findings,
			    "For the delay, %sbuild the kernel with CONFIG_SCHEDSTATS=y, which "
			    "selects CONFIG_SCHED_INFO.",
			    has_module ? "" : "load fieldprof.ko, and ");
	finding_fix(findings,
		    "For %s, build the kernel with CONFIG_FTRACE=y and "
		    "CONFIG_ENABLE_DEFAULT_TRACERS=y, which select CONFIG_TRACEPOINTS.",
		    evidence->waits.tells_delays ? "the waker" : "both");
}

void check_waits(const struct evidence *evidence, finding_vec *findings)
{
	const struct waits_evidence *waits = &evidence->waits;

	if (!evidence->reach) {
		finding_add(findings, SEVERITY_SKIPPED, "waits",
			    "not checked: nothing can be measured");
		return;
	}
	if (waits->refusal.code) {
		finding_add(findings, SEVERITY_WARNING, "waits", "--off-cpu and -T will fail: %s",
			    waits->refusal.cause);
		finding_fix(findings, "%s", waits->refusal.next_step);
		return;
	}
	if (evidence->module.code && evidence->reach == REACH_USER) {
		finding_add(findings, SEVERITY_NOTE, "waits",
			    "--off-cpu gives this user the times of waits, but not their stacks");
		finding_fix(findings, "Run as root, or run 'sysctl kernel.perf_event_paranoid=1'.");
	}
	if (waits->tells_wakers) {
		finding_add(findings, SEVERITY_OK, "waits",
			    "--off-cpu tells the delay after a wake-up, and the waker");
		return;
	}
	finding_add(findings, SEVERITY_NOTE, "waits", "--off-cpu %s the waker",
		    waits->tells_delays ? "tells the delay after a wake-up, but not" :
					  "works, but tells neither the delay after a wake-up nor");
	advise(evidence, findings);
}
