// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "source/cpus.h"
#include "source/event_probe.h"
#include "source/pmu_trial.h"
#include "measure/plan.h"
#include "measure/simplify_events.h"

/* An event that the probe hardly saw may be common in the program to come. */
#define MIN_FIRST_PMU_PERIOD 10000
#define TIMER "cpu-clock"
#define ON_TIMER "sampling with the timer instead"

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
		return error_set(err, -EOPNOTSUPP, "the module cannot count events as a {group}");
	if (!scope->tids.len)
		return 0;
	if (any_has_one_sample(events) && machine->clusters.len > 1)
		return error_set(err, -EOPNOTSUPP,
				 "with several kinds of core, the module samples a group (:S) only "
				 "on whole CPUs");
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
		warn(notes, "the module cannot count events as a {group}; they count separately");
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
	probe_spare_cycle_counter(plan->source, machine, &plan->events);
	return source_check_events(&plan->events, err);
}

static int try_cycles(const struct plan *plan, const struct machine *machine,
		      const struct scope *scope, event_vec *cycles, const struct cpuset *cpus,
		      struct trial *trial, struct error *err)
{
	struct trial_request request = {
		.machine = machine,
		.source = plan->source,
		.events = cycles,
		.cpus = *cpus,
		.whole_cpus = !scope->tids.len,
		.kind = TRIAL_QUICK,
	};
	struct cpuset allowed = cpus_allowed();

	/* A command starts out with this program's affinity. */
	if (scope->on_exec)
		cpuset_intersect(&request.cpus, &allowed);
	probe_spare_cycle_counter(plan->source, machine, cycles);
	return trial_run(&request, trial, err);
}

/* Makes @name the plan's event, if the kernel takes it. A timer leaves @trial alone. */
static int try_event(struct plan *plan, const struct machine *machine, const struct scope *scope,
		     const char *name, struct trial *trial, struct warnings *notes,
		     struct error *err)
{
	event_vec_free(&plan->events);
	if (event_parse(machine, name, &plan->events, notes, err))
		return err->code;
	if (event_is_cycles(plan->events.at))
		return try_cycles(plan, machine, scope, &plan->events, &scope->cpus, trial, err);
	return probe_sampling(plan->source, &plan->events, err);
}

/* Tries @name, and tries it for user code alone if the kernel's is forbidden. */
static int try_default(struct plan *plan, const struct machine *machine, const struct scope *scope,
		       const char *name, struct trial *trial, struct warnings *notes,
		       struct error *err)
{
	char *user_only = mem_printf("%s:u", name);
	int ret;

	ret = try_event(plan, machine, scope, name, trial, notes, err);
	if (ret == -EACCES) {
		ret = try_event(plan, machine, scope, user_only, trial, notes, err);
		if (!ret)
			warn(notes, "no permission to sample the kernel; sampling user code only");
	}
	free(user_only);
	return ret;
}

static void add_outcome(struct error *fault, const char *outcome)
{
	size_t len = strlen(fault->cause);

	snprintf(fault->cause + len, sizeof(fault->cause) - len, "; %s", outcome);
}

/* They would show as 0, when they were not counted at all. */
static void drop_counted_by_cores(struct plan *plan, const struct machine *machine)
{
	event_vec kept = {};

	vec_for_each(event, &plan->counted)
		if (!event_is_of_core(machine, event))
			vec_push(&kept, event_copy(event));
	event_vec_free(&plan->counted);
	plan->counted = kept;
}

static int choose_default(struct plan *plan, const struct machine *machine,
			  const struct scope *scope, struct warnings *notes, struct error *err)
{
	struct trial trial = {};
	enum symptom symptom;

	if (try_default(plan, machine, scope, "cycles", &trial, notes, err)) {
		error_describe(&plan->fault, -EIO,
			       "no working PMU (%s); sampling on a timer, " TIMER ", instead",
			       err->cause);
		error_advise(&plan->fault, "Run 'fieldprof doctor'.");
		return try_default(plan, machine, scope, TIMER, &trial, notes, err);
	}
	symptom = trial_worst(&trial);
	plan->may_fall_back = !symptom;
	if (!symptom)
		return 0;
	symptom_describe(symptom, machine, "cycles", &trial.cpus[symptom], &plan->fault);
	add_outcome(&plan->fault, ON_TIMER);
	if (symptom == SYMPTOM_ZERO)
		drop_counted_by_cores(plan, machine);
	return try_default(plan, machine, scope, TIMER, &trial, notes, err);
}

int plan_fall_back(struct plan *plan, const struct machine *machine, struct error *fault,
		   struct error *err)
{
	event_vec timer = {};

