// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "source/perf_samples.h"
#include "source/perf_stacks.h"

#define BATCH_BYTES (48 << 10)
#define MAX_RECORD_BYTES                                                       \
	(sizeof(struct fieldprof_sample) + FIELDPROF_MAX_TASK_BYTES +          \
	 sizeof(struct fieldprof_counts) + FIELDPROF_MAX_GROUP * sizeof(u64) + \
	 PERF_STACKS_MAX_BYTES + PERF_NAMING_MAX_BYTES)

struct perf_sample {
	struct perf_event_header header;
	u64 ip;
	u32 pid;
	u32 tid;
	u64 time_ns;
	union {
		u64 period; /* if it was asked for */
		u64 id; /* of a group's leader, whose reading follows */
	};
	u64 group_size;
	u64 enabled_ns;
	u64 running_ns;
	u64 values[]; /* each member's count and, with FORMAT_LOST, its losses */
};

struct perf_lost {
	struct perf_event_header header;
	u64 id;
	u64 lost;
};

struct perf_throttle {
	struct perf_event_header header;
	u64 time_ns;
	u64 id;
};

struct baseline {
	u64 id;
	u64 gaps; /* of the ring, when the counts were taken */
	bool leader_stopped;
	u64 counts[FIELDPROF_MAX_GROUP];
};

void perf_samples_ask(struct perf_event_attr *attr, const struct event *event)
{
	attr->sample_period = event->period;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->read_format |= FORMAT_LOST;
	if (event->one_sample) {
		attr->sample_type |= PERF_SAMPLE_ID | PERF_SAMPLE_READ;
		attr->read_format |= PERF_FORMAT_GROUP;
	} else if (event_trigger(event) == FIELDPROF_TRIGGER_PMU) {
		/* Asked for its period, a software event would take a sample every time. */
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	}
}

void perf_samples_init(struct perf_samples *samples, const struct source_config *config,
		       struct perf_naming *naming, u32 event, const struct perf_event_attr *attr)
{
	*samples = (struct perf_samples){
		.config = config, .naming = naming, .attr = attr, .event = event
	};
	if (attr->sample_type & PERF_SAMPLE_READ)
		samples->group_events = source_group(config->events, &config->events->at[event]);
	samples->pid_0_is_idle = perf_pid_0_is_idle();
	id_table_init(&samples->baselines, sizeof(u64), sizeof(struct baseline));
}

void perf_samples_free(struct perf_samples *samples)
{
	id_table_free(&samples->baselines);
}

void perf_samples_restart(struct perf_samples *samples)
{
	id_table_clear(&samples->baselines);
	samples->gaps = 0;
}

/*
 * The kernel gives running sums. After a gap their growth holds that of the lost samples, and
 * after throttling it has time that the leader did not count. Such a sample only marks a new start.
 */
static bool find_growth(struct perf_samples *samples, const struct perf_sample *in,
			struct fieldprof_counts *out)
{
	struct baseline *baseline = id_table_entry(&samples->baselines, &in->id);
	size_t size = __builtin_popcount(samples->group_events);
	size_t stride = samples->attr->read_format & FORMAT_LOST ? 2 : 1;
	bool in_step = baseline->gaps == samples->gaps && !baseline->leader_stopped;

	/* A thread that exits, or a CPU that goes offline, takes its group apart. */
	if (in->group_size != size)
		return false;

	out->section.kind = FIELDPROF_SECTION_COUNTS;
	out->section.bytes = sizeof(*out) + size * sizeof(u64);
	out->events = samples->group_events;
	for (size_t i = 0; i < size; i++) {
		out->growth[i] = in->values[i * stride] - baseline->counts[i];
		baseline->counts[i] = in->values[i * stride];
	}
	baseline->gaps = samples->gaps;
	baseline->leader_stopped = false;
	return in_step;
}

static const u64 *call_chain(const struct perf_event_attr *attr, const struct perf_sample *in)
{
	if (attr->sample_type & PERF_SAMPLE_READ)
		return in->values + in->group_size * (attr->read_format & FORMAT_LOST ? 2 : 1);
	return attr->sample_type & PERF_SAMPLE_PERIOD ? &in->group_size : &in->period;
}

