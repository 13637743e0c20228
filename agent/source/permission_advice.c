// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"
#include "source/permission_advice.h"

static void advise_on_permission(struct error *err)
{
	char *level = file_text("/proc/sys/kernel/perf_event_paranoid");

	error_advise(
		err,
		"Run as root or with CAP_PERFMON. Otherwise kernel.perf_event_paranoid, now %s, "
		"must be at most 2 for your own program's user code (EVENT:u), 1 for its "
		"kernel code too, and 0 for whole CPUs.",
		level ?: "unknown");
	free(level);
}

bool source_advise(struct error *err)
{
	switch (-err->code) {
	case EACCES:
	case EPERM:
		advise_on_permission(err);
		return true;
	case ESRCH:
		error_describe(err, -ESRCH, "the process is not running");
		error_advise(err, "Check its ID with ps.");
		return true;
	case ENOSYS:
		error_advise(err, "Build the kernel with CONFIG_PERF_EVENTS=y.");
		return true;
	case EMFILE:
		error_advise(err, "Raise 'ulimit -n', load fieldprof.ko, or profile with -a.");
		return true;
	case EBUSY:
		error_advise(err, "Stop the other user of the PMU.");
		return true;
	case ENOSPC:
		error_advise(err, "Make the group smaller, or stop another user of the PMU.");
		return true;
	case ENOMEM:
		error_advise(err, "Free some memory, raise 'ulimit -l', or stop another profiler.");
		return true;
	default:
		return false;
	}
}

static const char *advice_on_event(const struct event *event)
{
	if (!*event->pmu)
		return "This kernel has no PMU: check its driver, and the device tree's pmu node. "
		       "'-e cpu-clock' samples on a timer.";
	if (event->exclude_user || event->exclude_kernel)
		return "This PMU lacks the event, or cannot filter it by :u or :k. "
		       "Try without the modifier.";
	return "Choose an event that this PMU has; 'fieldprof list' shows them.";
}

int source_explain(const struct event *event, struct error *err)
{
	if (!source_advise(err))
		error_advise(err, "%s", advice_on_event(event));
	return error_prefix(err, "cannot count %s", event->name);
}