	if (event_parse(machine, TIMER, &timer, NULL, err))
		return err->code;
	vec_for_each(event, &plan->events) {
		event->period = 0;
		event->paced = false;
	}
	/* A period that the user gave is in cycles, and means nothing to a timer. */
	timer.at->paced = true;
	timer.at->period = NS_PER_S / plan->hz;
	vec_push(&plan->events, *timer.at);
	vec_free(&timer);
	plan->may_fall_back = false;
	add_outcome(fault, ON_TIMER);
	return 0;
}

/* Where the named events need a PMU's interrupt. Returns whether any does without one. */
static bool find_interrupting_cpus(const event_vec *events, struct cpuset *cpus)
{
	bool others = false;

	vec_for_each(event, events) {
		if (event_rides(events, event))
			continue;
		if (event_trigger(event) == FIELDPROF_TRIGGER_PMU)
			cpus_join(cpus, &event->cpus);
		else
			others = true;
	}
	return others;
}

/* A named event may be too rare to try, so cycles stand in for it. Fails if it is hopeless. */
static int judge_named(struct plan *plan, const struct machine *machine, const struct scope *scope,
		       struct trial *trial, bool has_other_events, struct error *err)
{
	enum symptom symptom;

	/* They may be given back at any moment, and the watch on whole CPUs will tell. */
	cpus_join(&trial->untried, &trial->cpus[SYMPTOM_HELD]);
	if (!scope->tids.len)
		trial->cpus[SYMPTOM_HELD] = (struct cpuset){};
	symptom = trial_worst(trial);
	if (!symptom)
		return 0;
	symptom_describe(symptom, machine, "cycles", &trial->cpus[symptom], &plan->fault);
	plan->faulty_cpus = trial->cpus[symptom];
	if (has_other_events || cpuset_count(&trial->cpus[SYMPTOM_NONE]) ||
	    cpuset_count(&trial->untried)) {
		add_outcome(&plan->fault, "the PMU's samples from those CPUs will be missing");
		return 0;
	}
	*err = plan->fault;
	add_outcome(err, "only a timer can sample here (-e " TIMER ")");
	return err->code;
}

static int check_named(struct plan *plan, const struct machine *machine, const struct scope *scope,
		       struct error *err)
{
	struct cpuset cpus = {}, bare = cpus_without_pmu(machine);
	bool has_other_events = find_interrupting_cpus(&plan->events, &cpus);
	const char *name;
	event_vec cycles = {};
	struct trial trial;
	int ret;

	if (!cpuset_count(&cpus))
		return 0;
	name = plan_may_count_kernel(plan) ? "cycles" : "cycles:u";
	cpus_join(&cpus, &bare);
	cpuset_intersect(&cpus, &scope->cpus);
	ret = event_parse(machine, name, &cycles, NULL, err) ?:
		      try_cycles(plan, machine, scope, &cycles, &cpus, &trial, err);
	event_vec_free(&cycles);
	/* A refusal is better explained when the named events meet it. */
	return ret ? 0 : judge_named(plan, machine, scope, &trial, has_other_events, err);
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
			error_describe(err, -EINVAL,
				       "%s has a period, but only %s takes samples, as the "
				       "leader of a group with :S",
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

static int add_counted(struct plan *plan, bool forced, const struct machine *machine,
		       const struct scope *scope, struct warnings *notes, struct error *err)
{
	if (!plan->counted.len)
		return 0;
	vec_for_each(event, &plan->counted)
		vec_push(&plan->events, *event);
	vec_free(&plan->counted);
	simplify_repeats(&plan->events);
	if (plan_fit_scope(plan, scope, err) ||
	    fit_source(plan, forced, machine, scope, notes, err))
		return err->code;
	return source_check_events(&plan->events, err);
}

int plan_sampling(struct plan *plan, const struct machine *machine, const struct scope *scope,
		  struct warnings *notes, struct error *err)
{
	bool forced = plan->source, named = plan->events.len;

	if (check_sampled(&plan->events, err) || plan_choose_source(plan, notes, err))
		return err->code;
	if (!named && choose_default(plan, machine, scope, notes, err))
		return err->code;
	/* A report adds up the events that mean the same. */
	simplify_repeats(&plan->events);
	if (plan_fit_scope(plan, scope, err) ||
	    fit_source(plan, forced, machine, scope, notes, err))
		return err->code;
	if (plan->source == &perf_source && scope->tids.len && scope->inherit &&
	    any_has_one_sample(&plan->events))
		warn(notes, "a group with :S does not follow new threads and children; use -a to "
			    "include them");
	if (named && check_named(plan, machine, scope, err))
		return err->code;
	probe_spare_cycle_counter(plan->source, machine, &plan->events);
	return set_periods(plan, err) ?: add_counted(plan, forced, machine, scope, notes, err);
}
