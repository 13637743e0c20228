// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/units.h"
#include "doctor/watch.h"
#include "record/attribute.h"
#include "record/counter_file.h"
#include "record/origin.h"
#include "record/pace.h"
#include "record/recorder.h"
#include "source/hotplug.h"
#include "source/sideband.h"
#include "track/proc.h"
#include "unwind/walker.h"

/* Ticks come quickly while the periods settle, and then leave the board alone. */
#define FIRST_TICK_NS (20 * NS_PER_MS)
#define UNSETTLED_TICK_NS (250 * NS_PER_MS)
#define LAST_TICK_NS NS_PER_S
/* From when a CPU can run tasks until the kernel's announcement of it has woken us. */
#define ANNOUNCEMENT_DELAY_NS (100 * NS_PER_MS)

struct recorder {
	struct recorder_config config;
	struct scope scope;
	struct hotplug *hotplug;
	struct sideband *sideband;
	struct source *source;
	struct tracker *tracker;
	struct kernel *kernel;
	struct attributor *attributor;
	struct pace pace;
	struct watch watch;
	counter_file_vec counters;

	struct window window;
	u64 window_end_ns; /* this and the other times here are CLOCK_MONOTONIC */
	struct anchor anchor;
	size_t nr_notes; /* that the window's origin has */
	total_vec totals;
	total_vec totals_at_start; /* of the window */

	u64 ticked_ns;
	u64 tick_interval_ns;
	u64 samples_since_tick;
	u64 flood_samples; /* more than a tick should bring */
};

static void distrust_rules(struct recorder *recorder, u32 pid, u64 time_ns)
{
	if (recorder->config.plan->stacks)
		walker_distrust(attributor_walker(recorder->attributor), pid, time_ns);
}

static void rescan(struct recorder *recorder, u64 gap_ns)
{
	distrust_rules(recorder, 0, gap_ns);
	proc_scan(recorder->tracker, gap_ns);
}

static void take_mapping(struct recorder *recorder, const struct news *news)
{
	struct mapping mapping = {
		.start = news->start,
		.end = news->end,
		.offset = news->offset,
		.inode = news->inode,
		.device = news->device,
		.since_ns = news->time_ns,
		.path = news->name,
	};

	if (tracker_map(recorder->tracker, news->pid, &mapping))
		distrust_rules(recorder, news->pid, news->time_ns);
}

static void take_news(void *context, const struct news *news)
{
	struct recorder *recorder = context;
	struct tracker *tracker = recorder->tracker;

	switch (news->kind) {
	case NEWS_FORK:
		tracker_fork(tracker, news->time_ns, news->pid, news->tid, news->parent_pid,
			     news->parent_tid);
		break;
	case NEWS_EXEC:
		tracker_exec(tracker, news->time_ns, news->pid, news->name);
		break;
	case NEWS_RENAME:
		tracker_rename(tracker, news->time_ns, news->pid, news->tid, news->name);
		break;
	case NEWS_MAP:
		take_mapping(recorder, news);
		break;
	case NEWS_EXIT:
		tracker_exit(tracker, news->time_ns, news->tid);
		break;
	}
}

static void follow_tasks(struct recorder *recorder)
{
	u64 gap_ns = sideband_drain(recorder->sideband, take_news, recorder);

	if (!gap_ns)
		return;
	warn(recorder->config.notes,
	     "news of processes was lost, so some short-lived ones show as [unknown]");
	rescan(recorder, gap_ns);
}

/* No CPU has come online unnoticed before @since_ns. */
static void follow_cpus(struct recorder *recorder, u64 since_ns)
{
	const struct source_ops *ops = recorder->source->ops;
	struct cpuset fresh;

	if (!hotplug_find_fresh(recorder->hotplug, &fresh))
		return;
	watch_disturb(&recorder->watch);
	follow_tasks(recorder);
	for_each_cpu(cpu, &fresh)
		sideband_renew_cpu(recorder->sideband, cpu);
	warn(recorder->config.notes,
	     "a CPU came online, so some short-lived processes may show as [unknown]");
	rescan(recorder, since_ns);
	if (ops->renew_cpu)
		for_each_cpu(cpu, &fresh)
			ops->renew_cpu(recorder->source, cpu);
}

static void take_samples(void *context, int cpu, const void *records, size_t len)
{
	struct recorder *recorder = context;
	size_t count;

	follow_tasks(recorder);
	count = attributor_add(recorder->attributor, cpu, records, len);
	recorder->samples_since_tick += count;
	watch_add_batch(&recorder->watch, cpu, count);
}

