// SPDX-License-Identifier: GPL-2.0
/* A second recorder does the work, with the times of the module's old flushes for its clock. */
#include <string.h>

#include "base/units.h"
#include "record/boot_replay.h"
#include "record/recorder_state.h"
#include "resolve/sample_sections.h"

/* Flushes come four times a second, and a little late. */
#define WINDOW_NS (900 * NS_PER_MS)
/* Each round is for the time that the one before it took. */
#define MAX_ROUNDS 5
#define CAUGHT_UP_NS (20 * NS_PER_MS)

struct cpu_records {
	VEC(u64) words;
	size_t next;
};

struct boot_replay {
	struct recorder *past;
	struct plan plan;
	name_vec labels;
	struct kernel *lent_kernel;
	VEC(struct cpu_records) cpus; /* of one flush */
	total_vec totals; /* likewise, until it is whole */
	u64 began_ns; /* the open window */
	u32 period;
	struct error failure; /* -ENODATA if the module's memory has run out */
};

static void keep_records(void *context, int cpu, const void *records, size_t len)
{
	struct boot_replay *replay = context;
	const struct fieldprof_sample *sample;
	struct cpu_records *kept;

	if (cpu < 0 || cpu >= CPUSET_MAX)
		return;
	kept = vec_reach(&replay->cpus, cpu);
	vec_reserve(&kept->words, kept->words.len + len / sizeof(u64));
	while ((sample = source_next_sample(&records, &len)) && !(sample->size % sizeof(u64))) {
		memcpy(kept->words.at + kept->words.len, sample, sample->size);
		kept->words.len += sample->size / sizeof(u64);
	}
}

static struct fieldprof_sample *take_earliest(struct boot_replay *replay, int *cpu)
{
	struct fieldprof_sample *earliest = NULL;

	vec_for_each(kept, &replay->cpus) {
		struct fieldprof_sample *sample;

		if (kept->next == kept->words.len)
			continue;
		sample = (void *)(kept->words.at + kept->next);
		if (!earliest || sample->time_ns < earliest->time_ns) {
			earliest = sample;
			*cpu = kept - replay->cpus.at;
		}
	}
	if (earliest)
		replay->cpus.at[*cpu].next += earliest->size / sizeof(u64);
	return earliest;
}

/* The module could not know whether they would be asked for. No section is of kind 0. */
static void drop_arguments(struct fieldprof_sample *sample)
{
	struct sections sections;

	if (!sections_find(&sections, sample))
		return;
	if (sections.programs)
		((struct fieldprof_section *)sections.programs)->kind = 0;
	if (sections.command)
		((struct fieldprof_section *)sections.command)->kind = 0;
}

/* In order of time: a script is long gone, so only its own records can name it for its children. */
static void resolve_records(struct boot_replay *replay)
{
	struct fieldprof_sample *sample;
	int cpu = 0;

	while ((sample = take_earliest(replay, &cpu))) {
		if (!replay->plan.args)
			drop_arguments(sample);
		resolver_add(replay->past->resolver, cpu, sample, sample->size);
	}
	vec_for_each(kept, &replay->cpus)
		kept->words.len = kept->next = 0;
}

/* The event counts time. */
static void take_back_time(total_vec *totals, u64 ns)
{
	vec_for_each(total, totals) {
		total->count -= MIN(total->count, ns);
		total->enabled_ns -= MIN(total->enabled_ns, ns);
		total->running_ns -= MIN(total->running_ns, ns);
	}
}

static int close_window(struct boot_replay *replay, struct error *err)
{
	replay->began_ns = replay->past->ticked_ns;
	return recorder_close_window(replay->past, err);
}

/* Takes one flush, and nothing of it from @end_ns on. */
static int step(struct boot_replay *replay, u64 end_ns, struct error *err)
{
	struct recorder *past = replay->past;
	struct flush flush = { .done_ns = U64_MAX - 1, .tells_outsiders = true };
	total_vec earlier = past->totals;
	u64 flushed_ns;

	if (past->source->ops->flush(past->source, &replay->totals, &flushed_ns, err)) {
		if (err->code != -ENODATA || past->ticked_ns == replay->began_ns)
			return err->code;
		/* The window has to end at a flush that is still held. */
		flush.time_ns = past->ticked_ns;
		sequencer_add_flush(past->sequencer, &flush);
		return close_window(replay, err) ?: -ENODATA;
	}
	if (flushed_ns <= past->ticked_ns)
		return error_set(err, -ENOMEM,
				 "the module has no memory to send the boot's samples");
	past->totals = replay->totals;
	replay->totals = earlier;
	resolve_records(replay);
	/* Once there is an end, the live source runs unread, and has no time for tables to be made. */
	if (end_ns == U64_MAX)
		resolver_finish(past->resolver);
	resolver_work(past->resolver, false);
	resolver_give_up(past->resolver);
	past->ticked_ns = flush.time_ns = MIN(flushed_ns, end_ns);
	flush.lost_switches = recorder_take_lost_switches(past);
	take_back_time(&past->totals, flushed_ns - flush.time_ns);
	sequencer_add_flush(past->sequencer, &flush);
	if (flush.time_ns == end_ns || flush.time_ns >= replay->began_ns + WINDOW_NS ||
	    sequencer_window_is_full(past->sequencer))
		return close_window(replay, err);
	return recorder_release_windows(past, err);
}

