// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "profile/thread_snapshot.h"
#include "query/thread_list.h"

static const char *property_text(const struct dict *dict, u32 origin, const char *key)
{
	return dict_string(dict, dict_find_property(dict, origin, key));
}

static bool takes_at(const struct selection *selection, const struct row_frame *place,
		     bool of_frame)
{
	vec_for_each(condition, &selection->conditions)
		if (!key_is_of_window(&condition->key) &&
		    key_is_of_frame(&condition->key) == of_frame &&
		    selection_find_value(selection, condition, place, -1) < 0)
			return false;
	return true;
}

/* Any frame will do: a thread waits in the kernel, but is known by the program's function. */
static bool takes_row(const struct selection *selection, struct row_frame place)
{
	u32 id = place.row->key.stack;

	if (!takes_at(selection, &place, false))
		return false;
	do {
		place.frame = dict_stack(place.dict, id).frame;
		if (takes_at(selection, &place, true))
			return true;
		id = dict_stack(place.dict, id).caller;
	} while (id);
	return false;
}

static enum noted_state state_of(struct thread_list *list, const struct window *window,
				 const struct row_key *key)
{
	bool is_from_proc =
		!strcmp(property_text(&list->query->dict, window->origin, "source"), "perf");

	switch (context_by_stack(&list->locations, key->stack, key->context)) {
	case CONTEXT_UNINTERRUPTIBLE:
		/* The stack only guesses that, and a snapshot knows. */
		return key->context == CONTEXT_SLEEP ? NOTED_SLEEPING : NOTED_UNINTERRUPTIBLE;
	case CONTEXT_LOCK:
		return NOTED_LOCK;
	case CONTEXT_SLEEP:
		return NOTED_SLEEPING;
	case CONTEXT_DORMANT:
		return NOTED_IDLE;
	case CONTEXT_PREEMPTED:
	case CONTEXT_WOKEN:
		return NOTED_RUNNABLE;
	default:
		return is_from_proc ? NOTED_RUNNING_OR_RUNNABLE : NOTED_RUNNING;
	}
}

static u32 number_path(struct thread_list *list, u32 stack)
{
	u32_vec path = {};
	u32 number = 0;

	locations_of_stack_id(&list->locations, stack, &path);
	vec_for_each(location, &path)
		number = id_table_add(&list->paths, (u32[]){ number, *location }) + 1;
	vec_free(&path);
	return number;
}

/* Those that were left out come last in their state, and the system's own before those. */
static int compare_threads(const void *left, const void *right)
{
	const struct noted_thread *a = left, *b = right;

	return COMPARE(a->state, b->state)			       ?:
		       COMPARE(!a->key.tid, !b->key.tid)	       ?:
		       COMPARE(!a->function.outer, !b->function.outer) ?:
		       COMPARE(b->nr_alike, a->nr_alike)	       ?:
		       COMPARE(a->path, b->path)		       ?:
		       COMPARE(b->count, a->count)		       ?:
		       COMPARE(a->key.pid, b->key.pid)		       ?:
		       COMPARE(a->key.tid, b->key.tid)		       ?:
		       COMPARE(a->key.process, b->key.process);
}

static void group_threads(struct noted_mark *mark)
{
	struct noted_thread *threads = mark->threads.at;

	vec_sort(&mark->threads, compare_threads);
	for (size_t first = 0, end = 0; first < mark->threads.len;) {
		u64 count = 0;

		while (end < mark->threads.len &&
		       noted_threads_are_alike(&threads[first], &threads[end]))
			count += threads[end++].count;
		while (first < end)
			threads[first++].nr_alike = count;
	}
	vec_sort(&mark->threads, compare_threads);
}

static void add_threads(struct thread_list *list, struct noted_mark *mark, struct row_frame place)
{
	for (u32 i = 0; i < place.window->rows.len; i++) {
		const struct row *row = place.row = window_row(place.window, i);

		if (!takes_row(&list->query->selection, place))
			continue;
		vec_push(&mark->threads,
			 (struct noted_thread){
				 .key = thread_key_of(place.dict, row->key.task),
				 .count = row->samples,
				 .state = state_of(list, place.window, &row->key),
				 .stack = row->key.stack,
				 .path = number_path(list, row->key.stack),
				 .function = own_function(&list->locations, row->key.stack),
			 });
	}
	group_threads(mark);
}

/* Of the same mark, in an earlier or a later version. */
static struct noted_mark *find_mark(struct thread_list *list, const struct noted_mark *mark)
{
	const struct dict *dict = &list->query->dict;

