// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "record/plan.h"
#include "record/probe.h"
#include "record/simplify.h"

/* An event that the probe hardly saw may be common in the program to come. */
#define MIN_FIRST_PMU_PERIOD 10000

const struct source_ops *plan_source_named(const char *name)
{
	static const struct source_ops *const sources[] = { &kmod_source, &perf_source };

	array_for_each(ops, sources)
		if (!strcasecmp(name, (*ops)->name))
			return *ops;
	return NULL;
}

bool plan_may_count_kernel(const struct plan *plan)
{
	struct error err;

	return perf_may_count_kernel() || (plan->source != &perf_source && !kmod_check(&err));
}

int plan_choose_source(struct plan *plan, struct warnings *notes, struct error *err)
{
	int ret = plan->source == &perf_source ? 0 : kmod_check(err);

	if (plan->source)
		return ret;
	plan->source = ret ? &perf_source : &kmod_source;
	if (ret && ret != -ENOENT)
		warn(notes, "%s; using perf_event_open instead", err->cause);
	return 0;
}

int plan_fit_scope(struct plan *plan, const struct scope *scope, struct error *err)
{
	event_vec kept = {}, dropped = {};
	struct cpuset cpus;
	int ret = 0;

	vec_for_each(event, &plan->events) {
		bool outside = source_event_cpus(scope, event, &cpus) && !cpuset_count(&cpus);

		vec_push(outside ? &dropped : &kept, *event);
	}
	vec_for_each(event, &dropped) {
		bool elsewhere = false;

		vec_for_each(other, &kept)
			elsewhere |= !strcmp(other->name, event->name);
		if (elsewhere)
			continue;
		error_describe(err, -ENODEV, "none of the chosen CPUs can count %s", event->name);
		ret = error_advise(err, "Choose other CPUs with -C, or another event.");
	}
	vec_free(&plan->events);
	plan->events = kept;
	event_vec_free(&dropped);
	return ret;
}

static const struct event *find_member(const event_vec *events)
{
	vec_for_each(event, events)
		if (!event->one_sample && event_leader(events, event) != event)
			return event;
	return NULL;
}

static bool any_has_one_sample(const event_vec *events)
{
	vec_for_each(event, events)
		if (event->one_sample)
			return true;
	return false;
}

/* Fails with what the module cannot do, unless simpler events give the same numbers. */
static int fit_module(event_vec *events, const struct machine *machine, const struct scope *scope,
		      struct error *err)
{
	const struct event *confined;

	if (find_member(events))
		return error_set(err, -EOPNOTSUPP, "the module cannot keep a group together");
	if (!scope->tids.len)
		return 0;
	if (any_has_one_sample(events))
		return error_set(err, -EOPNOTSUPP,
				 "the module samples a group (:S) only on whole CPUs");
	confined = simplify_confined(machine, events);
	if (confined)
		return error_set(err, -EOPNOTSUPP,
				 "the module cannot follow a thread's %s on one kind of core alone",
				 confined->name);
	return 0;
}

static int fit_source(struct plan *plan, bool forced, const struct machine *machine,
		      const struct scope *scope, struct warnings *notes, struct error *err)
{
	bool module_only = kmod_drives_any(&plan->events);

	if (plan->source != &kmod_source) {
		if (module_only)
			warn(notes, "the module drives this e500's counters itself; "
				    "perf_event_open may count nothing, or be refused");
		return 0;
	}
	forced |= module_only;
	if (forced && find_member(&plan->events)) {
		warn(notes, "the module cannot keep a group together; its events count separately");
		simplify_groups(&plan->events);
	}
	if (!fit_module(&plan->events, machine, scope, err))
		return 0;
	if (module_only)
		return error_advise(err, "Measure whole CPUs with -a, or leave out :S.");
	if (forced)
		return error_advise(err, "Use --source perf, or measure whole CPUs with -a.");
	warn(notes, "%s; using perf_event_open instead", err->cause);
	plan->source = &perf_source;
	return 0;
}

/* ARMv7's driver gives cycles the cycle counter or nothing, even while others are free. */
static void spare_cycle_counter(struct plan *plan, const struct machine *machine)
{
	vec_for_each(event, &plan->events) {
		const struct core *core = catalog_core(machine->catalog, event->core);
		const char *spare =
			json_string_value(catalog_fact(machine->catalog, core, "SpareCycleCode"));
		u64 code;

		if (!spare || !event_is_cycles(event) || !parse_number(spare, &code) ||
		    !probe_is_crowded(plan->source, event))
			continue;
		vec_for_each(cluster, &machine->clusters)
			if (cluster->pmu == event->pmu)
				event->type = cluster->type;
		event->config[0] = code;
	}
}

int plan_counting(struct plan *plan, const struct machine *machine, const struct scope *scope,
		  struct warnings *notes, struct error *err)
{
	bool forced = plan->source;

