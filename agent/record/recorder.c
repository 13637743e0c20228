// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/units.h"
#include "record/boot_replay.h"
#include "record/recorder_state.h"
#include "record/thread_search.h"
#include "record/thread_snapshot.h"
#include "record/window_head.h"
#include "tables/table_cache.h"

/* Ticks come quickly while the periods settle, and then leave the board alone. */
#define FIRST_TICK_NS (20 * NS_PER_MS)
#define UNSETTLED_TICK_NS (250 * NS_PER_MS)
#define LAST_TICK_NS NS_PER_S
/* From when a CPU can run tasks until the kernel's announcement of it has woken us. */
#define ANNOUNCEMENT_DELAY_NS (100 * NS_PER_MS)
/* So long before a window ends, what its samples still wait for is made. */
#define URGENT_NS NS_PER_S
/* A gap in a --counter costs --per the whole of its window. */
#define COUNTERS_WINDOW_NS NS_PER_S
#define BENCH_TABLES_BYTES (32U << 20)
#define BENCH_TABLES_RAM_SHARE 16
#define BENCH_TRACE_ENTRIES 200000
#define BENCH_WAITS_ROOM 16

struct table_options recorder_bench_tables(void)
{
	u64 ram_bytes = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize();

	return (struct table_options){
		.folder = table_cache_default_folder(),
		.folder_bytes = TABLE_CACHE_BYTES,
		.memory_bytes = MIN(BENCH_TABLES_BYTES, ram_bytes / BENCH_TABLES_RAM_SHARE),
		.pace = TABLES_WHEN_WORTHWHILE,
	};
}

/* No CPU has come online unnoticed before @since_ns. */
static void follow_cpus(struct recorder *recorder, u64 since_ns)
{
	const struct source_ops *ops = recorder->source->ops;
	struct cpuset fresh;

	if (!hotplug_find_fresh(recorder->hotplug, &fresh))
		return;
	watch_disturb(&recorder->watch);
	if (ops->renew_cpus)
		ops->renew_cpus(recorder->source, &fresh, since_ns);
	else
		warn(recorder->config.notes, "a CPU came online, and is sampled again");
}

/* They go in as samples, so that every view has the row and the others get their true shares. */
static void take_unsampled(void *context, int cpu, u32 event, u32 period, u64 nr_periods)
{
	struct recorder *recorder = context;
	struct dict *dict = recorder->dict;
	u32 frame = dict_add_named_frame(dict, dict_add_binary(dict, UNSAMPLED_NAME, ""),
					 UNSAMPLED_NAME);
	struct resolved_sample sample = {
		.time_ns = recorder->ticked_ns,
		.period = period,
		.task = dict_add_task(dict, UNSAMPLED_NAME, UNSAMPLED_NAME, 0, 0),
		.stack = dict_add_stack(dict, ID_NONE, frame),
		.cpu = cpu,
		.event = event,
		.context = CONTEXT_USER,
	};

	while (nr_periods--)
		recorder->sink->take(recorder->sink, &sample, 1);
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
	     "from this user (kernel.kptr_restrict); report with -k vmlinux%s",
	     kernel_landmarks(recorder->kernel) ?
		     " or -k System.map" :
		     ". If the kernel uses KASLR, or to name code in modules or have a System.map "
		     "checked, record as root with fieldprof.ko loaded");
}

static enum switch_detail wanted_switches(const struct plan *plan)
{
	return plan->off_cpu ? SWITCHES_WITH_STACKS : plan->traces ? SWITCHES_TIMED : SWITCHES_NONE;
}

static struct sample_sink *prepare_sink(struct recorder *recorder)
{
	const struct recorder_config *config = &recorder->config;

