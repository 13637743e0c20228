// SPDX-License-Identifier: GPL-2.0
#include "format/run_codec.h"
#include "query/day_finder.h"
#include "query/selection_reader.h"

static bool wants_mark(void *selection, const char *text)
{
	return selection_takes_mark(selection, text);
}

int selection_reader_open(struct selection_reader *source, const name_vec *paths,
			  struct reader_options options, struct error *err)
{
	options.wants_mark = wants_mark;
	options.context = source->selection;
	source->snapshots = options.snapshots;
	incidents_init(&source->incidents, source->dict);
	source->reader = reader_open(paths, &options, source->dict, source->warnings, err);
	return source->reader ? 0 : err->code;
}

void selection_reader_close(struct selection_reader *source)
{
	if (source->reader)
		reader_close(source->reader);
	incidents_free(&source->incidents);
}

static int read_windows(struct selection_reader *source, bool only_selected, window_taker *take,
			void *context, struct error *err)
{
	struct window window;
	struct row_frame place = { .dict = source->dict, .window = &window };
	struct dates dates = {};
	int ret;

	window_init(&window);
	reader_rewind(source->reader);
	while ((ret = reader_next(source->reader, &window, err)) > 0) {
		dates.known =
			reader_date(source->reader, &window, &dates.start_ns, &dates.end_ns) &&
			clock_was_set(dates.start_ns, window.start_ns);
		incidents_see_window(&source->incidents, &window);
		if (only_selected &&
		    !selection_takes_window(source->selection, &place, &dates, source->warnings))
			continue;
		ret = take(context, &window, &dates, err);
		if (ret)
			break;
	}
	window_free(&window);
	return ret;
}

int selection_reader_read_all(struct selection_reader *source, window_taker *take, void *context,
			      struct error *err)
{
	return read_windows(source, false, take, context, err);
}

int selection_reader_read(struct selection_reader *source, window_taker *take, void *context,
			  struct error *err)
{
	return read_windows(source, true, take, context, err);
}

static int add_to_boot_order(void *context, const struct window *window, const struct dates *dates,
			     struct error *err)
{
	struct selection_reader *source = context;

	boot_order_add(&source->selection->boot_order, source->dict, window, dates);
	return 0;
}

/* For its first minute, the boot after a reset has no window. It is still the last boot. */
static void add_empty_boots(struct selection_reader *source)
{
	const struct id_table *runs = reader_runs(source->reader);
	struct boot_order *boot_order = &source->selection->boot_order;

	for (u32 i = 0; i < runs->len; i++) {
		const struct run_entry *run = id_table_at(runs, i);

		boot_order_add_empty(boot_order, run->boot, run->board, run->boot_number);
		boot_order_add_empty(boot_order, run->next_boot, run->board, run->boot_number + 1);
	}
}

int selection_reader_order_boots(struct selection_reader *source, struct error *err)
{
	if (!selection_needs_boot_order(source->selection))
		return 0;
	if (selection_reader_read_all(source, add_to_boot_order, source, err))
		return err->code;
	add_empty_boots(source);
	boot_order_finish(&source->selection->boot_order);
	return 0;
}

int selection_reader_prepare(struct selection_reader *source, struct error *err)
{
	struct day_finder finder;

	if (selection_reader_order_boots(source, err) ||
	    (selection_names_marks(source->selection) &&
	     reader_set_marks(source->reader, true, MARKS_JOINED, source->snapshots, err)))
		return err->code;
	if (!day_finder_init(&finder, source->selection, source->dict))
		return 0;
	if (selection_reader_read_all(source, day_finder_take, &finder, err))
		return err->code;
	day_finder_finish(&finder, source->warnings);
	return 0;
}

int selection_reader_finish(struct selection_reader *source, struct error *err)
{
	return incidents_find(&source->incidents, source->reader, err);
}

/* An end lies between windows, so it goes with a span of time that takes the window before it. */
bool selection_reader_takes_incident(const struct selection_reader *source,
				     const struct incident *incident)
{
	struct window window = { .origin = incident->origin,
				 .start_ns = incident->start_ns - !!incident->start_ns,
				 .end_ns = incident->end_ns };
	struct row_frame place = { .dict = source->dict, .window = &window };
	struct selection selection = *source->selection;
	s64 date_ns = incident->boot_date_ns;
	struct dates dates = { date_ns, date_ns + (s64)window.start_ns,
			       date_ns + (s64)window.end_ns };

	selection.part = PART_ANY;
	return selection_takes_origin(&selection, &place) &&
	       selection_spans(&selection, &place, &dates, NULL);
}