static void replay_until(struct boot_replay *replay, u64 until_ns, u64 end_ns)
{
	struct error *err = &replay->failure;

	while (!err->code && replay->past->ticked_ns < until_ns)
		err->code = step(replay, end_ns, err);
}

/* All that would have been sampled up to @end_ns is lost. */
static int add_lost_window(struct boot_replay *replay, u64 end_ns, struct error *err)
{
	struct recorder *past = replay->past;
	struct window *window = &past->window;
	const u64 ns = end_ns - past->ticked_ns, boot_ns = clock_ns(CLOCK_BOOTTIME);

	window->end_ns = end_ns + boot_ns - MIN(clock_ns(CLOCK_MONOTONIC), boot_ns);
	window->start_ns = window->end_ns - ns;
	window->origin = dict_add_property(
		past->dict, window->origin, "note",
		"the module stopped sampling the boot when its memory was full; raise its parameter "
		"boot_mb, or take the samples over sooner");
	vec_for_each(total, &past->totals)
		if (total->enabled_ns)
			*window_total(window, 0, total->cpu) = (struct window_total){
				.cpu = total->cpu,
				.lost = ns / replay->period,
				.count = ns,
				.enabled_ns = ns,
				.running_ns = ns,
			};
	return recorder_hand_over(past, window, err);
}

static void free_replay(struct boot_replay *replay)
{
	if (replay->lent_kernel)
		replay->past->kernel = NULL;
	recorder_close(replay->past);
	event_vec_free(&replay->plan.events);
	vec_for_each(kept, &replay->cpus)
		vec_free(&kept->words);
	vec_free(&replay->cpus);
	vec_free(&replay->totals);
	vec_free(&replay->labels);
	free(replay);
}

static void describe_past(struct boot_replay *replay, const struct recorder *live)
{
	const struct recorder_config *config = &live->config;
	struct recorder *past = replay->past = mem_new(struct recorder);

	replay->plan = (struct plan){ &kmod_source, .stacks = true, .off_cpu = true, .traces = true,
				      .args = config->plan->args };
	past->config = (struct recorder_config){
		.machine = config->machine,
		.plan = &replay->plan,
		.run = config->run,
		.max_trace_entries = config->max_trace_entries,
		.waits_room = config->waits_room,
		.omits_kernel_offsets = config->omits_kernel_offsets,
		.spares_newcomers = true,
		.max_dict_bytes = config->max_dict_bytes,
		.tables = config->tables,
		.board = config->board,
		.labels = &replay->labels,
		.notes = config->notes,
		.take_window = config->take_boot_window,
		.context = config->boot_context,
	};
	vec_for_each(label, config->labels)
		vec_push(&replay->labels, *label);
	vec_push(&replay->labels, "booting=yes");
	/* The samples cannot wait for a budget: the module holds their memory meanwhile. */
	past->config.tables.pace = TABLES_WHEN_WORTHWHILE;
	past->scope.cpus = live->scope.cpus;
	window_init(&past->window);
}

static bool take_source(struct boot_replay *replay)
{
	struct recorder *past = replay->past;
	struct error err;

	if (event_parse(past->config.machine, "cpu-clock", &replay->plan.events, NULL, &err))
		return false;
	past->source = kmod_take_boot(&(struct source_config){ .events = &replay->plan.events,
							       .take_samples = keep_records,
							       .context = replay,
							       .switches = SWITCHES_WITH_STACKS },
				      &replay->period, &err);
	return past->source;
}

struct boot_replay *boot_replay_open(const struct recorder *live)
{
	const struct recorder_config *config = &live->config;
	struct boot_replay *replay;
	struct recorder *past;

	if (!config->take_boot_window || live->scope.tids.len ||
	    cpuset_count(&live->scope.cpus) != cpuset_count(&config->machine->cpus))
		return NULL;
	replay = mem_new(struct boot_replay);
	describe_past(replay, live);
	if (!take_source(replay)) {
		free_replay(replay);
		return NULL;
	}

	past = replay->past;
	past->ticked_ns = past->source->started_ns;
	replay->lent_kernel = live->kernel;
	past->kernel = live->kernel ?: kernel_load("");
	recorder_prepare(past);
	resolver_set_source(past->resolver, past->source, replay->plan.events.len);
	sequencer_begin(past->sequencer, past->dict, &past->window, past->ticked_ns);
	replay->began_ns = past->ticked_ns;
	for (int round = 0; round < MAX_ROUNDS; round++) {
		u64 now_ns = clock_ns(CLOCK_MONOTONIC);

		if (now_ns > past->ticked_ns + CAUGHT_UP_NS)
			replay_until(replay, now_ns, U64_MAX);
	}
	return replay;
}

int boot_replay_finish(struct boot_replay *replay, u64 end_ns, struct error *err)
{
	int ret;

	if (!replay)
		return 0;
	replay_until(replay, end_ns, end_ns);
	ret = replay->failure.code;
	if (ret == -ENODATA)
		ret = add_lost_window(replay, end_ns, err);
	else if (ret)
		*err = replay->failure;
	free_replay(replay);
	return ret;
}
