// SPDX-License-Identifier: GPL-2.0
/*
 * Switches and their stacks come in separate rings. A stack takes hundreds of times the room, so a
 * storm costs some waits their stacks long before it costs any of them their times.
 */
#include <string.h>

#include "source/perf_switch_reader.h"

/* PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, which older toolchains do not name. */
#define MISC_PREEMPTED (1 << 14)
#define MAX_KERNEL_RECORD_BYTES 160

struct cpu_switch {
	struct perf_event_header header;
	u32 other_pid, other_tid;
};

struct lost_records {
	struct perf_event_header header;
	u64 id;
	u64 lost;
};

struct tracepoint_sample {
	struct perf_event_header header;
	struct perf_origin origin;
	u32 bytes;
	u8 raw[];
};

struct stack_sample {
	struct perf_event_header header;
	u64 ip;
	struct perf_origin origin;
	u64 chain[];
};

void perf_switch_reader_start(struct perf_switch_reader *reader, u64 time_ns)
{
	reader->is_fresh = true;
	reader->is_occupied = false;
	reader->running.time_ns = time_ns;
}

static bool is_followed(const struct perf_switch_reader *reader, const struct perf_origin *origin)
{
	const struct scope *scope = reader->config->scope;

	if (!reader->sees_all || !scope->tids.len)
		return origin->tid || reader->tells_outsiders;
	if (scope->inherit)
		return perf_naming_is_in_scope(reader->naming, origin);
	vec_for_each(tid, &scope->tids)
		if (*tid == origin->tid)
			return true;
	return false;
}

void perf_switch_reader_begin(struct perf_switch_reader *reader, struct perf_switch_record *record,
			      enum fieldprof_switch_kind kind, const struct perf_origin *origin)
{
	struct fieldprof_task task = perf_naming_task(reader->naming, origin);

	reader->last_ns = MAX(reader->last_ns, origin->time_ns);
	record->sample = (struct fieldprof_sample){
		.size = offsetof(struct perf_switch_record, sections) + sizeof(task),
		.event = reader->config->events->len,
		.context = origin->tid ? FIELDPROF_CONTEXT_KERNEL : FIELDPROF_CONTEXT_IDLE,
		.time_ns = reader->last_ns,
	};
	record->change = (struct fieldprof_switch){
		.section = { FIELDPROF_SECTION_SWITCH, sizeof(record->change) },
		.kind = kind,
		.flags = is_followed(reader, origin) ? 0 : FIELDPROF_SWITCH_OUTSIDE,
		.thread = origin->tid,
		.since_ns = kind <= FIELDPROF_SWITCH_RUNNING ? reader->running.time_ns : 0,
	};
	memcpy(record->sections, &task, sizeof(task));
	record->sample.size +=
		perf_naming_lineage(reader->naming, origin, perf_switch_record_end(record));
}

void perf_switch_reader_send(struct perf_switch_reader *reader, struct perf_switch_record *record,
			     const struct perf_origin *origin, const struct fieldprof_stack *stack)
{
	const struct source_config *config = reader->config;

	if (record->change.flags & FIELDPROF_SWITCH_OUTSIDE && !reader->tells_outsiders)
		return;
	if (stack)
		record->sample.size += perf_naming_mappings(reader->naming, origin, stack->pc,
							    perf_switch_record_end(record));
	config->take_samples(config->context, reader->cpu, record, record->sample.size);
}

/* The kernel takes a task's sample just before it tells of its switch. */
static const struct stack_sample *find_sample(struct perf_switch_reader *reader,
					      const struct perf_origin *origin)
{
	const struct perf_event_header *record;

	while (reader->stacks && (record = perf_ring_peek(reader->stacks))) {
		const struct stack_sample *sample = (const void *)record;
		bool is_sample = record->type == PERF_RECORD_SAMPLE;

		if (is_sample && sample->origin.time_ns > origin->time_ns)
			break;
		perf_ring_consume(reader->stacks, record);
		if (is_sample && sample->origin.tid == origin->tid &&
		    sample->origin.time_ns >= reader->running.time_ns)
			return sample;
		if (record->type == PERF_RECORD_LOST)
			warn(reader->config->notes,
			     "threads switched faster than their stacks could be read, so some waits "
			     "have none. fieldprof.ko keeps up with many more");
	}
	return NULL;
}

static void send_out(struct perf_switch_reader *reader, const struct perf_origin *origin,
		     enum fieldprof_thread_state state)
{
	const struct stack_sample *sample = find_sample(reader, origin);
	const struct fieldprof_stack *stack = NULL;
	struct perf_switch_record record;

	perf_switch_reader_begin(reader, &record, FIELDPROF_SWITCH_OUT, origin);
	record.change.state = state;
	if (sample && origin->tid && !record.change.flags && state != FIELDPROF_THREAD_DEAD) {
		record.sample.ip = sample->ip;
		record.sample.size += perf_stacks_convert(sample->chain, true,
							  perf_switch_record_end(&record), &stack);
	}
	perf_switch_reader_send(reader, &record, origin, stack);
	reader->running.time_ns = record.sample.time_ns;
	reader->is_occupied = false;
}