static void describe_events(struct recorder *recorder)
{
	struct dict *dict = recorder->config.dict;

	vec_for_each(event, &recorder->config.plan->events) {
		struct window_event described = { .name = dict_add_string(dict, event->name) };

		described.meaning = dict_add_string(dict, event->meaning);
		described.pmu = dict_add_string(dict, event->pmu);
		described.core = dict_add_string(dict, event->core);
		vec_push(&recorder->window.events, described);
	}
}

static void load_kernel(struct recorder *recorder)
{
	bool sampled = false;

	vec_for_each(event, &recorder->config.plan->events)
		sampled |= !event->exclude_kernel;
	if (!sampled)
		return;
	recorder->kernel = kernel_load("");
	if (kernel_has_names(recorder->kernel))
		return;
	warn(recorder->config.notes,
	     "kernel functions have no names: /proc/kallsyms is missing, or hides its addresses "
	     "from this user (kernel.kptr_restrict); report with -k vmlinux or -k System.map%s",
	     kernel_has_base(recorder->kernel) ?
		     "" :
		     ". With KASLR, and for modules, record as root with fieldprof.ko loaded");
}

static void describe_window(struct recorder *recorder)
{
	const struct recorder_config *config = &recorder->config;
	struct window *window = &recorder->window;

	window->origin = origin_describe(config->dict, config->machine, config->plan->source->name,
					 config->board, config->labels);
	if (config->plan->stacks)
		window->origin = dict_add_property(config->dict, window->origin, "stacks", "yes");
	if (!recorder->scope.tids.len)
		window->origin =
			dict_add_property(config->dict, window->origin, "whole_cpus", "yes");
	recorder->nr_notes = 0;
	window->events.len = 0;
	describe_events(recorder);
}

static void prepare_attributor(struct recorder *recorder)
{
	const struct recorder_config *config = &recorder->config;

	recorder->attributor = attributor_new(recorder->tracker, recorder->kernel, config->dict,
					      &recorder->window);
	if (config->plan->stacks)
		attributor_expect_stacks(recorder->attributor, getpid());
}

static void prepare_window(struct recorder *recorder)
{
	struct window *window = &recorder->window;

	window_start_stream(window);
	window->keys = WINDOW_HAS_ALL;
	if (recorder->config.slice_ns)
		window->keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	describe_window(recorder);
	prepare_attributor(recorder);
}

static void begin_window(struct recorder *recorder)
{
	const struct recorder_config *config = &recorder->config;

	recorder->window_end_ns = recorder->ticked_ns + config->window_ns;
	if (config->slice_ns)
		attributor_slice(recorder->attributor, recorder->ticked_ns, config->slice_ns);
}

static void prepare_ticks(struct recorder *recorder)
{
	const struct plan *plan = recorder->config.plan;
	u64 cpus = cpuset_count(&recorder->scope.cpus), sampled = 0;
	bool all_paced = true, any_paced = false;

	vec_for_each(event, &plan->events) {
		all_paced &= event->paced || !event->period;
		any_paced |= event->paced;
		sampled += event->period || event->one_sample;
	}
	recorder->pace.hz = plan->hz;
	recorder->pace.coarse = recorder->config.slice_ns;
	recorder->tick_interval_ns = any_paced ? FIRST_TICK_NS : LAST_TICK_NS;
	recorder->flood_samples = all_paced ? 2 * cpus * sampled * plan->hz : U64_MAX;
	recorder->ticked_ns = clock_ns(CLOCK_MONOTONIC);
	recorder->window.start_ns = clock_ns(CLOCK_BOOTTIME);
	begin_window(recorder);
}

static int open_source(struct recorder *recorder, struct error *err)
{
	const struct recorder_config *config = &recorder->config;
	const struct plan *plan = config->plan;
	struct source_config source_config = {
		.events = &plan->events,
		.scope = &recorder->scope,
		.epoll_fd = run_epoll_fd(config->run),
		.take_samples = take_samples,
		.context = recorder,
		.stacks = plan->stacks,
		.prompt = config->slice_ns,
		.may_repeat = !config->slice_ns,
	};

	recorder->source = run_attach(config->run, plan->source, &source_config, &recorder->scope,
				      config->notes, err);
	prepare_ticks(recorder);
	watch_init(&recorder->watch, config->machine, &plan->events, recorder->ticked_ns);
	recorder->watch.excused = plan->faulty_cpus;
	return recorder->source ? 0 : err->code;
}