	vec_for_each(old, &list->marks) {
		bool is_same = old->time_ns == mark->time_ns && old->delay_ns == mark->delay_ns;

		for (int i = 0; is_same && i < 2; i++)
			is_same = dict_find_property(dict, old->origin, i ? "mark" : "boot") ==
				  dict_find_property(dict, mark->origin, i ? "mark" : "boot");
		if (is_same)
			return old;
	}
	return NULL;
}

/* --since and --until go by the time from the mark until the threads were noted. */
static bool takes_mark(struct query *query, const struct noted_mark *mark,
		       const struct window *window)
{
	struct window span = *window;
	struct row_frame place = { &query->dict, query->symbolizer, .window = &span };
	struct dates dates = { mark->is_dated, mark->date_ns,
			       (s64)((u64)mark->date_ns + mark->delay_ns + 1) };

	span.start_ns = mark->time_ns;
	span.end_ns++;
	return selection_takes_window(&query->selection, &place, &dates, &query->warnings);
}

static int take_window(void *context, const struct window *window, const struct dates *dates,
		       struct error *err)
{
	struct thread_list *list = context;
	struct query *query = list->query;
	struct dict *dict = &query->dict;
	struct noted_mark *old, mark = {
		.boot_number = boot_number_of(dict, window),
		.origin = window->origin,
		.version = dict_find_number(dict, window->origin, SNAPSHOT_PROPERTY),
		.time_ns = MIN(dict_find_number(dict, window->origin, "mark_ns"), window->start_ns),
		.is_dated = dates->known,
		.nr_unseen = dict_find_number(dict, window->origin, SNAPSHOT_UNSEEN_PROPERTY),
	};

	mark.delay_ns = window->start_ns - mark.time_ns;
	mark.date_ns = (s64)((u64)dates->start_ns - mark.delay_ns);
	old = find_mark(list, &mark);
	if ((old && old->version >= mark.version) || !takes_mark(query, &mark, window))
		return 0;
	symbolizer_note_window(query->symbolizer, window);
	add_threads(list, &mark, (struct row_frame){ dict, query->symbolizer, .window = window });
	if (!old) {
		vec_push(&list->marks, mark);
		return 0;
	}
	vec_free(&old->threads);
	*old = mark;
	return 0;
}

static int compare_marks(const void *left, const void *right)
{
	const struct noted_mark *a = left, *b = right;

	return COMPARE(a->is_dated, b->is_dated)       ?:
		       a->is_dated		       ? COMPARE(a->date_ns, b->date_ns) :
	       COMPARE(a->boot_number, b->boot_number) ?:
							 COMPARE(a->time_ns, b->time_ns);
}

/* The ordinary windows tell which boots there are. A run that was cut short may have left none. */
static int open_reader(struct query *query, struct selection_reader *source, struct error *err)
{
	struct reader_options options = { .snapshots = SNAPSHOTS_ONLY,
					  .show_progress = query->show_progress };
	int ret = selection_reader_open(source, &query->paths, options, err);

	if (ret != -ENODATA)
		return ret;
	selection_reader_close(source);
	options.only_marked = true;
	return selection_reader_open(source, &query->paths, options, err);
}

static int read_marks(struct thread_list *list, struct selection_reader *source, struct error *err)
{
	int ret;

	symbolizer_begin_side(list->query->symbolizer);
	ret = open_reader(list->query, source, err)					       ?:
		      selection_reader_prepare(source, err)				       ?:
		      reader_set_marks(source->reader, true, MARKS_APART, SNAPSHOTS_ONLY, err) ?:
		      selection_reader_read_all(source, take_window, list, err);
	if (list->marks.len || (ret && ret != -ENODATA))
		return ret;
	error_describe(err, -ENODATA, "no selected mark says what the threads were doing");
	return error_advise(err,
			    "List the marks with 'fieldprof status'. A reset's has no threads.");
}

int thread_list_read(struct thread_list *list, struct query *query, bool inlined, struct error *err)
{
	struct selection_reader source = { &query->selection, &query->dict,
					   .warnings = &query->warnings };
	int ret;

	*list = (struct thread_list){
		.query = query, .shows_idle = selection_shows_dormant(&query->selection, NULL)
	};
	locations_init(
		&list->locations, &query->dict, query->symbolizer,
		(struct location_detail){ .symbol = true, .inlined = inlined, .hosts = true });
	id_table_init(&list->paths, 2 * sizeof(u32), 2 * sizeof(u32));
	ret = read_marks(list, &source, err);
	selection_reader_close(&source);
	query->after_reading(query);
	vec_sort(&list->marks, compare_marks);
	return ret;
}

void thread_list_free(struct thread_list *list)
{
	vec_for_each(mark, &list->marks)
		vec_free(&mark->threads);
	vec_free(&list->marks);
	id_table_free(&list->paths);
	locations_free(&list->locations);
}