static void take_out(struct perf_switch_reader *reader, const struct perf_event_header *record,
		     struct perf_origin origin)
{
	const struct cpu_switch *wide = (const void *)record;
	enum fieldprof_thread_state state = record->misc & MISC_PREEMPTED ?
						    FIELDPROF_THREAD_RUNNABLE :
					    reader->next_state ?:
								 FIELDPROF_THREAD_SLEEPING;

	/* No record tells of a task's last switch, so each one after its exit counts as that. */
	if (record->type == PERF_RECORD_EXIT || perf_naming_has_exited(reader->naming, &origin))
		state = FIELDPROF_THREAD_DEAD;
	/* A thread loses its ID when it is reaped, and swaps it for its process's when it execs. */
	if (reader->is_occupied && reader->running.tid != origin.tid) {
		struct perf_origin gone = reader->running;

		gone.time_ns = origin.time_ns;
		send_out(reader, &gone, FIELDPROF_THREAD_DEAD);
		if (origin.tid != PERF_REAPED_ID)
			send_out(reader, &origin, state);
	} else {
		send_out(reader, &origin, state);
	}
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		reader->running.pid = wide->other_pid;
		reader->running.tid = wide->other_tid;
		reader->is_occupied = true;
	}
}

static void take_tracepoint(struct perf_switch_reader *reader,
			    const struct tracepoint_sample *sample)
{
	struct perf_switch_record record;
	struct sched_news news;

	if (!perf_tracepoints_parse(reader->tracepoints, sample->raw, sample->bytes, &news))
		return;
	reader->next_state = news.state;
	if (!news.woken_tid)
		return;
	perf_switch_reader_begin(reader, &record, FIELDPROF_SWITCH_WAKE, &sample->origin);
	record.change.thread = news.woken_tid;
	if (news.context != FIELDPROF_CONTEXT_KERNEL)
		record.sample.context = news.context;
	perf_switch_reader_send(reader, &record, &sample->origin, NULL);
}

static void take_record(struct perf_switch_reader *reader, const struct perf_event_header *record,
			const struct perf_origin *origin)
{
	bool is_switch = record->type == PERF_RECORD_SWITCH ||
			 record->type == PERF_RECORD_SWITCH_CPU_WIDE;

	if (record->type == PERF_RECORD_SAMPLE) {
		take_tracepoint(reader, (const void *)record);
		return;
	}
	reader->is_fresh = false;
	if (record->type == PERF_RECORD_LOST) {
		reader->lost += ((const struct lost_records *)record)->lost;
		reader->is_occupied = false;
		reader->running.time_ns = origin->time_ns;
	} else if (is_switch ? record->misc & PERF_RECORD_MISC_SWITCH_OUT :
			       record->type == PERF_RECORD_EXIT) {
		take_out(reader, record, *origin);
	} else if (!reader->is_occupied &&
		   (is_switch || (record->type == PERF_RECORD_COMM &&
				  record->misc & PERF_RECORD_MISC_COMM_EXEC))) {
		/* A command is first seen at its exec. */
		reader->running = *origin;
		reader->is_occupied = true;
	}
	reader->next_state = 0;
}

static const struct perf_origin *origin_of(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return (const void *)(record + 1);
	return (const void *)((const u8 *)record + record->size - sizeof(struct perf_origin));
}

void perf_switch_reader_drain(struct perf_switch_reader *reader, u64 until_ns)
{
	struct perf_ring *ring = reader->switches;
	const struct perf_event_header *record;
	u64 released = ring->released;

	/* In this order, so that each switch has its stack, and each stack its mappings. */
	if (!perf_ring_refresh(ring))
		return;
	if (reader->stacks)
		perf_ring_refresh(reader->stacks);
	perf_naming_follow(reader->naming);
	while ((record = perf_ring_peek(ring))) {
		const struct perf_origin *origin = origin_of(record);

		if (origin->time_ns > until_ns)
			break;
		take_record(reader, record, origin);
		perf_ring_consume(ring, record);
		if (reader->stacks)
			perf_ring_release(reader->stacks);
	}
	/* The kernel reports a loss only with the next record that fits. */
	if (ring->tail - released + MAX_KERNEL_RECORD_BYTES > ring->bytes)
		reader->is_occupied = false;
	perf_ring_release(ring);
}

void perf_switch_reader_flush(struct perf_switch_reader *reader, u64 time_ns,
			      const struct perf_origin *sampled)
{
	struct perf_switch_record record;
	struct perf_origin origin;

	if (reader->is_fresh && sampled->time_ns > reader->running.time_ns &&
	    sampled->time_ns <= time_ns) {
		reader->running.pid = sampled->pid;
		reader->running.tid = sampled->tid;
		reader->is_occupied = true;
	}
	if (!reader->is_occupied || !reader->running.tid)
		return;
	origin = (struct perf_origin){ reader->running.pid, reader->running.tid, time_ns };
	perf_switch_reader_begin(reader, &record, FIELDPROF_SWITCH_RUNNING, &origin);
	perf_switch_reader_send(reader, &record, &origin, NULL);
}
