// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "exchange/excerpt.h"
#include "exchange/excerpt_draft.h"
#include "exchange/excerpt_rows.h"
#include "query/selection_reader.h"

/* Time is merged until each window can have about so much. Only then are stacks thinned. */
#define WINDOW_BYTES 2048
#define MAX_STEPS 1024

/* A mark's latest snapshot replaces its earlier ones. */
struct latest_snapshot {
	u32 boot; /* these two are the key */
	u32 mark_ns;
	u64 stream;
};

struct excerpt {
	const struct excerpt_request *request;
	struct selection_reader source;
	struct block_packer *packer;
	char *note; /* on the rows that are selected, unless all are */
	bool reads_marks; /* in this half of a pass */

	/* From the first pass. */
	struct excerpt_outline outline;
	struct id_table snapshots;
	u64 nr_spans[TIME_WHOLE + 1]; /* by level */
	u64 last_spans[TIME_WHOLE + 1];
	struct excerpt_edge last_edge;
	u32 last_mark_ns;
	bool has_samples;

	/* Of the latest draft. */
	struct excerpt_draft draft;
	struct id_table dated_boots;
	u64 size;
	u64 max_size;
	bool is_final;
};

static int read_half(struct excerpt *excerpt, bool marks, window_taker *take, struct error *err)
{
	int ret = reader_set_marks(excerpt->source.reader, marks, MARKS_APART, SNAPSHOTS_TOO, err);

	excerpt->reads_marks = marks;
	if (ret)
		return ret == -ENODATA ? 0 : ret;
	return selection_reader_read(&excerpt->source, take, excerpt, err);
}

/* The ordinary windows, and then each mark whole. Stops where @take returns other than 0. */
static int read_pass(struct excerpt *excerpt, window_taker *take, struct error *err)
{
	bool only_marks = selection_names_marks(excerpt->request->selection);

	return (only_marks ? 0 : read_half(excerpt, false, take, err)) ?:
		       read_half(excerpt, true, take, err);
}

static u32 property_of(const struct excerpt *excerpt, const struct window *window, const char *key)
{
	return dict_find_property(excerpt->request->dict, window->origin, key);
}

static struct latest_snapshot *latest_snapshot(struct excerpt *excerpt, const struct window *window)
{
	const u32 key[] = { property_of(excerpt, window, "boot"),
			    property_of(excerpt, window, "mark_ns") };

	return id_table_entry(&excerpt->snapshots, key);
}

/*
 * The reader's window is the callee's until the next is read. With only some of its rows it is
 * another window, which must not be taken for the same as a different selection's.
 */
static struct window *select_rows(struct excerpt *excerpt, const struct window *whole)
{
	const struct excerpt_request *request = excerpt->request;
	struct window *window = (struct window *)whole;

	if (!excerpt->note)
		return window;
	if (request->symbolizer && HAS_FRAME_KEYS)
		symbolizer_note_window(request->symbolizer, window);
	excerpt_rows_filter(window, request->selection,
			    (struct row_frame){ request->dict, request->symbolizer, .frame = 0 });
	window->origin = dict_add_property(request->dict, window->origin, "note", excerpt->note);
	window->id.stream ^= hash_fnv(HASH_FNV_START, excerpt->note, strlen(excerpt->note));
	return window;
}

/* Wherever a mark, or its part that no ordinary window holds, begins or ends. */
static bool note_edges(struct excerpt *excerpt, const struct window *window, u32 mark_ns)
{
	const struct excerpt_edge start = { window->id.stream, window->id.ranges.at->first };
	struct excerpt_edge *last = &excerpt->last_edge;
	bool is_new = mark_ns != excerpt->last_mark_ns || start.stream != last->stream;

	if (is_new || start.number != last->number) {
		id_table_add(&excerpt->outline.edges, last);
		id_table_add(&excerpt->outline.edges, &start);
	}
	*last = (struct excerpt_edge){ start.stream, vec_last(&window->id.ranges)->last + 1 };
	excerpt->last_mark_ns = mark_ns;
	return is_new;
}

static int outline_window(void *context, const struct window *whole, const struct dates *dates,
			  struct error *err)
{
	struct excerpt *excerpt = context;
	const struct window *window = select_rows(excerpt, whole);
	u32 mark_ns = property_of(excerpt, window, "mark_ns");
	bool is_new;

