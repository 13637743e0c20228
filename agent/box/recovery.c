// SPDX-License-Identifier: GPL-2.0
#include "base/search.h"
#include "base/text.h"
#include "box/recovery.h"
#include "profile/copy.h"
#include "profile/thread_snapshot.h"

#define KEYS                                                                      \
	(WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_PID | WINDOW_HAS_TID | \
	 WINDOW_HAS_CONTEXT | WINDOW_HAS_ANCESTRY)
#define MAX_EVENTS_OF_SLICE 8
#define MAX_NOTED_FRAMES 12

struct filling {
	struct box_recovery *recovery;
	struct box_names *names;
	u64 since_ns; /* earlier samples are left out */
	struct window_event newest_event;
	struct row panic;
};

/* Returns MAX_EVENTS_OF_SLICE if there is no room for it. */
static u16 find_event(struct window *slice, const struct window_event *event)
{
	u16 index = 0;

	while (index < slice->events.len &&
	       memcmp(&slice->events.at[index], event, sizeof(*event)) != 0)
		index++;
	if (index == slice->events.len && index < MAX_EVENTS_OF_SLICE)
		vec_push(&slice->events, *event);
	return index;
}

static void add_sample(struct filling *filling, const struct window_event *event)
{
	struct box_recovery *recovery = filling->recovery;
	const struct box_sample *sample = &recovery->run->block.sample;
	u64 time_ns = sample->time_us * NS_PER_US;
	size_t count = vec_count_up_to(&recovery->slices, start_ns, time_ns);
	struct window *slice = count ? &recovery->slices.at[count - 1] : NULL;
	struct row row = { .samples = sample->count };

	if (!slice || time_ns < filling->since_ns || time_ns >= slice->end_ns)
		return;
	row.key.task = box_names_task(filling->names);
	row.key.stack = box_names_stack(filling->names);
	if (sample->is_panic) {
		filling->panic = row;
		return;
	}
	/* Reports sort by the first event that they meet, which has to be the one at the end. */
	if (!filling->newest_event.name) {
		filling->newest_event = *event;
		vec_for_each(each, &recovery->slices)
			find_event(each, event);
	}
	row.key.context = sample->context;
	row.key.period = sample->events / sample->count;
	row.key.event = find_event(slice, event);
	if (row.key.event == MAX_EVENTS_OF_SLICE)
		return;
	rows_add(&slice->rows, &row);
	window_total(slice, row.key.event, WINDOW_ANY_CPU)->count += row.key.period * row.samples;
}

static size_t used_bytes(const struct box_recovery *recovery)
{
	size_t used = dict_memory_bytes(recovery->dict);

	vec_for_each(slice, &recovery->slices)
		used += id_table_memory_bytes(&slice->rows);
	return used;
}

/* The newest first, since it may have to stop. */
static void add_blocks(struct filling *filling)
{
	struct box_recovery *recovery = filling->recovery;
	struct box_run *run = recovery->run;

	for (size_t i = run->extents.len; i--;) {
		const struct box_extent *extent = &run->extents.at[i];
		struct window_event event;

		if (!filling->since_ns && used_bytes(recovery) > recovery->max_bytes)
			filling->since_ns = extent->last_us * NS_PER_US + 1;
		if (extent->last_us * NS_PER_US < filling->since_ns ||
		    !box_run_read_block(run, extent->index))
			continue;
		event = box_notes_event(recovery->notes, recovery->dict, &run->block.header);
		while (box_block_next(&run->block))
			add_sample(filling, &event);
	}
}

static void drop_slices_before(box_slice_vec *slices, u64 time_ns)
{
	size_t count = 0;

	while (count + 1 < slices->len && slices->at[count].start_ns < time_ns)
		window_free(&slices->at[count++]);
	vec_drop_first(slices, count);
}

/* Frees @text. */
static u32 add_note(struct dict *dict, u32 origin, char *text)
{
	origin = dict_add_property(dict, origin, "note", text);
	free(text);
	return origin;
}

