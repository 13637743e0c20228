// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"
#include "source/source.h"

double total_per_second(const struct fieldprof_total *total)
{
	return (double)total->count * 1e9 / (double)total->running_ns;
}

/* Totals mostly keep their places, so the search starts at @hint. */
static struct fieldprof_total find_total(const total_vec *totals,
					 const struct fieldprof_total *like, size_t hint)
{
	for (size_t i = 0; i < totals->len; i++) {
		const struct fieldprof_total *total = &totals->at[(hint + i) % totals->len];

		if (total->event == like->event && total->cpu == like->cpu)
			return *total;
	}
	return (struct fieldprof_total){};
}

static u64 gain(u64 now, u64 before)
{
	return now > before ? now - before : 0;
}

void totals_advance(total_vec *before, const total_vec *now, total_vec *growth)
{
	growth->len = 0;
	vec_for_each(total, now) {
		struct fieldprof_total old = find_total(before, total, growth->len);

		vec_push(growth, (struct fieldprof_total){
					 .event = total->event,
					 .cpu = total->cpu,
					 .count = gain(total->count, old.count),
					 .enabled_ns = gain(total->enabled_ns, old.enabled_ns),
					 .running_ns = gain(total->running_ns, old.running_ns),
					 .lost = gain(total->lost, old.lost),
					 .throttled = gain(total->throttled, old.throttled),
				 });
	}
	before->len = 0;
	vec_for_each(total, now)
		vec_push(before, *total);
}

u32 source_group(const event_vec *events, const struct event *leader)
{
	u32 members = 0;

	for (size_t i = 0; i < events->len; i++)
		if (event_leader(events, &events->at[i]) == leader)
			members |= 1U << i;
	return members;
}

int source_check_events(const event_vec *events, struct error *err)
{
	if (events->len > FIELDPROF_MAX_EVENTS) {
		error_describe(err, -E2BIG, "too many events: %zu, and the limit is %d",
			       events->len, FIELDPROF_MAX_EVENTS);
		return error_advise(err, "Spread them over several runs.");
	}
	vec_for_each(event, events) {
		u32 least = fieldprof_min_period(event_trigger(event));

		if (event->one_sample &&
		    __builtin_popcount(source_group(events, event)) > FIELDPROF_MAX_GROUP) {
			error_describe(err, -E2BIG, "a group with :S takes at most %d events",
				       FIELDPROF_MAX_GROUP);
			return error_advise(err, "Spread them over several runs.");
		}
		if (!event->period ||
		    (event->period >= least && event->period <= FIELDPROF_MAX_PERIOD))
			continue;
		error_describe(err, -ERANGE, "a period of %llu is out of range for %s",
			       event->period, event->name);
		return error_advise(err, "Choose one from %u to %u, or a rate with -F.", least,
				    FIELDPROF_MAX_PERIOD);
	}
	return 0;
}

bool source_event_cpus(const struct scope *scope, const struct event *event, struct cpuset *cpus)
{
	*cpus = event->cpus;
	if (event->system)
		return true;
	if (scope->tids.len)
		return false;
	cpuset_intersect(cpus, &scope->cpus);
	return true;
}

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
		error_advise(err, "Free some memory, raise 'ulimit -l', or stop another capture.");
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
		return "This PMU lacks the event, or cannot filter it by :u or :k. Try without.";
	return "Choose an event that this PMU has.";
}

int source_explain(const struct event *event, struct error *err)
{
	if (!source_advise(err))
		error_advise(err, "%s", advice_on_event(event));
	return error_prefix(err, "cannot count %s", event->name);
}