	window_sink_init(&recorder->window_sink, &recorder->window, config->slice_ns);
	if (!wanted_switches(config->plan) && !config->cuts_exactly)
		return &recorder->window_sink.sink;
	recorder->sequencer = sequencer_new(&(struct sequencer_config){
		.switches = wanted_switches(config->plan),
		.cpus = recorder->scope.cpus,
		.is_of_cpus = !recorder->scope.tids.len,
		.spares_newcomers = config->spares_newcomers,
		.slice_ns = config->slice_ns,
		.keeps_trace = config->plan->traces,
		.drops_excess = config->keeps_time,
		.max_trace_entries = config->max_trace_entries ?: BENCH_TRACE_ENTRIES,
		.waits_room = config->waits_room ?: BENCH_WAITS_ROOM,
	});
	return sequencer_sink(recorder->sequencer);
}

static void prepare_resolver(struct recorder *recorder)
{
	const struct recorder_config *config = &recorder->config;

	recorder->sink = prepare_sink(recorder);
	recorder->resolver = resolver_new(&(struct resolver_config){
		.sink = recorder->sink,
		.kernel = recorder->kernel,
		.stacks = config->plan->stacks,
		.usual_stacks = config->usual_rows * (config->plan->stacks ? 2 : 1),
		.omits_task_ids = config->omits_task_ids,
		.omits_kernel_offsets = config->omits_kernel_offsets,
		.preloads = config->outlasts_starvation,
		.may_outrun_load = run_is_of_command(config->run) && !config->outlasts_starvation,
		.tables = config->tables,
	});
	recorder->dict = resolver_dict(recorder->resolver);
	recorder->has_new_ids = true;
}

void recorder_prepare(struct recorder *recorder)
{
	struct window *window = &recorder->window;

	prepare_resolver(recorder);
	window_start_stream(window);
	if (!recorder->sequencer)
		id_table_preallocate(&window->rows, recorder->config.usual_rows);
	window->keys = WINDOW_HAS_ALL | WINDOW_HAS_ANCESTRY;
	if (recorder->config.plan->args)
		window->keys |= WINDOW_HAS_COMMAND;
	if (recorder->config.omits_task_ids)
		window->keys &= ~(WINDOW_HAS_PID | WINDOW_HAS_TID);
	if (recorder->config.slice_ns)
		window->keys &= ~WINDOW_HAS_CPU;
	recorder_describe_window(recorder);
}

/* The source was opened after @asked_ns. A busy board may have kept this process waiting since. */
static void prepare_ticks(struct recorder *recorder, u64 asked_ns)
{
	const struct plan *plan = recorder->config.plan;
	u64 cpus = cpuset_count(&recorder->scope.cpus), sampled = 0;
	u64 now_ns = clock_ns(CLOCK_MONOTONIC), boot_ns = clock_ns(CLOCK_BOOTTIME);
	u64 started_ns = recorder->source ? recorder->source->started_ns : 0;
	bool all_paced = true, any_paced = false;

	/* In a time namespace, the source's clock is not ours. */
	if (started_ns < asked_ns || started_ns > now_ns)
		started_ns = now_ns;
	vec_for_each(event, &plan->events) {
		all_paced &= event->paced || !event->period;
		any_paced |= event->paced;
		sampled += event->period || event->one_sample;
	}
	recorder->rate.hz = plan->hz;
	recorder->rate.coarse = recorder->config.has_coarse_periods;
	recorder->tick_interval_ns = any_paced ? FIRST_TICK_NS : LAST_TICK_NS;
	recorder->flood_samples = all_paced ? 2 * cpus * sampled * plan->hz : U64_MAX;
	recorder->judged_ns = recorder->ticked_ns = recorder->ended_ns = started_ns;
	starvation_free(&recorder->starvation);
	if (recorder->config.outlasts_starvation)
		starvation_init(&recorder->starvation, "", recorder->ticked_ns);
	recorder->window.start_ns = boot_ns - (now_ns - started_ns);
	recorder->window_end_ns = recorder->lost_switches = 0;
	recorder_begin_window(recorder);
	if (recorder->sequencer)
		sequencer_begin(recorder->sequencer, recorder->dict, &recorder->window,
				recorder->ticked_ns);
}

static int search_threads(struct recorder *recorder, struct error *err)
{
	return recorder->sequencer ? thread_search(recorder->sequencer, recorder->resolver,
						   recorder->source, &recorder->scope, err) :
				     0;
}

