// SPDX-License-Identifier: GPL-2.0
#include "record/window_sink.h"

static ALWAYS_INLINE void add_to_row(struct id_table *rows, const struct resolved_sample *sample,
				     u32 cpu)
{
	const struct row_key key = {
		.period = sample->period,
		.task = sample->task,
		.stack = sample->stack,
		.cpu = cpu,
		.event = sample->event,
		.context = sample->context,
	};
	u32 number = id_table_add_inline(rows, &key, sizeof(key), sizeof(struct row));
	struct row *row = (struct row *)rows->entries + number;

	row->samples++;
	if (!key.period)
		row->own_count += sample->count;
}

static void take_by_cpu(struct sample_sink *base, const struct resolved_sample *samples,
			size_t count)
{
	struct id_table *rows = &container_of(base, struct window_sink, sink)->window->rows;

	for (const struct resolved_sample *sample = samples; sample < samples + count; sample++)
		add_to_row(rows, sample, sample->cpu);
}

static void take_by_slice(struct sample_sink *base, const struct resolved_sample *samples,
			  size_t count)
{
	struct window_sink *sink = container_of(base, struct window_sink, sink);

	for (const struct resolved_sample *sample = samples; sample < samples + count; sample++) {
		sink->latest_ns = MAX(sink->latest_ns, sample->time_ns);
		add_to_row(&sink->window->rows, sample,
			   (MAX(sample->time_ns, sink->start_ns) - sink->start_ns) /
				   sink->slice_ns);
	}
}

void window_sink_init(struct window_sink *sink, struct window *window, u64 slice_ns)
{
	*sink = (struct window_sink){
		{ .take = slice_ns ? take_by_slice : take_by_cpu }, window, slice_ns, 0, 0
	};
}