	excerpt->has_samples |= !excerpt->note || window->rows.len || window->leaves.len;
	if (window_is_snapshot(window, excerpt->request->dict)) {
		latest_snapshot(excerpt, window)->stream = window->id.stream;
		return 0;
	}
	is_new = note_edges(excerpt, window, mark_ns);
	if (mark_ns && !excerpt->reads_marks)
		return 0;
	excerpt->outline.nr_unmarked += !mark_ns;
	for (u32 level = TIME_UNMERGED; level <= TIME_WHOLE; level++) {
		u64 span = excerpt_span_of(window, mark_ns, level);

		excerpt->nr_spans[level] += is_new || level == TIME_UNMERGED ||
					    span != excerpt->last_spans[level];
		excerpt->last_spans[level] = span;
	}
	return 0;
}

/* Returns 1 once the draft is too large, 0, or an error. */
static int take_blocks(struct excerpt *excerpt, struct error *err)
{
	bytes *blocks = &excerpt->draft.buffer.blocks;
	size_t len = blocks->len;

	blocks->len = 0;
	excerpt->size += len;
	if (excerpt->size > excerpt->max_size)
		return 1;
	return len && excerpt->is_final ?
		       output_write(excerpt->request->output, blocks->at, len, false, err) :
		       0;
}

static void add_anchor(struct excerpt *excerpt, const struct window *window)
{
	const struct anchor *anchor = reader_anchor(excerpt->source.reader, window);
	struct dating dating = {};

	if (!anchor || !id_table_add_new(&excerpt->dated_boots, &anchor->boot))
		return;
	dating_set(&dating, excerpt->request->dict, anchor);
	append_buffer_add_anchor(&excerpt->draft.buffer, &dating);
	free(dating.boot);
}

static int draft_window(void *context, const struct window *whole, const struct dates *dates,
			struct error *err)
{
	struct excerpt *excerpt = context;
	struct dict *dict = excerpt->request->dict;
	struct window *window;

	if (!excerpt->reads_marks && property_of(excerpt, whole, "mark") >= ID_FIRST_FREE)
		return 0;
	window = select_rows(excerpt, whole);
	if (excerpt->draft.detail.time_steps && window_is_snapshot(window, dict) &&
	    latest_snapshot(excerpt, window)->stream != window->id.stream)
		return 0;
	add_anchor(excerpt, window);
	excerpt_draft_add(&excerpt->draft, dict, window);
	return take_blocks(excerpt, err);
}

static int add_unclean_ends(struct excerpt *excerpt, struct error *err)
{
	struct encoder encoder;
	int ret = 0;

	encoder_init(&encoder, excerpt->request->dict, excerpt->packer);
	vec_for_each(incident, &excerpt->source.incidents.all)
		if (!ret && incident->kind == INCIDENT_UNCLEAN_END &&
		    selection_reader_takes_incident(&excerpt->source, incident))
			ret = encoder_put_run(&encoder, &incident->run,
					      &excerpt->draft.buffer.blocks, err);
	encoder_free(&encoder);
	return ret;
}

/* Returns as take_blocks() does. The same step always gives the same size. */
static int draft(struct excerpt *excerpt, const struct excerpt_ladder *ladder, u32 step,
		 struct error *err)
{
	struct excerpt_detail detail;
	int ret;

	excerpt_detail_at(ladder, step, &detail);
	excerpt_draft_init(&excerpt->draft, &excerpt->outline, &detail, excerpt->packer);
	id_table_clear(&excerpt->dated_boots);
	excerpt->size = 0;
	ret = read_pass(excerpt, draft_window, err);
	if (!ret) {
		excerpt_draft_finish(&excerpt->draft);
		ret = add_unclean_ends(excerpt, err) ?: take_blocks(excerpt, err);
	}
	excerpt_draft_free(&excerpt->draft);
	return ret;
}

/* Returns the first step that fits, near enough, or an error. */
static int find_step(struct excerpt *excerpt, const struct excerpt_ladder *ladder,
		     struct error *err)
{
	u32 too_large = 0, fits = MAX_STEPS;
	int ret = draft(excerpt, ladder, 0, err);

