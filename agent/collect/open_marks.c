// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "collect/open_marks.h"
#include "collect/wait_slicer.h"
#include "profile/copy.h"

/* The newest slice is always up to an interval old. One that is older than this is overdue. */
#define USUAL_LAG_NS (2 * NS_PER_S)

static u64 reached_ns(const struct open_marks *marks)
{
	return marks->buffer->nr_slices ? (*vec_last(&marks->buffer->slices))->end_ns : 0;
}

static bool takes(struct open_mark *open, struct range slices, u64 start_ns, u64 end_ns)
{
	if (slices.first < open->next_slice || end_ns <= open->start_ns ||
	    start_ns >= open->mark.time_ns + MARK_AFTER_NS)
		return false;
	open->next_slice = slices.last + 1;
	return true;
}

static void save_window(struct open_marks *marks, const struct open_mark *open, struct dict *dict,
			struct window window)
{
	window.origin = mark_describe(&open->mark, dict, window.origin);
	folder_add_marked(marks->folder, open->file, dict, &window);
}

/* In a dictionary of their own, so that a mark leaves the window buffer as it was. */
static void save_with_waits(struct open_marks *marks, const struct open_mark *open,
			    const struct saved_interval *saved)
{
	struct wait_slicer slicer;
	struct dict_copier copier;
	struct dict dict;

	dict_init(&dict);
	dict_copier_init(&copier, &dict, &marks->buffer->dict);
	wait_slicer_init(&slicer, saved, &dict);
	for (u64 number = saved->slices.first; number <= saved->slices.last; number++) {
		struct window slice;

		window_copy(&slice, window_buffer_slice(marks->buffer, number), &copier);
		wait_slicer_fill(&slicer, &slice);
		save_window(marks, open, &dict, slice);
		window_free(&slice);
	}
	wait_slicer_free(&slicer);
	dict_copier_free(&copier);
	dict_free(&dict);
}

static void save_slices(struct open_marks *marks, struct open_mark *open)
{
	/* Threads' sums are by interval, so a mark takes all of one's slices or none. */
	if (marks->history->max_bytes) {
		vec_for_each(saved, &marks->history->intervals)
			if (takes(open, saved->slices, saved->start_ns, saved->end_ns))
				save_with_waits(marks, open, saved);
		return;
	}
	vec_for_each(at, &marks->buffer->slices) {
		const struct window *slice = *at;

		if (takes(open, *slice->id.ranges.at, slice->start_ns, slice->end_ns))
			save_window(marks, open, &marks->buffer->dict, *slice);
	}
}

static void close_marks_until(struct open_marks *marks, u64 time_ns)
{
	size_t kept = 0;

	vec_for_each(open, &marks->list) {
		if (open->close_ns > time_ns) {
			marks->list.at[kept++] = *open;
			continue;
		}
		save_slices(marks, open);
		folder_end_mark(marks->folder, open->file);
		free((char *)open->mark.text);
	}
	marks->list.len = kept;
}

void open_marks_add(struct open_marks *marks, const struct mark *mark)
{
	u64 from_ns = MIN(mark->time_ns, marks->buffer->held_since_ns ?: U64_MAX);
	struct open_mark open = {
		.mark = { mem_strdup(mark->text), mark->kind, mark->time_ns },
		.start_ns = from_ns - MIN(from_ns, MARK_BEFORE_NS),
		.save_ns = reached_ns(marks) + USUAL_LAG_NS < mark->time_ns ? mark->time_ns :
									      U64_MAX,
		.close_ns = MAX(mark->time_ns, reached_ns(marks)) + MARK_AFTER_NS,
	};

	/* With no source, no slice comes to end them. */
	if (marks->list.len >= MARK_BURST)
		close_marks_until(marks, marks->list.at->close_ns);
	open.file = folder_begin_mark(marks->folder, mark->kind == MARK_TRIGGER);
	save_slices(marks, &open);
	vec_push(&marks->list, open);
	/* Whatever called for a mark may bring the board down next. */
	folder_flush(marks->folder);
}

void open_marks_advance(struct open_marks *marks)
{
	close_marks_until(marks, reached_ns(marks));
	vec_for_each(open, &marks->list) {
		if (open->save_ns > reached_ns(marks))
			continue;
		open->save_ns = U64_MAX;
		save_slices(marks, open);
		folder_flush(marks->folder);
	}
}

void open_marks_attach(struct open_marks *marks, const struct mark *mark, struct dict *dict,
		       const struct window *window)
{
	struct open_mark late = { .mark = *mark };

	vec_for_each(open, &marks->list) {
		if (open->mark.time_ns == mark->time_ns && !strcmp(open->mark.text, mark->text)) {
			save_window(marks, open, dict, *window);
			folder_flush(marks->folder);
			return;
		}
	}
	late.file = folder_begin_mark(marks->folder, mark->kind == MARK_TRIGGER);
	save_window(marks, &late, dict, *window);
	folder_end_mark(marks->folder, late.file);
}

void open_marks_finish(struct open_marks *marks)
{
	close_marks_until(marks, U64_MAX);
	vec_free(&marks->list);
}
