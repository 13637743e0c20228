// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "query/day_finder.h"
#include "query/query.h"
#include "query/where_check.h"
#include "query/window_cutter.h"

#define SHORT_STEP_NS (100 * NS_PER_MS)

void query_begin(struct query *query)
{
	dict_init(&query->dict);
	query->symbolizer = symbolizer_new(&query->dict, &query->sysroots, &query->warnings);
	if (query->across_builds)
		symbolizer_match_builds(query->symbolizer);
}

void query_end(struct query *query)
{
	symbolizer_finish(query->symbolizer);
	symbolizer_free(query->symbolizer);
	dict_free(&query->dict);
}

void query_free(struct query *query)
{
	vec_free(&query->paths);
	vec_free(&query->sysroots);
	vec_free(&query->catalog_paths);
	catalog_free(&query->catalog);
	selection_free(&query->selection);
	warnings_free(&query->warnings);
}

/* One reading of the recordings, in as many passes as it takes. */
struct passes {
	struct query *query;
	struct selection_reader source;
	const struct window_request *request;
	window_taker *take;
	bool by_marks; /* as requested, and there are marks */
	enum mark_overlap overlap; /* a check has to see every text */
	bool took_any;
	u64 cuts; /* at the edges of steps, in this pass */
};

static int turn_to(struct passes *passes, bool only_marked, struct error *err)
{
	return reader_set_marks(passes->source.reader, only_marked,
				only_marked ? passes->overlap : MARKS_BY_TEXT,
				passes->source.snapshots, err);
}

/* Hands on the windows with a trace that are marked, or those that are not. */
struct trace_filter {
	struct query *query;
	window_taker *take;
	void *context;
	bool marked;
	bool any_traced;
	bool any_untraced; /* other than a collector's ordinary windows, which never are traced */
};

static int take_if_traced(void *context, const struct window *window, const struct dates *dates,
			  struct error *err)
{
	struct trace_filter *filter = context;
	const struct dict *dict = &filter->query->dict;

	if (filter->marked != (dict_find_property(dict, window->origin, "mark") != ID_NONE))
		return 0;
	filter->any_traced |= !!window->trace;
	filter->any_untraced |= !window->trace && (filter->marked || !boot_number_of(dict, window));
	return window->trace ? filter->take(filter->context, window, dates, err) : 0;
}

/* A mark's windows are in its collector's ordinary ones too, so the reader gives one kind or the other. */
static int read_traced(struct passes *passes, window_taker *take, void *context, struct error *err)
{
	struct trace_filter filter = { .query = passes->query, .take = take, .context = context };
	int ret = turn_to(passes, false, err) ?:
			  selection_reader_read_all(&passes->source, take_if_traced, &filter, err);

	if (ret)
		return ret;
	filter.marked = true;
	ret = turn_to(passes, true, err);
	ret = ret == -ENODATA ?
		      0 :
	      ret   ?:
		      selection_reader_read_all(&passes->source, take_if_traced, &filter, err);
	if (ret)
		return ret;
	if (filter.any_traced) {
		if (filter.any_untraced)
			warn(&passes->query->warnings, "left out the windows that have no trace");
		return 0;
	}
	error_describe(err, -ENODATA, "the recording has no trace");
	return error_advise(
		err,
		"Make one with 'fieldprof record -T --off-cpu', or with 'fieldprof mark' while 'fieldprof collect --off-cpu' runs.");
}

/* A pass over all windows of the kind that the request is for. */
static int read_wanted(struct passes *passes, window_taker *take, void *context, struct error *err)
{
	if (passes->request->only_traced)
		return read_traced(passes, take, context, err);
	return selection_reader_read_all(&passes->source, take, context, err);
}

static int find_day(struct passes *passes, struct error *err)
{
	struct selection *selection = passes->request->selection;
	struct day_finder finder;

	if (!day_finder_init(&finder, selection, &passes->query->dict))
		return 0;
	/* If there is no mark, checking the selection will say so. */
	if (selection_names_marks(selection) && turn_to(passes, true, err) &&
	    turn_to(passes, false, err))
		return err->code;
	if (read_wanted(passes, day_finder_take, &finder, err))
		return err->code;
	day_finder_finish(&finder, &passes->query->warnings);
	return 0;
}