static void add_names(struct perf_samples *samples, const struct perf_sample *in,
		      const struct fieldprof_stack *stack, struct fieldprof_sample *out)
{
	const struct perf_origin *origin = &samples->last;
	struct fieldprof_task task = perf_naming_task(samples->naming, origin);

	if (memcmp(&task, &samples->named, sizeof(task)) != 0) {
		samples->named = task;
		memcpy((u8 *)out + out->size, &task, sizeof(task));
		out->size += sizeof(task);
		out->size += perf_naming_lineage(samples->naming, origin, (u8 *)out + out->size);
	}
	if (out->context == FIELDPROF_CONTEXT_USER)
		out->ip = perf_naming_frame(samples->naming, origin, in->ip);
	if (stack)
		out->size += perf_naming_mappings(samples->naming, origin, stack->pc,
						  (void *)((u8 *)out + out->size));
}

/* Returns the bytes written to @out, which has room for MAX_RECORD_BYTES. */
static size_t convert(struct perf_samples *samples, const struct perf_sample *in,
		      struct fieldprof_sample *out)
{
	const struct perf_event_attr *attr = samples->attr;
	struct fieldprof_counts *counts = (void *)(out + 1);
	const struct fieldprof_stack *stack = NULL;

	samples->last = (struct perf_origin){ in->pid, in->tid, in->time_ns };
	if (samples->is_filtered && !perf_naming_is_in_scope(samples->naming, &samples->last))
		return 0;
	*out = (struct fieldprof_sample){
		.size = sizeof(*out),
		.event = samples->event,
		.context = FIELDPROF_CONTEXT_KERNEL,
		.period = attr->sample_type & PERF_SAMPLE_PERIOD ? in->period : attr->sample_period,
		.time_ns = in->time_ns,
		.ip = in->ip,
	};
	if ((in->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		out->context = FIELDPROF_CONTEXT_USER;
	else if (!in->pid && samples->pid_0_is_idle)
		out->context = FIELDPROF_CONTEXT_IDLE;

	if (samples->group_events) {
		if (!find_growth(samples, in, counts)) {
			samples->lost++;
			return 0;
		}
		out->size += counts->section.bytes;
	}
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		out->size += perf_stacks_convert(call_chain(attr, in), false, (u8 *)out + out->size,
						 &stack);
	if (samples->naming)
		add_names(samples, in, stack, out);
	samples->count += out->period;
	return out->size;
}

static void note_loss(struct perf_samples *samples, const struct perf_lost *record)
{
	samples->gaps++;
	/* This record comes only with the next sample, so a reading is the better count. */
	if (!(samples->attr->read_format & FORMAT_LOST))
		samples->lost += record->lost;
}

static void note_restart(struct perf_samples *samples, const struct perf_throttle *record)
{
	struct baseline *baseline = id_table_entry(&samples->baselines, &record->id);

	baseline->leader_stopped = true;
}

void perf_samples_drain(struct perf_samples *samples, struct perf_lane *lane)
{
	const struct source_config *config = samples->config;
	const struct perf_event_header *record;
	_Alignas(u64) u8 batch[BATCH_BYTES];
	size_t len = 0;

	perf_ring_refresh(&lane->ring);
	if (samples->naming && perf_ring_peek(&lane->ring))
		perf_naming_follow(samples->naming);
	/* Another event's samples from this CPU may have come between. */
	samples->named = (struct fieldprof_task){};
	while ((record = perf_ring_peek(&lane->ring))) {
		if (record->type == PERF_RECORD_SAMPLE)
			len += convert(samples, (const void *)record, (void *)(batch + len));
		else if (record->type == PERF_RECORD_LOST)
			note_loss(samples, (const void *)record);
		else if (record->type == PERF_RECORD_THROTTLE)
			samples->throttled++;
		else if (record->type == PERF_RECORD_UNTHROTTLE && samples->group_events)
			note_restart(samples, (const void *)record);
		perf_ring_consume(&lane->ring, record);

		if (len + MAX_RECORD_BYTES > sizeof(batch)) {
			config->take_samples(config->context, lane->cpu, batch, len);
			len = 0;
		}
	}
	if (len)
		config->take_samples(config->context, lane->cpu, batch, len);
	perf_ring_release(&lane->ring);
}