static int open_source(struct recorder *recorder, struct boot_replay *boot, struct error *err)
{
	const struct recorder_config *config = &recorder->config;
	const struct plan *plan = config->plan;
	struct source_config source_config = {
		.events = &plan->events,
		.scope = &recorder->scope,
		.epoll_fd = run_epoll_fd(config->run),
		.take_samples = recorder_take_samples,
		.take_unsampled = take_unsampled,
		.between_batches = recorder_catch_up,
		.context = recorder,
		.lasting_hz = config->outlasts_starvation ? plan->hz : 0,
		.stacks = plan->stacks,
		.prompt = config->sends_promptly,
		.times = config->slice_ns || recorder->sequencer,
		.feeds_box = config->feeds_box && !recorder->scope.tids.len,
		.args = plan->args,
		.switches = wanted_switches(plan),
		.all_cpus = &config->machine->cpus,
		.notes = config->notes,
	};
	u64 asked_ns = clock_ns(CLOCK_MONOTONIC);

	recorder->source = run_attach(config->run, plan->source, &source_config, &recorder->scope,
				      config->notes, err);
	resolver_set_source(recorder->resolver, recorder->source, plan->events.len);
	prepare_ticks(recorder, asked_ns);
	watch_init(&recorder->watch, config->machine, &plan->events, recorder->ticked_ns);
	if (boot_replay_finish(boot, recorder->ticked_ns, err) || !recorder->source)
		return err->code;
	recorder_resolve_held(recorder);
	/* A count that comes from samples is zero whenever a task runs too briefly for one. */
	recorder->watch.excused = recorder->source->counts_by_samples ? config->machine->cpus :
									plan->faulty_cpus;
	return search_threads(recorder, err);
}

static int start(struct recorder *recorder, struct error *err)
{
	const struct recorder_config *config = &recorder->config;
	struct boot_replay *boot;

	if (run_scope(config->run, config->machine, &recorder->scope, err) ||
	    plan_sampling(config->plan, config->machine, &recorder->scope, config->notes, err))
		return err->code;
	load_kernel(recorder);
	boot = boot_replay_open(recorder);
	recorder_prepare(recorder);
	recorder->hotplug = hotplug_open(&config->machine->cpus, run_epoll_fd(config->run));
	if (open_source(recorder, boot, err))
		return err->code;
	if (counter_files_open(&recorder->counters, config->counters, err) &&
	    !config->spares_bad_counters)
		return err->code;
	if (config->plan->fault.code)
		config->take_fault(config->context, &config->plan->fault, true);
	return 0;
}

struct recorder *recorder_open(const struct recorder_config *config, struct error *err)
{
	struct recorder *recorder = mem_new(struct recorder);

	recorder->config = *config;
	if (config->counters->len)
		recorder->config.window_ns = MIN(config->window_ns, COUNTERS_WINDOW_NS);
	window_init(&recorder->window);
	if (!start(recorder, err))
		return recorder;
	recorder_close(recorder);
	return NULL;
}

struct dict *recorder_dict(struct recorder *recorder)
{
	return recorder->dict;
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	thread_snapshot_end(recorder, false);
	if (recorder->source)
		recorder->source->ops->close(recorder->source);
	hotplug_close(recorder->hotplug);
	resolver_free(recorder->resolver);
	sequencer_free(recorder->sequencer);
	kernel_free(recorder->kernel);
	starvation_free(&recorder->starvation);
	rate_control_free(&recorder->rate);
	watch_free(&recorder->watch);
	counter_files_free(&recorder->counters);
	window_free(&recorder->window);
	vec_free(&recorder->held);
	vec_free(&recorder->totals);
	vec_free(&recorder->totals_at_start);
	vec_free(&recorder->scope.tids);
	free(recorder);
}

u64 recorder_take_lost_switches(struct recorder *recorder)
{
	u64 before = recorder->lost_switches, lost = 0;
	size_t kept = 0;

	vec_for_each(total, &recorder->totals)
		if (total->event < recorder->config.plan->events.len)
			recorder->totals.at[kept++] = *total;
		else
			lost += total->lost;
	recorder->totals.len = kept;
	recorder->lost_switches = MAX(lost, before);
	return recorder->lost_switches - before;
}