static int add_to_check(void *check, const struct window *window, const struct dates *dates,
			struct error *err)
{
	return where_check_add(check, window, dates);
}

/* Returns 1 if all of the selection has matched, 0 if not, or an error. */
static int run_check(struct passes *passes, struct where_check *check, bool only_marked,
		     struct error *err)
{
	return turn_to(passes, only_marked, err) ?: read_wanted(passes, add_to_check, check, err);
}

/*
 * Warns of what matches nothing. Returns 1 if that may have changed the selection, 0 or an error.
 */
static int check_selection(struct passes *passes, struct error *err)
{
	struct selection *selection = passes->request->selection;
	struct query *query = passes->query;
	struct where_check *check = where_check_new(selection, &query->dict, query->symbolizer);
	bool marks = selection_names_marks(selection), again;
	int ret = run_check(passes, check, marks || passes->by_marks, err);

	/* A label that is called "mark" is on windows that are not marked. */
	if (marks && (!ret || ret == -ENODATA))
		ret = run_check(passes, check, false, err);
	again = !ret && (where_check_switch_keys(check) || marks);
	if (again) {
		where_check_free(check);
		check = where_check_new(selection, &query->dict, query->symbolizer);
		ret = run_check(passes, check, selection_names_marks(selection) || passes->by_marks,
				err);
	}
	if (!ret)
		where_check_warn(check, &query->warnings);
	where_check_free(check);
	return ret < 0 ? ret : again;
}

/* How long a step goes on after @ns, a time of @window. */
static u64 rest_of_step_ns(u64 step_ns, const struct window *window, const struct dates *dates,
			   u64 ns)
{
	return step_ns -
	       (dates->known ? (u64)dates->start_ns + (ns - window->start_ns) : ns) % step_ns;
}

static int refuse_steps(int most, const char *what, struct error *err)
{
	error_describe(err, -E2BIG, "the timeline would have more than %d %s", most, what);
	return error_advise(err,
			    "Give a longer step, or select less with --since, --until or --where.");
}

static int count_cuts(struct passes *passes, u64 length_ns, struct error *err)
{
	passes->cuts += length_ns / passes->request->step_ns;
	return passes->cuts <= QUERY_MAX_STEPS ? 0 : refuse_steps(QUERY_MAX_STEPS, "steps", err);
}

static int take_pieces(struct passes *passes, const struct window *window,
		       const struct dates *dates, u64 start_ns, u64 end_ns, struct error *err)
{
	const struct window_request *request = passes->request;
	int ret = request->step_ns ? count_cuts(passes, end_ns - start_ns, err) : 0;
	struct window_cutter cutter;

	window_cutter_init(&cutter, window, &passes->query->dict, start_ns);
	while (!ret && start_ns < end_ns) {
		u64 length_ns = end_ns - start_ns;
		struct window *piece;
		struct dates part;

		if (request->step_ns)
			length_ns = MIN(length_ns,
					rest_of_step_ns(request->step_ns, window, dates, start_ns));
		piece = window_cutter_next(&cutter, start_ns + length_ns);
		part = dates_of_piece(piece, window, *dates);
		ret = passes->take(request->context, piece, &part, err);
		start_ns += length_ns;
	}
	window_cutter_free(&cutter);
	return ret;
}

static bool needs_cutting(const struct passes *passes, const struct window *window,
			  const struct dates *dates, u64 start_ns, u64 end_ns)
{
	u64 step_ns = passes->request->step_ns;

	return start_ns > window->start_ns || end_ns < window->end_ns ||
	       (step_ns && rest_of_step_ns(step_ns, window, dates, start_ns) < end_ns - start_ns);
}

static int take_selected(void *context, const struct window *window, const struct dates *dates,
			 struct error *err)
{
	struct passes *passes = context;
	struct query *query = passes->query;
	const struct selection *selection = passes->request->selection;
	struct row_frame place = { &query->dict, query->symbolizer, window, NULL, ID_NONE };
	u64 start_ns, end_ns;