	vec_for_each(event, &plan->events) {
		event->period = 0;
		event->one_sample = false;
	}
	if (plan_choose_source(plan, notes, err) || plan_fit_scope(plan, scope, err) ||
	    fit_source(plan, forced, machine, scope, notes, err))
		return err->code;
	spare_cycle_counter(plan, machine);
	return source_check_events(&plan->events, err);
}

static int try_event(struct plan *plan, const struct machine *machine, const char *name,
		     struct warnings *notes, struct error *err)
{
	event_vec_free(&plan->events);
	if (event_parse(machine, name, &plan->events, notes, err))
		return err->code;
	spare_cycle_counter(plan, machine);
	return probe_sampling(plan->source, &plan->events, err);
}

/* Tries @name, and tries it for user code alone if the kernel's is forbidden. */
static int try_default(struct plan *plan, const struct machine *machine, const char *name,
		       struct warnings *notes, struct error *err)
{
	char *user_only = mem_printf("%s:u", name);
	int ret;

	ret = try_event(plan, machine, name, notes, err);
	if (ret == -EACCES) {
		ret = try_event(plan, machine, user_only, notes, err);
		if (!ret)
			warn(notes, "no permission to sample the kernel; sampling user code only");
	}
	free(user_only);
	return ret;
}

static int choose_default(struct plan *plan, const struct machine *machine, struct warnings *notes,
			  struct error *err)
{
	struct error pmu_err;

	if (!try_default(plan, machine, "cycles", notes, &pmu_err))
		return 0;
	if (try_default(plan, machine, "cpu-clock", notes, err))
		return err->code;
	warn(notes, "no working PMU (%s); sampling on a timer, cpu-clock, instead", pmu_err.cause);
	return 0;
}

static int check_sampled(const event_vec *events, struct error *err)
{
	vec_for_each(event, events) {
		if (event->system) {
			error_describe(err, -EOPNOTSUPP,
				       "cannot sample %s: %s counts for the whole system, not for "
				       "the code that runs",
				       event->name, event->pmu);
			return error_advise(err, "Count it with 'fieldprof stat'.");
		}
		if (event->period && event_rides(events, event)) {
			error_describe(err, -EINVAL, "%s has a period, but only %s takes samples",
				       event->name, event_leader(events, event)->name);
			return error_advise(err, "Leave out that period, or the group's :S.");
		}
	}
	return 0;
}

static bool needs_rate(const struct event *event)
{
	return event->paced && event_trigger(event) != FIELDPROF_TRIGGER_TIMER;
}

static int set_periods(struct plan *plan, struct error *err)
{
	double per_second[FIELDPROF_MAX_EVENTS];
	bool measure = false;

	vec_for_each(event, &plan->events) {
		if (event_rides(&plan->events, event))
			continue;
		event->period = event->period ?: plan->period;
		event->paced = !event->period;
		if (event->paced && !needs_rate(event))
			event->period = NS_PER_S / plan->hz;
		measure |= needs_rate(event);
	}
	if (source_check_events(&plan->events, err))
		return err->code;
	if (measure && probe_rates(plan->source, &plan->events, per_second, err))
		return err->code;

	for (size_t i = 0; measure && i < plan->events.len; i++) {
		struct event *event = &plan->events.at[i];
		double least =
			event_trigger(event) == FIELDPROF_TRIGGER_PMU ? MIN_FIRST_PMU_PERIOD : 1;

		if (needs_rate(event))
			event->period = (u64)MIN(MAX(per_second[i] / plan->hz, least),
						 FIELDPROF_MAX_PERIOD);
	}
	return 0;
}

static int add_counted(struct plan *plan, const struct scope *scope, struct error *err)
{
	if (!plan->counted.len)
		return 0;
	vec_for_each(event, &plan->counted)
		vec_push(&plan->events, *event);
	vec_free(&plan->counted);
	simplify_repeats(&plan->events);
	return plan_fit_scope(plan, scope, err) ?: source_check_events(&plan->events, err);
}

int plan_sampling(struct plan *plan, const struct machine *machine, const struct scope *scope,
		  struct warnings *notes, struct error *err)
{
	bool forced = plan->source;

	if (check_sampled(&plan->events, err) || plan_choose_source(plan, notes, err))
		return err->code;
	if (!plan->events.len && choose_default(plan, machine, notes, err))
		return err->code;
	/* A report adds up the events that mean the same. */
	simplify_repeats(&plan->events);
	if (plan_fit_scope(plan, scope, err) ||
	    fit_source(plan, forced, machine, scope, notes, err))
		return err->code;
	if (scope->tids.len && scope->inherit && any_has_one_sample(&plan->events))
		warn(notes, "a group with :S does not follow new threads and children; -a does");
	spare_cycle_counter(plan, machine);
	return set_periods(plan, err) ?: add_counted(plan, scope, err);
}