static int start(struct recorder *recorder, struct error *err)
{
	const struct recorder_config *config = &recorder->config;
	const struct cpuset *cpus = &config->machine->cpus;
	int epoll_fd = run_epoll_fd(config->run);

	if (run_scope(config->run, config->machine, &recorder->scope, err) ||
	    plan_sampling(config->plan, config->machine, &recorder->scope, config->notes, err))
		return err->code;
	load_kernel(recorder);
	prepare_window(recorder);

	/* In this order, so that whatever changes is either in the scan or in the news. */
	recorder->hotplug = hotplug_open(cpus, epoll_fd);
	recorder->sideband = sideband_open(cpus, &recorder->scope, epoll_fd, err);
	if (!recorder->sideband)
		return err->code;
	if (!run_is_of_command(config->run))
		proc_scan(recorder->tracker, 0);

	if (counter_files_open(&recorder->counters, config->counters, err) && !config->slice_ns)
		return err->code;
	if (open_source(recorder, err))
		return err->code;
	if (config->plan->fault.code)
		config->take_fault(config->context, &config->plan->fault, true);
	return 0;
}

struct recorder *recorder_open(const struct recorder_config *config, struct error *err)
{
	struct recorder *recorder = mem_new(struct recorder);

	recorder->config = *config;
	recorder->tracker = tracker_new();
	window_init(&recorder->window);
	if (!start(recorder, err))
		return recorder;
	recorder_close(recorder);
	return NULL;
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	if (recorder->source)
		recorder->source->ops->close(recorder->source);
	sideband_close(recorder->sideband);
	hotplug_close(recorder->hotplug);
	attributor_free(recorder->attributor);
	kernel_free(recorder->kernel);
	tracker_free(recorder->tracker);
	pace_free(&recorder->pace);
	watch_free(&recorder->watch);
	counter_files_free(&recorder->counters);
	window_free(&recorder->window);
	vec_free(&recorder->totals);
	vec_free(&recorder->totals_at_start);
	vec_free(&recorder->scope.tids);
	free(recorder);
}

/* A thread's counts are not by CPU, but a report must know where an event could be counted. */
static void add_cpus_of_threads(struct recorder *recorder)
{
	const event_vec *events = &recorder->config.plan->events;

	for (u32 i = 0; i < events->len; i++)
		for_each_cpu(cpu, &events->at[i].cpus)
			window_total(&recorder->window, i, cpu);
}

static void add_totals(struct recorder *recorder)
{
	total_vec growth = {};

	totals_advance(&recorder->totals_at_start, &recorder->totals, &growth);
	vec_for_each(total, &growth)
		vec_push(&recorder->window.totals,
			 (struct window_total){
				 .event = total->event,
				 .cpu = total->cpu == FIELDPROF_ANY_CPU ? WINDOW_ANY_CPU :
									  (u32)total->cpu,
				 .lost = total->lost,
				 .throttled = total->throttled,
				 .count = total->count,
				 .enabled_ns = total->enabled_ns,
				 .running_ns = total->running_ns,
			 });
	vec_free(&growth);
	if (recorder->scope.tids.len)
		add_cpus_of_threads(recorder);
	window_count_recorded(&recorder->window);
}

/* Context: straight after a flush, so that the rows and the totals cover the same time. */
static int close_window(struct recorder *recorder, struct error *err)
{
	const struct recorder_config *config = &recorder->config;
	struct window *window = &recorder->window;
	struct anchor now = origin_anchor(config->dict, window->origin);
	bool anchored = !recorder->anchor.boottime_ns || anchors_disagree(&recorder->anchor, &now);
	int ret;

	window->end_ns = now.boottime_ns;
	if (anchored)
		recorder->anchor = now;
	add_totals(recorder);
	counter_files_read(&recorder->counters, config->dict, window, config->notes);
	while (!config->slice_ns && recorder->nr_notes < config->notes->texts.len)
		window->origin = dict_add_property(config->dict, window->origin, "note",
						   config->notes->texts.at[recorder->nr_notes++]);

	ret = config->take_window(config->context, window, anchored ? &now : NULL, err);
	window_advance(window);
	attributor_reset(recorder->attributor);
	begin_window(recorder);
	if (ret != RECORDER_DICT_REPLACED)
		return ret;
	describe_window(recorder);
	attributor_forget_ids(recorder->attributor);
	return 0;
}