/* @stopped_ns is 0 while the source runs. */
static int flush(struct recorder *recorder, u64 stopped_ns, struct error *err)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC), flushed_ns;
	struct source *source = recorder->source;

	follow_cpus(recorder, recorder->ticked_ns);
	if (source->ops->flush(source, &recorder->totals, &flushed_ns, err))
		return err->code;
	recorder_catch_up(recorder);
	if (recorder->sequencer)
		sequencer_add_flush(recorder->sequencer,
				    &(struct flush){ stopped_ns ?: flushed_ns,
						     clock_ns(CLOCK_MONOTONIC),
						     recorder_take_lost_switches(recorder),
						     source->tells_outsiders, stopped_ns });
	resolver_check_modules(recorder->resolver);
	recorder->ticked_ns = now_ns;
	recorder->samples_since_tick = 0;
	return 0;
}

int recorder_flush(struct recorder *recorder, struct error *err)
{
	return flush(recorder, 0, err);
}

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
	window_head_set_events(&recorder->window, recorder->dict, config->plan);
	return open_source(recorder, NULL, err);
}

static void read_counters(struct recorder *recorder)
{
	u64 pause_ns = counter_files_read(&recorder->counters);

	recorder->reread_ns = pause_ns ? clock_ns(CLOCK_MONOTONIC) + pause_ns : 0;
}

/* Puts off the window's end, unless all have been read or it has waited long enough. */
static bool await_counters(struct recorder *recorder)
{
	u64 now_ns;

	if (!recorder->reread_ns)
		return false;
	now_ns = clock_ns(CLOCK_MONOTONIC);
	recorder->overdue_since_ns = recorder->overdue_since_ns ?: now_ns;
	recorder->window_end_ns = recorder->reread_ns;
	return now_ns - recorder->overdue_since_ns < COUNTER_PATIENCE_NS;
}

/* This is no tick, as so short a span says nothing of the rate or of the PMU. */
static int retry_counters(struct recorder *recorder, struct error *err)
{
	read_counters(recorder);
	if (!recorder->overdue_since_ns || await_counters(recorder))
		return 0;
	return flush(recorder, 0, err) ?: recorder_turn_window(recorder, err);
}

/* Returns whether a fault of the PMU calls for another event. */
static bool judge(struct recorder *recorder, struct error *fault)
{
	const struct recorder_config *config = &recorder->config;
	enum symptom symptom =
		watch_check(&recorder->watch, &recorder->totals, recorder->ticked_ns, fault);
	bool unsettled;

	recorder->judged_ns = recorder->ticked_ns;
	/* New counters could not find all the children that have inherited the old ones. */
	if (symptom > SYMPTOM_SHORT && config->plan->may_fall_back && !recorder->scope.tids.len)
		return true;
	unsettled = rate_control_adjust(&recorder->rate, recorder->source, &config->plan->events,
					&recorder->totals, recorder->ticked_ns);
	/* A source that holds the rate itself takes fewer samples than a wrong period calls for. */
	if (symptom && !(symptom == SYMPTOM_SHORT && unsettled && config->outlasts_starvation))
		config->take_fault(config->context, fault, false);
	recorder->tick_interval_ns =
		MIN(2 * recorder->tick_interval_ns, unsettled ? UNSETTLED_TICK_NS : LAST_TICK_NS);
	return false;
}

/* Short windows and storms of switches bring ticks that say little of the rate or of the PMU. */
static bool is_too_soon_to_judge(const struct recorder *recorder)
{
	return recorder->sequencer && recorder->ticked_ns < recorder->watch.recheck_ns &&
	       recorder->ticked_ns - recorder->judged_ns < recorder->tick_interval_ns / 2;
}

