// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "collect/window_writer.h"
#include "collect/window_buffer.h"
#include "collect/board_poller.h"
#include "collect/open_marks.h"
#include "collect/slicer.h"
#include "profile/merge.h"
#include "profile/task.h"
#include "profile/waits.h"

#define MAX_INTERVAL_NS NS_PER_S
#define LEVELS_EVERY_NS (10 * NS_PER_S)
/* Time to set a mark, after starving. */
#define HOLD_AFTER_NS (10 * NS_PER_S)

struct window_writer {
	struct folder *folder;
	struct marker *marker;
	size_t max_bytes;
	u64 window_ns;
	struct window_buffer buffer;
	struct wait_history history;
	struct open_marks marks;
	struct dict_copier copier; /* from the recorder's dictionary to the window buffer's */
	struct board_poller poller;
	u64 levels_due_ns;
	bool untidy;
	window_writer_watcher *watcher;
	void *context;
	window_writer_watcher *interval_watcher;
	void *interval_context;
};

struct window_writer *window_writer_new(struct folder *folder, struct marker *marker,
					size_t max_bytes)
{
	struct window_writer *writer = mem_new(struct window_writer);

	writer->folder = folder;
	writer->marker = marker;
	writer->max_bytes = max_bytes;
	window_buffer_init(&writer->buffer);
	writer->marks = (struct open_marks){ folder, &writer->buffer, &writer->history, {} };
	return writer;
}

void window_writer_keep_waits(struct window_writer *writer, size_t max_bytes)
{
	writer->history.max_bytes = max_bytes;
}

static bool keeps_waits(const struct window_writer *writer)
{
	return writer->history.max_bytes;
}

void window_writer_watch(struct window_writer *writer, window_writer_watcher *watcher,
			 void *context)
{
	writer->watcher = watcher;
	writer->context = context;
}

void window_writer_watch_intervals(struct window_writer *writer, window_writer_watcher *watcher,
				   void *context)
{
	writer->interval_watcher = watcher;
	writer->interval_context = context;
}

void window_writer_free(struct window_writer *writer)
{
	if (!writer)
		return;
	window_writer_close_window(writer);
	open_marks_finish(&writer->marks);
	dict_copier_free(&writer->copier);
	wait_history_free(&writer->history);
	window_buffer_free(&writer->buffer);
	board_poller_free(&writer->poller);
	free(writer);
}

u64 window_writer_interval_ns(u64 window_ns)
{
	return window_ns / ((window_ns + MAX_INTERVAL_NS - 1) / MAX_INTERVAL_NS);
}

void window_writer_begin(struct window_writer *writer, u64 window_ns)
{
	writer->window_ns = window_ns;
	board_poller_start(&writer->poller, "");
}

void window_writer_count(struct window_writer *writer, const char *name, u64 growth)
{
	board_poller_count(&writer->poller, name, growth);
}

void window_writer_close_window(struct window_writer *writer)
{
	struct window_buffer *buffer = &writer->buffer;

	if (!window_buffer_is_open(buffer))
		return;
	folder_add_window(writer->folder, &buffer->dict, &buffer->window);
	if (writer->watcher)
		writer->watcher(writer->context, &buffer->dict, &buffer->window);
	window_clear(&buffer->window);
	writer->levels_due_ns = 0;
	writer->untidy = true;
}

/* A level cannot be shared out, so the interval's last slice has it alone. */
static void add_levels(struct window_writer *writer, struct window *slice, struct window *interval)
{
	board_poller_add_levels(&writer->poller, &writer->buffer.dict, slice);
	while (interval->counters.len < slice->counters.len) {
		struct window_counter level = slice->counters.at[interval->counters.len];

		vec_push(&interval->counters, level);
	}
	writer->levels_due_ns = slice->end_ns + LEVELS_EVERY_NS;
}

/* Leaves @interval as the sum of its slices, which is a tenth of the work of adding up each. */
static void cut_slices(struct window_writer *writer, struct window *interval)
{
	struct window_buffer *buffer = &writer->buffer;
	u64 first = buffer->nr_slices;
	struct slicer slicer;

	slicer_init(&slicer, interval);
	while (!slicer_is_done(&slicer)) {
		struct window *slice = window_buffer_new_slice(buffer);

		slicer_cut(&slicer, slice);
		if (slicer_is_done(&slicer) && slice->end_ns >= writer->levels_due_ns)
			add_levels(writer, slice, interval);
	}
	slicer_free(&slicer);

	interval->id.stream = buffer->stream;
	interval->id.ranges.len = 0;
	vec_push(&interval->id.ranges, (struct range){ first, buffer->nr_slices - 1 });
	id_table_seal(&interval->rows);
	for (u32 i = 0; i < interval->rows.len; i++)
		window_row(interval, i)->key.slice = 0;
	window_count_recorded(interval);
}

static u32 number_boot(const struct window_writer *writer, struct dict *dict, u32 origin)
{
	char number[16];

	snprintf(number, sizeof(number), "%u", folder_boot_number(writer->folder));
	return dict_add_property(dict, origin, "boot_number", number);
}