	if (!selection_takes_window(selection, &place, dates, &query->warnings))
		return 0;
	passes->took_any = true;
	symbolizer_note_window(query->symbolizer, window);
	selection_time_in(selection, &place, dates, &start_ns, &end_ns);
	if (window->trace && !passes->request->uncut &&
	    needs_cutting(passes, window, dates, start_ns, end_ns)) {
		if (selection_cuts_exactly(selection, window))
			return take_pieces(passes, window, dates, start_ns, end_ns, err);
		if (window->trace->dropped)
			warn(&query->warnings,
			     "some windows are taken whole, because their traces ran out of room; "
			     "a shorter 'record --window' avoids that");
	}
	return passes->take(passes->request->context, window, dates, err);
}

static int count_steps(void *context, const struct window *window, const struct dates *dates,
		       struct error *err)
{
	struct passes *passes = context;
	const struct selection *selection = passes->request->selection;
	struct row_frame place = { .dict = &passes->query->dict, .window = window };
	u64 start_ns, end_ns;

	if (!selection_cuts_exactly(selection, window) ||
	    !selection_takes_window(selection, &place, dates, NULL))
		return 0;
	selection_time_in(selection, &place, dates, &start_ns, &end_ns);
	return count_cuts(passes, end_ns - MIN(start_ns, end_ns), err);
}

/* Short steps are worth a pass that refuses too many before they have taken their memory. */
static int check_steps(struct passes *passes, struct error *err)
{
	u64 step_ns = passes->request->step_ns;

	passes->cuts = 0;
	return step_ns && step_ns < SHORT_STEP_NS ? read_wanted(passes, count_steps, passes, err) :
						    0;
}

/* Unless marks have rows of their own, what the selected ones share must count once. */
static int join_marks(struct passes *passes, struct error *err)
{
	bool is_apart = selection_counts_from_marks(passes->request->selection);
	int ret;

	if (passes->by_marks && !is_apart)
		return 0;
	passes->overlap = is_apart ? MARKS_APART : MARKS_JOINED;
	if (!selection_names_marks(passes->request->selection))
		return 0;
	ret = turn_to(passes, true, err);
	if (ret != -ENODATA)
		return ret;
	/* The check has said which marks there are instead. */
	passes->overlap = MARKS_BY_TEXT;
	return turn_to(passes, true, err);
}

static int read_selected(struct passes *passes, struct error *err)
{
	int ret = join_marks(passes, err) ?: check_steps(passes, err);

	if (ret)
		return ret;
	symbolizer_begin_side(passes->query->symbolizer);
	passes->take = passes->request->preview;
	ret = passes->take ? read_wanted(passes, take_selected, passes, err) : 0;
	passes->take = passes->request->take;
	passes->cuts = 0;
	return ret ?: read_wanted(passes, take_selected, passes, err);
}

/* Without any, the table says that it lacks the key. */
static int turn_to_marks(struct passes *passes, struct error *err)
{
	int ret;

	if (!passes->request->by_marks)
		return 0;
	ret = turn_to(passes, true, err);
	passes->by_marks = !ret;
	return ret == -ENODATA ? turn_to(passes, false, err) : ret;
}

static int tell_incidents(struct passes *passes, struct error *err)
{
	struct selection_reader *source = &passes->source;
	struct summary *summary = passes->request->summary;

	if (!summary)
		return 0;
	if (selection_reader_finish(source, err))
		return err->code;
	summary->paths = *passes->request->paths;
	summary->is_by_marks = passes->by_marks;
	summary->is_of_marks = passes->by_marks || selection_names_marks(source->selection);
	vec_for_each(incident, &source->incidents.all)
		if (selection_reader_takes_incident(source, incident) &&
		    (!summary->is_of_marks ||
		     dict_find_property(source->dict, incident->origin, "mark")))
			vec_push(&summary->incidents, *incident);
	return 0;
}

static int run_passes(struct passes *passes, struct error *err)
{
	struct selection *selection = passes->request->selection;
	int ret;

	if (selection_reader_order_boots(&passes->source, err) || turn_to_marks(passes, err) ||
	    find_day(passes, err))
		return err->code;
	if (where_check_is_needed(selection))
		return check_selection(passes, err) < 0 ? err->code : read_selected(passes, err);

	/* Such a selection has matched if it takes any window, which saves a pass. */
	ret = read_selected(passes, err);
	if (ret || passes->took_any)
		return ret;
	ret = check_selection(passes, err);
	return ret > 0 ? read_selected(passes, err) : ret;
}