	if (ret <= 0)
		return ret;
	while (fits - too_large > 1) {
		u32 step = (too_large + fits) / 2;
		struct excerpt_detail detail;

		ret = excerpt_detail_at(ladder, step - 1, &detail) ?
			      draft(excerpt, ladder, step, err) :
			      0;
		if (ret < 0)
			return ret;
		*(ret ? &too_large : &fits) = step;
	}
	if (excerpt_detail_at(ladder, fits, &(struct excerpt_detail){}))
		return (int)fits;
	excerpt->max_size = U64_MAX;
	if (draft(excerpt, ladder, fits, err))
		return err->code;
	error_describe(err, -EFBIG, "the selection takes %llu bytes even with the least detail",
		       excerpt->size);
	return error_advise(err, "Raise --max-size, or select less.");
}

static int survey(struct excerpt *excerpt, struct error *err)
{
	if (selection_reader_prepare(&excerpt->source, err) ||
	    read_pass(excerpt, outline_window, err) ||
	    selection_reader_finish(&excerpt->source, err))
		return err->code;
	id_table_add(&excerpt->outline.edges, &excerpt->last_edge);
	if (excerpt->has_samples)
		return 0;
	error_describe(err, -ENODATA, "nothing is selected");
	return error_advise(err, "Widen --where, --since or --until.");
}

static int write_fitting(struct excerpt *excerpt, struct error *err)
{
	const struct excerpt_request *request = excerpt->request;
	const struct excerpt_draft *final = &excerpt->draft;
	struct excerpt_ladder ladder = { request->max_bytes, TIME_UNMERGED };
	int ret;

	while (ladder.thinning_level < TIME_WHOLE &&
	       excerpt->nr_spans[ladder.thinning_level] > request->max_bytes / WINDOW_BYTES)
		ladder.thinning_level++;
	ret = request->max_bytes ? find_step(excerpt, &ladder, err) : 0;
	if (ret < 0)
		return ret;
	excerpt->is_final = true;
	ret = draft(excerpt, &ladder, ret, err);
	if (ret)
		return ret < 0 ? ret : error_set(err, -ESTALE, "a recording changed meanwhile");
	if (final->has_dropped_traces)
		warn(request->warnings, "to fit, traces were dropped");
	if (final->has_merged)
		warn(request->warnings, "to fit, windows were merged");
	if (final->has_thinned)
		warn(request->warnings, "to fit, windows were thinned; reports give the margins");
	return output_write(request->output, "", 0, true, err);
}

static bool selects_frames(const struct selection *selection)
{
	vec_for_each(condition, &selection->conditions)
		if (HAS_FRAME_KEYS && key_is_of_frame(&condition->key))
			return true;
	return false;
}

int excerpt_write(const struct excerpt_request *request, struct error *err)
{
	/* The symbolizer remembers frames by their IDs. */
	struct reader_options options = {
		.passing_tables = 1U << DICT_TASK | 1U << DICT_STACK |
				  (selects_frames(request->selection) ? 0 : 1U << DICT_FRAME),
	};
	struct excerpt excerpt = {
		.request = request,
		.source = { request->selection, request->dict, .warnings = request->warnings },
		.packer = block_packer_new(),
		.note = excerpt_rows_note(request->selection),
		.max_size = request->max_bytes ?: U64_MAX,
	};
	int ret;

	id_table_init(&excerpt.outline.edges, sizeof(struct excerpt_edge),
		      sizeof(struct excerpt_edge));
	id_table_init(&excerpt.snapshots, 2 * sizeof(u32), sizeof(struct latest_snapshot));
	id_table_init(&excerpt.dated_boots, sizeof(u32), sizeof(u32));
	ret = selection_reader_open(&excerpt.source, request->paths, options, err) ?:
		      survey(&excerpt, err)					   ?:
		      write_fitting(&excerpt, err);
	selection_reader_close(&excerpt.source);
	id_table_free(&excerpt.dated_boots);
	id_table_free(&excerpt.snapshots);
	id_table_free(&excerpt.outline.edges);
	block_packer_free(excerpt.packer);
	free(excerpt.note);
	return ret;
}