static u32 describe(struct window_writer *writer, u32 origin, const name_vec *notes)
{
	struct dict *dict = &writer->buffer.dict;

	origin = number_boot(writer, dict, origin);
	vec_for_each(note, notes)
		origin = dict_add_property(dict, origin, "note", *note);
	if (writer->poller.suspended)
		origin = dict_add_property(dict, origin, "note", "the board was suspended");
	return origin;
}

/* Intervals come a little late, so a window ends with the one that is nearest. */
static bool is_due(const struct window_writer *writer)
{
	const struct window *window = &writer->buffer.window;

	return window->end_ns - window->start_ns +
		       window_writer_interval_ns(writer->window_ns) / 2 >=
	       writer->window_ns;
}

static void restart_copier(struct window_writer *writer, const struct dict *from)
{
	dict_copier_free(&writer->copier);
	dict_copier_init(&writer->copier, &writer->buffer.dict, from);
}

/* Only slices need threads' IDs, and those have no waits: sleepers of one name stay one task. */
static void copy_traced(struct window *copy, const struct window *from, struct dict_copier *copier)
{
	window_copy_head(copy, from, copier);
	for (u32 i = 0; i < from->rows.len; i++) {
		struct row row = *window_row(from, i);
		u32 keys = context_is_wait(row.key.context) ? WINDOW_BUFFER_KEYS : U32_MAX;

		row.key.task = task_copy(copier, row.key.task, keys);
		row.key.stack = dict_copy(copier, DICT_STACK, row.key.stack);
		rows_add(&copy->rows, &row);
	}
	if (from->waits) {
		copy->waits = waits_new();
		waits_add(copy->waits, from->waits, copier, WINDOW_BUFFER_KEYS);
	}
}

/* Half of a mark's room is left for its samples, its names and the time after it. */
static void save_waits(struct window_writer *writer, const struct closed_window *interval,
		       const struct window *sliced)
{
	struct window window = *interval->window;

	window.end_ns = sliced->end_ns;
	writer->history.max_stored_bytes = folder_mark_bytes(writer->folder) / 2;
	wait_history_add(&writer->history, &window, interval->dict, *sliced->id.ranges.at,
			 window_buffer_oldest(&writer->buffer));
}

/* Time asleep belongs to no window: it is the gap before the next. */
static void leave_out_sleep(struct window_writer *writer, struct window *interval)
{
	u64 slept_ns = writer->poller.slept_ns;

	if (!slept_ns)
		return;
	interval->end_ns -= MIN(slept_ns, interval->end_ns - interval->start_ns);
	vec_push(&interval->counters,
		 (struct window_counter){ dict_add_string(&writer->buffer.dict, "board:slept_ns"),
					  slept_ns });
}

/* What comes late comes all at once, and must not push out its own beginning before it is marked. */
static void hold_if_starved(struct window_buffer *buffer, const struct window *interval)
{
	vec_for_each(counter, &interval->counters)
		if (counter->growth &&
		    !strcmp(dict_string(&buffer->dict, counter->name), "collector:starved_ns"))
			window_buffer_hold(buffer, interval->start_ns,
					   MAX(interval->end_ns,
					       interval->start_ns + counter->growth) +
						   HOLD_AFTER_NS);
}

void window_writer_add(struct window_writer *writer, const struct closed_window *interval,
		       const name_vec *notes)
{
	struct window_buffer *buffer = &writer->buffer;
	struct window full;

	if (interval->has_new_ids)
		restart_copier(writer, interval->dict);
	if (interval->anchor)
		folder_add_anchor(writer->folder, interval->dict, interval->anchor);

	if (keeps_waits(writer))
		copy_traced(&full, interval->window, &writer->copier);
	else
		window_copy(&full, interval->window, &writer->copier);
	board_poller_add_growth(&writer->poller, &buffer->dict, &full);
	full.origin = describe(writer, full.origin, notes);
	leave_out_sleep(writer, &full);
	hold_if_starved(buffer, &full);
	cut_slices(writer, &full);
	if (keeps_waits(writer))
		save_waits(writer, interval, &full);
	if (!window_buffer_add(buffer, &full)) {
		window_writer_close_window(writer);
		window_buffer_add(buffer, &full);
	}
	open_marks_advance(&writer->marks);
	if (writer->interval_watcher)
		writer->interval_watcher(writer->interval_context, &buffer->dict, &full);
	window_free(&full);

	if (writer->poller.suspended || is_due(writer))
		window_writer_close_window(writer);
	if (window_buffer_trim(buffer, writer->max_bytes))
		restart_copier(writer, interval->dict);
}

int window_writer_mark(struct window_writer *writer, const struct mark *mark, struct error *err)
{
	if (marker_admit(writer->marker, mark, err))
		return err->code;
	open_marks_add(&writer->marks, mark);
	return 0;
}

void window_writer_add_to_mark(struct window_writer *writer, const struct mark *mark,
			       struct dict *dict, const struct window *window)
{
	struct window numbered = *window;

	numbered.origin = number_boot(writer, dict, window->origin);
	open_marks_attach(&writer->marks, mark, dict, &numbered);
}

bool window_writer_tidy(struct window_writer *writer)
{
	writer->untidy = writer->untidy && folder_tidy(writer->folder);
	return writer->untidy;
}