/* Without a window there is no report to say so in. Only a folder can be read a second time. */
static void warn_of_lone_ends(struct query *query, const char *path)
{
	struct selection_reader source = { .selection = &query->selection, .dict = &query->dict };
	const name_vec paths = { .at = &path, .len = 1 };
	const struct reader_options options = { .may_be_empty = true };
	struct stat status;
	struct error err;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return;
	if (!selection_reader_open(&source, &paths, options, &err))
		selection_reader_finish(&source, &err);
	vec_for_each(end, &source.incidents.all)
		if (end->kind == INCIDENT_UNCLEAN_END)
			warn(&query->warnings,
			     "%s: the collector did not end cleanly; 'fieldprof status' says what is "
			     "missing",
			     path);
	selection_reader_close(&source);
}

int query_read(struct query *query, const struct window_request *request, struct error *err)
{
	bool cuts = request->step_ns || request->selection->since.kind ||
		    request->selection->until.kind;
	struct reader_options options = { .only_ends = request->only_ends,
					  .skips_trace = request->skips_trace && !cuts,
					  .show_progress = query->show_progress };
	struct passes passes = { .query = query,
				 .source = { request->selection, &query->dict, &query->warnings },
				 .request = request };
	int ret = selection_reader_open(&passes.source, request->paths, options, err);

	if (ret == -ENODATA)
		vec_for_each(path, request->paths)
			warn_of_lone_ends(query, *path);
	ret = ret ?: run_passes(&passes, err) ?: tell_incidents(&passes, err);
	selection_reader_close(&passes.source);
	query->after_reading(query);
	return ret;
}

static int preview_for_sums(void *context, const struct window *window, const struct dates *dates,
			    struct error *err)
{
	const struct stack_sums_config *config = &((struct stack_sums *)context)->config;

	config->preview_window(config->tag_context, config->dict, window, dates);
	return 0;
}

static int add_to_sums(void *context, const struct window *window, const struct dates *dates,
		       struct error *err)
{
	struct stack_sums *sums = context;

	stack_sums_add(sums, window, dates);
	if (!sums->config.step_ns || sums->groups.len <= QUERY_MAX_STEP_GROUPS)
		return 0;
	return refuse_steps(QUERY_MAX_STEP_GROUPS, "rows", err);
}

void query_init_sums(struct query *query, struct stack_sums *sums, struct stack_sums_config config,
		     const struct selection *selection)
{
	config.dict = &query->dict;
	config.symbolizer = query->symbolizer;
	config.selection = selection;
	config.warnings = &query->warnings;
	stack_sums_init(sums, &config);
}

int query_add_up(struct query *query, struct stack_sums *sums, const name_vec *paths,
		 struct selection *selection, struct error *err)
{
	struct window_request request = {
		.paths = paths,
		.selection = selection,
		.preview = sums->config.preview_window ? preview_for_sums : NULL,
		.take = add_to_sums,
		.context = sums,
		.only_ends = !sums->config.callers && !sums->config.own_waits,
		.skips_trace = true,
		.step_ns = sums->config.step_ns,
		.by_marks = !sums->config.keys_are_labels && keys_name_marks(sums->config.keys),
		.summary = &sums->summary,
	};

	return query_read(query, &request, err) ?: stack_sums_finish(sums, err);
}

int query_view(struct query *query, struct stack_sums_config config, sums_viewer *view,
	       void *context, struct error *err)
{
	struct stack_sums sums;
	int ret;

	query_init_sums(query, &sums, config, &query->selection);
	ret = query_add_up(query, &sums, &query->paths, &query->selection, err);
	id_table_seal(&query->dict.tables[DICT_FRAME]);
	id_table_seal(&query->dict.tables[DICT_STACK]);
	ret = ret ?: view(context, &sums, err);
	stack_sums_free(&sums);
	return ret;
}