static int flush(struct recorder *recorder, struct error *err)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC), flushed_ns;

	follow_cpus(recorder, recorder->ticked_ns);
	if (recorder->source->ops->flush(recorder->source, &recorder->totals, &flushed_ns, err))
		return err->code;
	tracker_forget(recorder->tracker, flushed_ns);
	walker_rest(attributor_walker(recorder->attributor), flushed_ns);
	if (recorder->kernel && kernel_refresh(recorder->kernel))
		attributor_reset(recorder->attributor);
	recorder->ticked_ns = now_ns;
	recorder->samples_since_tick = 0;
	return 0;
}

/* The tracker goes on, so no process is lost. What the old capture was taught goes with it. */
static int fall_back(struct recorder *recorder, struct error *fault, struct error *err)
{
	const struct recorder_config *config = &recorder->config;

	if (recorder_finish(recorder, err))
		return err->code;
	recorder->source->ops->close(recorder->source);
	recorder->source = NULL;
	if (plan_fall_back(config->plan, config->machine, fault, err))
		return err->code;
	config->take_fault(config->context, fault, true);

	recorder->totals_at_start.len = 0;
	watch_free(&recorder->watch);
	attributor_restart(recorder->attributor);
	recorder->window.events.len = 0;
	describe_events(recorder);
	return open_source(recorder, err);
}

static int tick(struct recorder *recorder, struct error *err)
{
	const struct recorder_config *config = &recorder->config;
	enum symptom symptom;
	struct error fault;
	bool unsettled;

	if (flush(recorder, err))
		return err->code;
	symptom = watch_check(&recorder->watch, &recorder->totals, recorder->ticked_ns, &fault);
	/* New counters could not find all the children that have inherited the old ones. */
	if (symptom > SYMPTOM_SHORT && config->plan->may_fall_back && !recorder->scope.tids.len)
		return fall_back(recorder, &fault, err);
	if (symptom)
		config->take_fault(config->context, &fault, false);
	unsettled = pace_adjust(&recorder->pace, recorder->source, &recorder->config.plan->events,
				&recorder->totals, recorder->ticked_ns);
	recorder->tick_interval_ns =
		MIN(2 * recorder->tick_interval_ns, unsettled ? UNSETTLED_TICK_NS : LAST_TICK_NS);
	return recorder->ticked_ns >= recorder->window_end_ns ? close_window(recorder, err) : 0;
}

u64 recorder_due_ns(const struct recorder *recorder)
{
	u64 tick_ns =
		MIN(recorder->ticked_ns + recorder->tick_interval_ns, recorder->watch.recheck_ns);

	return MIN(tick_ns, recorder->window_end_ns);
}

/* Context: outside the source's callbacks. Samples come in during the call, with new lessons. */
static int teach(struct recorder *recorder, struct error *err)
{
	struct walker *walker = attributor_walker(recorder->attributor);
	struct lessons lessons = walker_take_lessons(walker);
	struct source *source = recorder->source;
	int ret = 0;

	if (source->ops->teach && (lessons.rules.len || lessons.forget))
		ret = source->ops->teach(source, lessons.rules.at, lessons.rules.len,
					 lessons.forget, err);
	if (lessons.forget)
		walker_forgotten(walker, clock_ns(CLOCK_MONOTONIC));
	vec_free(&lessons.rules);
	return ret;
}

static int handle_wakeup(struct recorder *recorder, struct error *err)
{
	if (hotplug_announced(recorder->hotplug)) {
		u64 woken_ns = MIN(clock_ns(CLOCK_MONOTONIC), recorder_due_ns(recorder));

		follow_cpus(recorder, MAX(woken_ns, recorder->ticked_ns + ANNOUNCEMENT_DELAY_NS) -
					      ANNOUNCEMENT_DELAY_NS);
		return tick(recorder, err);
	}
	follow_tasks(recorder);
	if (recorder->source->ops->drain(recorder->source, err))
		return err->code;
	if (recorder->samples_since_tick > recorder->flood_samples ||
	    clock_ns(CLOCK_MONOTONIC) >= recorder_due_ns(recorder))
		return tick(recorder, err);
	return 0;
}

int recorder_step(struct recorder *recorder, struct error *err)
{
	int ret = handle_wakeup(recorder, err);

	/* A fall-back that fails leaves no source. */
	return ret || !recorder->source ? ret : teach(recorder, err);
}

int recorder_finish(struct recorder *recorder, struct error *err)
{
	if (recorder->source->ops->stop(recorder->source, err) || flush(recorder, err))
		return err->code;
	return close_window(recorder, err);
}

int recorder_run(struct recorder *recorder, struct error *err)
{
	int ret = 0;

	while (!ret && run_wait(recorder->config.run, recorder_due_ns(recorder)))
		ret = recorder_step(recorder, err);
	return ret ?: recorder_finish(recorder, err);
}