/* A report's header shows this much of it without being asked. */
static char *describe_panic(const struct dict *dict, const struct row_key *panic)
{
	char *text = mem_printf("the kernel panicked in %s",
				dict_string(dict, dict_task(dict, panic->task).comm));
	u32 stack = panic->stack;

	for (int depth = 0; stack && depth < MAX_NOTED_FRAMES; depth++) {
		struct frame frame = dict_frame(dict, dict_stack(dict, stack).frame);

		if (frame.kind != FRAME_NAMED)
			break;
		text_append(&text, "%s %s", depth ? " <" : ":", dict_string(dict, frame.name));
		stack = dict_stack(dict, stack).caller;
	}
	return text;
}

static u32 describe(const struct filling *filling)
{
	const struct box_recovery *recovery = filling->recovery;
	const struct box_run *run = recovery->run;
	struct dict *dict = recovery->dict;
	u32 origin = dict_add_property(dict, recovery->notes->origin, "source", "kmod");

	origin = dict_add_property(dict, origin, "whole_cpus", "yes");
	if (run->has_stacks)
		origin = dict_add_property(dict, origin, "stacks", "yes");
	if (run->nr_damaged)
		origin = add_note(dict, origin,
				  mem_printf("samples are missing from the black box: %u of its "
					     "blocks %s torn or damaged",
					     run->nr_damaged,
					     run->nr_damaged == 1 ? "was" : "were"));
	if (filling->since_ns)
		origin = dict_add_property(dict, origin, "note",
					   "the black box's older samples were left out, for want "
					   "of the collector's memory");
	if (filling->panic.key.stack)
		origin = add_note(dict, origin, describe_panic(dict, &filling->panic.key));
	return origin;
}

/* A slice without samples has the event of the next that has some. */
static void finish_slices(struct filling *filling, u32 origin)
{
	struct box_recovery *recovery = filling->recovery;
	struct window_event event = filling->newest_event;

	for (size_t i = recovery->slices.len; i--;) {
		struct window *slice = &recovery->slices.at[i];

		if (slice->totals.len)
			event = slice->events.at[slice->totals.at->event];
		else if (event.name)
			window_total(slice, find_event(slice, &event), WINDOW_ANY_CPU);
		slice->origin = origin;
		slice->keys = KEYS;
		window_count_recorded(slice);
		vec_for_each(total, &slice->totals) {
			total->enabled_ns = total->running_ns =
				(slice->end_ns - slice->start_ns) * recovery->run->nr_cpus;
			recovery->nr_samples += total->recorded;
		}
	}
}

static void add_panic(struct filling *filling, u32 origin)
{
	struct box_recovery *recovery = filling->recovery;
	u32 name = dict_add_string(recovery->dict, SNAPSHOT_EVENT);
	struct window window;

	window_init(&window);
	window_start_stream(&window);
	window.origin = dict_add_property(recovery->dict, origin, SNAPSHOT_PROPERTY, "1");
	window.keys = KEYS;
	window.start_ns = window.end_ns = vec_last(&recovery->slices)->end_ns;
	vec_push(&window.events, (struct window_event){ .name = name, .meaning = name });
	filling->panic.samples = filling->panic.key.period = 1;
	rows_add(&window.rows, &filling->panic);
	window_count_recorded(&window);
	window.totals.at->count = 1;
	vec_push(&recovery->slices, window);
}

void box_recover(struct box_recovery *recovery)
{
	const struct box_run *run = recovery->run;
	struct filling filling = { .recovery = recovery };
	u64 end_ns = (run->end_us + 1) * NS_PER_US;
	u32 origin;

	/* An idle board takes few samples, so a stored window may be the last sign of life. */
	vec_for_each(span, &recovery->stored->spans)
		end_ns = MAX(end_ns, span->end_ns);
	box_slices_cut(&recovery->slices, recovery->stored, run->start_us * NS_PER_US, end_ns);

	filling.names = box_names_new(run, recovery->kinship, recovery->dict);
	add_blocks(&filling);
	box_names_free(filling.names);

	drop_slices_before(&recovery->slices, filling.since_ns);
	origin = describe(&filling);
	finish_slices(&filling, origin);
	if (filling.panic.key.stack)
		add_panic(&filling, origin);
}
