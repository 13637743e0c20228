// SPDX-License-Identifier: GPL-2.0
#include "profile/trace.h"

void trace_free(struct trace *trace)
{
	if (!trace)
		return;
	vec_free(&trace->samples);
	vec_free(&trace->spans);
	free(trace);
}

size_t trace_memory_bytes(const struct trace *trace)
{
	return trace->samples.cap * sizeof(struct timed_sample) +
	       trace->spans.cap * sizeof(struct span);
}

bool trace_drop_all(struct trace *trace)
{
	size_t count = trace->samples.len + trace->spans.len;

	trace->dropped += count;
	vec_free(&trace->samples);
	vec_free(&trace->spans);
	return count;
}

struct trace *trace_copy(const struct trace *from, struct dict_copier *copier)
{
	struct trace *copy = trace_clip(from, 0, U64_MAX);

	vec_for_each(sample, &copy->samples) {
		sample->key.task = dict_copy(copier, DICT_TASK, sample->key.task);
		sample->key.stack = dict_copy(copier, DICT_STACK, sample->key.stack);
	}
	vec_for_each(span, &copy->spans) {
		span->task = dict_copy(copier, DICT_TASK, span->task);
		span->stack = dict_copy(copier, DICT_STACK, span->stack);
		span->waker = dict_copy(copier, DICT_TASK, span->waker);
	}
	return copy;
}

struct trace *trace_clip(const struct trace *from, u64 start_ns, u64 end_ns)
{
	struct trace *part = mem_new(struct trace);

	part->dropped = from->dropped;
	vec_for_each(sample, &from->samples)
		if (sample->time_ns >= start_ns && sample->time_ns < end_ns)
			vec_push(&part->samples, *sample);
	vec_for_each(span, &from->spans) {
		if (span->end_ns <= start_ns || span->start_ns >= end_ns)
			continue;
		vec_push(&part->spans, *span);
		if (span->end_ns <= end_ns)
			continue;
		vec_last(&part->spans)->end_ns = end_ns;
		vec_last(&part->spans)->flags |= SPAN_GOES_ON;
	}
	return part;
}

static inline void add_to_row(struct window *window, u32 number, u64 own_count)
{
	struct row *row = (struct row *)window->rows.entries + number;

	row->samples++;
	row->own_count += own_count;
}

void trace_add_rows(const struct trace *trace, struct window *window, const struct dict *dict)
{
	int blocked = window_find_event(window, dict, BLOCKED_NAME);
	int runnable = window_find_event(window, dict, RUNNABLE_NAME);
	u32 cpu_mask = window->keys & WINDOW_HAS_CPU ? U32_MAX : 0;

	vec_for_each(sample, &trace->samples) {
		struct row_key key = sample->key;

		key.cpu &= cpu_mask;
		add_to_row(window, id_table_add(&window->rows, &key),
			   key.period ? 0 : sample->own_count);
	}
	if (blocked < 0 || runnable < 0)
		return;
	vec_for_each(span, &trace->spans) {
		struct row_key key;

		if (!context_is_wait(span->context) || span->end_ns <= window->start_ns)
			continue;
		key = (struct row_key){
			.task = span->task,
			.stack = span->stack,
			.cpu = span->cpu & cpu_mask,
			.event = context_is_runnable(span->context) ? runnable : blocked,
			.context = span->context,
		};
		add_to_row(window,
			   id_table_add_inline(&window->rows, &key, sizeof(key),
					       sizeof(struct row)),
			   span_ns_from(span, window->start_ns));
	}
}