static int tick(struct recorder *recorder, struct error *err)
{
	struct error fault;

	if (flush(recorder, 0, err))
		return err->code;
	if (!is_too_soon_to_judge(recorder) && judge(recorder, &fault))
		return fall_back(recorder, &fault, err);
	/* Within a window too, or a count that starts again could pass its old value unseen. */
	read_counters(recorder);
	if (recorder->sequencer && sequencer_window_is_full(recorder->sequencer))
		return recorder_turn_window(recorder, err);
	if (recorder->ticked_ns < recorder->window_end_ns || await_counters(recorder))
		return 0;
	return recorder_turn_window(recorder, err);
}

static u64 tick_due_ns(const struct recorder *recorder)
{
	u64 tick_ns =
		MIN(recorder->ticked_ns + recorder->tick_interval_ns, recorder->watch.recheck_ns);

	return recorder->overdue_since_ns ? tick_ns : MIN(tick_ns, recorder->window_end_ns);
}

static u64 reread_due_ns(const struct recorder *recorder)
{
	return recorder->overdue_since_ns ? recorder->window_end_ns :
	       recorder->reread_ns	  ?:
					    U64_MAX;
}

u64 recorder_due_ns(const struct recorder *recorder)
{
	u64 due_ns = MIN(tick_due_ns(recorder), recorder->window_end_ns);

	due_ns = MIN(due_ns, reread_due_ns(recorder));
	return MIN(due_ns, resolver_due_ns(recorder->resolver));
}

static int handle_wakeup(struct recorder *recorder, struct error *err)
{
	if (hotplug_announced(recorder->hotplug)) {
		u64 woken_ns = MIN(clock_ns(CLOCK_MONOTONIC), tick_due_ns(recorder));

		follow_cpus(recorder, MAX(woken_ns, recorder->ticked_ns + ANNOUNCEMENT_DELAY_NS) -
					      ANNOUNCEMENT_DELAY_NS);
		return tick(recorder, err);
	}
	if (recorder->source->ops->drain(recorder->source, err))
		return err->code;
	recorder_catch_up(recorder);
	if (recorder->samples_since_tick > recorder->flood_samples ||
	    (recorder->sequencer && sequencer_needs_flush(recorder->sequencer)) ||
	    clock_ns(CLOCK_MONOTONIC) >= tick_due_ns(recorder))
		return tick(recorder, err);
	if (clock_ns(CLOCK_MONOTONIC) >= reread_due_ns(recorder))
		return retry_counters(recorder, err);
	return 0;
}

int recorder_step(struct recorder *recorder, struct error *err)
{
	u64 judged_ns = recorder->judged_ns;

	recorder_begin_stretch(recorder, 0, STARVED_AFTER_NS);
	if (handle_wakeup(recorder, err))
		return err->code;
	/* A sequencer holds all that comes after a sample that waits. */
	resolver_work(recorder->resolver,
		      recorder->sequencer || recorder->ticked_ns + URGENT_NS + LAST_TICK_NS / 2 >=
						     recorder->window_end_ns);
	if (recorder->snapshot)
		thread_snapshot_step(recorder);
	recorder_begin_stretch(recorder, 0, STARVED_STORING_AFTER_NS);
	if (recorder_release_windows(recorder, err))
		return err->code;
	return recorder->judged_ns != judged_ns ? search_threads(recorder, err) : 0;
}

int recorder_finish(struct recorder *recorder, struct error *err)
{
	u64 stopped_ns = clock_ns(CLOCK_MONOTONIC);

	if (recorder->source->ops->stop(recorder->source, err) || flush(recorder, stopped_ns, err))
		return err->code;
	recorder_end_window(recorder);
	counter_files_read_last(&recorder->counters);
	thread_snapshot_end(recorder, true);
	resolver_finish(recorder->resolver);
	return recorder_close_window(recorder, err);
}

int recorder_run(struct recorder *recorder, struct error *err)
{
	int ret = 0;

	while (!ret && run_wait(recorder->config.run, recorder_due_ns(recorder)))
		ret = recorder_step(recorder, err);
	ret = ret ?: recorder_finish(recorder, err);
	if (!ret)
		resolver_fill_cache(recorder->resolver);
	return ret;
}
