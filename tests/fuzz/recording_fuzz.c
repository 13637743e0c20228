// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings, through the reader to each kind of report, and through merging back to a file.
 *
 * No mutation of a file would pass its checksums, so an input describes one. Its first byte picks
 * the report. Pieces follow, each a type, a numbering, two bytes of length and a payload. Type 0
 * goes into the file as it is, and the others are packed as blocks.
 */
#include <string.h>

#include "base/units.h"
#include "exchange/excerpt.h"
#include "exchange/folded_writer.h"
#include "fuzz.h"
#include "profile/copy.h"
#include "profile/merge.h"
#include "profile/thin.h"
#include "profile/wait_finder.h"
#include "query/selection_reader.h"
#include "query/where_check.h"
#include "query/window_cutter.h"
#include "view/histogram_print.h"
#include "view/timeline.h"
#include "format/encoder.h"
#include "format/reader.h"
#include "format/window_codec.h"

#define PIECE_RAW 0
#define PIECE_HEADER_BYTES 4

static const struct view {
	const char *keys; /* NULL for a timeline */
	const char *where;
	const char *per_counter;
	struct histogram_options hist;
	struct reader_options reader;
	bool per_pmu;
} views[] = {
	{ .keys = "comm,dso,symbol" },
	{ "comm,dso,symbol", .reader.only_ends = true },
	{ "process,pid,tid,cpu,context,pmu", .per_pmu = true },
	{ "symbol", .hist = { .children = true, .tree = TREE_CALLER, .inlined = true } },
	{ "srcline", .hist = { .tree = TREE_CALLEE, .inlined = true } },
	{ "board,firmware,boot,label:rig", "since=1h", .per_counter = "frames" },
	{ "mark,dso", "comm=app", .reader.only_marked = true },
	{ "mark",
	  .reader = { .only_marked = true, .overlap = MARKS_APART, .snapshots = SNAPSHOTS_TOO } },
	{ "boot", "boot=-1", .reader.only_totals = true },
	{ .keys = NULL },
};

static const enum format formats[] = { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };
static struct block_packer *packer;
static struct catalog catalog;

static void set_up(void)
{
	if (packer)
		return;
	packer = block_packer_new();
	catalog_init(&catalog);
}

static void put_piece(bytes *seed, u8 type, const u8 *payload, size_t len)
{
	put_raw(seed, (u8[PIECE_HEADER_BYTES]){ type, 0, len, len >> 8 }, PIECE_HEADER_BYTES);
	put_raw(seed, payload, len);
}

static bytes assemble(const u8 *at, const u8 *end)
{
	bytes file = {};
	struct error err;

	block_put_file_header(&file);
	while (end - at >= PIECE_HEADER_BYTES) {
		bytes payload = { .at = (u8 *)at + PIECE_HEADER_BYTES };

		payload.len = MIN(at[2] | at[3] << 8, end - payload.at);
		if (at[0] == PIECE_RAW)
			put_raw(&file, payload.at, payload.len);
		else
			fuzz_check(!block_pack(packer, &file, at[0], at[1], &payload, &err));
		at = payload.at + payload.len;
	}
	return file;
}

static struct reader *open_file(const bytes *file, const struct reader_options *options,
				struct dict *dict, struct warnings *warnings)
{
	const char *path = fuzz_file(file->at, file->len)->path;
	struct error err;

	return reader_open(&(name_vec){ &path, 1, 1 }, options, dict, warnings, &err);
}

static bool next_window(struct reader *reader, struct window *window, struct dates *dates)
{
	struct error err;

	if (reader_next(reader, window, &err) <= 0)
		return false;
	dates->known = reader_date(reader, window, &dates->start_ns, &dates->end_ns) &&
		       clock_was_set(dates->start_ns, window->start_ns);
	return true;
}

/* In two pieces if it has a trace, as a selection of time would have it. */
static void add_window(struct stack_sums *sums, const struct window *window,
		       const struct dates *dates)
{
	u64 half_ns = (window->end_ns - window->start_ns) / 2;
	struct window_cutter cutter;

	if (!window_can_be_cut(window) || !half_ns) {
		stack_sums_add(sums, window, dates);
		return;
	}
	window_cutter_init(&cutter, window, sums->config.dict, window->start_ns);
	stack_sums_add(sums, window_cutter_next(&cutter, window->start_ns + half_ns), dates);
	stack_sums_add(sums, window_cutter_next(&cutter, window->end_ns), dates);
	window_cutter_free(&cutter);
}

/* Leaves the reader with its ordinary windows. */
static void take_incidents(struct selection_reader *source, struct summary *summary)
{
	struct error err;

	selection_reader_finish(source, &err);
	vec_for_each(incident, &source->incidents.all)
		if (selection_reader_takes_incident(source, incident))
			vec_push(&summary->incidents, *incident);
	incidents_free(&source->incidents);
	reader_set_marks(source->reader, false, MARKS_BY_TEXT, SNAPSHOTS_SKIPPED, &err);
}

static void take_in(struct reader *reader, struct selection *selection, struct stack_sums *sums)
{
	struct where_check *check =
		where_check_new(selection, sums->config.dict, sums->config.symbolizer);
	struct selection_reader source = { selection, sums->config.dict, .reader = reader };
	struct dates dates = {};
	struct window window;

	window_init(&window);
	incidents_init(&source.incidents, source.dict);
	while (next_window(reader, &window, &dates)) {
		boot_order_add(&selection->boot_order, sums->config.dict, &window, &dates);
		incidents_see_window(&source.incidents, &window);
	}
	boot_order_finish(&selection->boot_order);
	reader_rewind(reader);
	while (next_window(reader, &window, &dates)) {
		where_check_add(check, &window, &dates);
		add_window(sums, &window, &dates);
	}
	where_check_warn(check, sums->config.warnings);
	where_check_free(check);
	take_incidents(&source, &sums->summary);
	window_free(&window);
}

static void print_table(const struct stack_sums *sums, const struct view *view, enum format format)
{
	struct histogram_print_options options = { .format = format };
	static const name_vec no_metrics;
	struct histogram hist;
	struct error err;

	if (format == FORMAT_CSV && view->hist.tree)
		options.format = FORMAT_TEXT;
	histogram_init(&hist, sums, &view->hist);
	options.metrics = row_metrics_new(&hist, &catalog, &no_metrics, &err);
	if (options.metrics)
		histogram_print(&hist, &options, fuzz_sink());
	row_metrics_free(options.metrics);
	histogram_free(&hist);
}

static void print_folded(const struct stack_sums *sums)
{
	struct folded_writer *writer =
		folded_writer_new(sums->config.dict, sums->config.symbolizer, true);

	for (u32 i = 0; i < sums->by_stack.len; i++)
		folded_writer_add(writer, ID_NONE, stack_sums_at(sums, i)->key.stack,
				  stack_sums_at(sums, i)->count);
	folded_writer_print(writer, fuzz_sink());
	folded_writer_free(writer);
}

static void report(struct reader *reader, struct dict *dict, const struct view *view,
		   enum format format, struct warnings *warnings)
{
	static const name_vec none;
	struct selection selection = {};
	sort_key_vec keys = {};
	const struct timeline_options steps = { 60 * NS_PER_S, &selection, &keys, 0 };
	struct timeline *timeline = view->keys ? NULL : timeline_new(&steps);
	struct stack_sums_config config = {
		.dict = dict,
		.symbolizer = symbolizer_new(dict, &none, warnings),
		.keys = &keys,
		.selection = &selection,
		.warnings = warnings,
		.per_counter = view->per_counter,
		.per_pmu = view->per_pmu,
		.callers = view->hist.tree,
	};
	struct stack_sums sums;
	struct error err;

	if (timeline)
		timeline_attach(timeline, &config);
	else
		fuzz_check(!keys_parse(&keys, view->keys, &err));
	fuzz_check(!view->where || !selection_add(&selection, view->where, &err));
	stack_sums_init(&sums, &config);
	take_in(reader, &selection, &sums);
	if (!stack_sums_finish(&sums, &err)) {
		if (timeline)
			timeline_print(timeline, &sums, &catalog, &none, format, fuzz_sink(), &err);
		else
			print_table(&sums, view, format);
		print_folded(&sums);
	}
	symbolizer_finish(config.symbolizer);

	stack_sums_free(&sums);
	symbolizer_free(config.symbolizer);
	selection_free(&selection);
	keys_free(&keys);
	timeline_free(timeline);
}

static void add_counts(struct u128 *sum, const struct window *window)
{
	for (u32 i = 0; i < window->rows.len; i++)
		u128_add(sum, row_count(window_row(window, i)));
}

/* What was written must read back without a complaint, and with every count. */
static void check_written(const struct window *sum, const struct dict *from, struct u128 expected)
{
	struct warnings warnings = {};
	struct encoder encoder;
	struct reader *reader;
	struct u128 count = {};
	struct window window;
	struct error err;
	struct dict dict;
	bytes file = {};

	block_put_file_header(&file);
	encoder_init(&encoder, from, packer);
	encoder.numbering = 0;
	fuzz_check(!encoder_put_window(&encoder, sum, &file, &err));
	encoder_free(&encoder);

	dict_init(&dict);
	window_init(&window);
	reader = open_file(&file, &(struct reader_options){}, &dict, &warnings);
	fuzz_check(reader && reader_next(reader, &window, &err) == 1 && !warnings.texts.len);
	add_counts(&count, &window);
	fuzz_check(!u128_compare(count, expected));

	reader_close(reader);
	window_free(&window);
	dict_free(&dict);
	vec_free(&file);
}

/* As the collector does with its own files. Closes @reader. */
static void compact(struct reader *reader, const struct dict *from)
{
	struct dict_copier copier;
	struct window window, sum;
	struct u128 count = {};
	struct error err;
	struct dict dict;

	dict_init(&dict);
	dict_copier_init(&copier, &dict, from);
	window_init(&window);
	window_init(&sum);
	reader_rewind(reader);
	while (reader_next(reader, &window, &err) > 0)
		if (window_merge(&sum, &window, &copier, WINDOW_HAS_COMM | WINDOW_HAS_CONTEXT))
			add_counts(&count, &window);
	reader_close(reader);
	dict_copier_free(&copier);

	if (sum.id.ranges.len) {
		window_thin(&sum, &dict, 18);
		window_renew_dict(&sum, &dict);
		check_written(&sum, &dict, count);
	}
	window_free(&sum);
	window_free(&window);
	dict_free(&dict);
}

/* Small enough a limit that most inputs are merged and thinned. */
static void export_excerpt(const bytes *file, const char *where)
{
	const char *path = fuzz_file(file->at, file->len)->path;
	struct selection selection = {};
	struct error err;
	struct dict dict;
	struct excerpt_request request = { &(name_vec){ &path, 1, 1 }, &selection, 1000, &dict,
					   .output = output_open("/dev/null", &err) };

	dict_init(&dict);
	fuzz_check(request.output && (!where || !selection_add(&selection, where, &err)));
	fuzz_check(excerpt_write(&request, &err) != -ESTALE);
	output_close(request.output);
	selection_free(&selection);
	dict_free(&dict);
}

void fuzz_one(const u8 *data, size_t len)
{
	struct warnings warnings = {};
	const struct view *view;
	struct reader *reader;
	struct dict dict;
	bytes file;

	if (!len)
		return;
	set_up();
	view = &views[*data % ARRAY_SIZE(views)];
	file = assemble(data + 1, data + len);
	dict_init(&dict);
	reader = open_file(&file, &view->reader, &dict, &warnings);
	if (reader) {
		report(reader, &dict, view,
		       formats[*data / ARRAY_SIZE(views) % ARRAY_SIZE(formats)], &warnings);
		compact(reader, &dict);
	}
	dict_free(&dict);
	warnings_free(&warnings);
	if (view->reader.only_marked)
		export_excerpt(&file, view->where);
	vec_free(&file);
}

static void describe_run(struct window *window, struct dict *dict)
{
	static const char *const facts[][2] = {
		{ "board", "b1" },	{ "firmware", "fw-1" },	     { "boot", "aa" },
		{ "boot_number", "1" }, { "kernel", "6.1 armv7l" },  { "stacks", "yes" },
		{ "label:rig", "7" },	{ "literal:num_cpus", "2" }, { "note", "timer" },
	};
	static const char *const events[] = { "cycles", "instructions", BLOCKED_NAME,
					      RUNNABLE_NAME };

	array_for_each(fact, facts)
		window->origin = dict_add_property(dict, window->origin, (*fact)[0], (*fact)[1]);
	array_for_each(event, events) {
		u32 name = dict_add_string(dict, *event);
		u32 pmu = dict_add_string(dict, event - events < 2 ? "armv7" : WAITS_PMU_NAME);

		vec_push(&window->events,
			 (struct window_event){ name, name, pmu,
						dict_add_string(dict, "cortex-a7") });
	}
	vec_push(&window->id.ranges, (struct range){});
	window->keys = WINDOW_HAS_ALL;
}

/* Two threads that take turns on one CPU, and wait in each way. */
static void add_scheduling(struct window *window, struct dict *dict, struct row_key key)
{
	u32 other = dict_add_task(dict, "logger", "app", 7, 9);
	struct wait_finder *finder = wait_finder_new(2, 16, true);
	struct trace *trace = mem_new(struct trace);
	u64 now_ns = window->start_ns;

	for (u8 context = CONTEXT_SLEEP; context < CONTEXTS; context++, now_ns += NS_PER_S) {
		vec_push(&trace->samples, (struct timed_sample){ now_ns, 25, key });
		vec_push(&trace->spans,
			 (struct span){ now_ns, now_ns + NS_PER_S, .task = key.task });
		vec_push(&trace->spans, (struct span){ now_ns, now_ns + NS_PER_S, other, key.stack,
						       key.task, .context = context });
	}
	window->trace = trace;
	window->waits = waits_new();
	trace_add_rows(trace, window, dict);
	wait_finder_add(finder, trace, window->start_ns, window->waits);
	wait_finder_free(finder);
}

static void fill_window(struct window *window, struct dict *dict)
{
	static const char *const counters[] = { "frames", "board:busy_ns", "board:idle_ns" };
	u32 app = dict_add_binary(dict, "/bin/app", "abcdef");
	const struct frame frames[] = {
		{ FRAME_TRUNCATED, app, .name = dict_add_string(dict, "rule") },
		{ FRAME_OFFSET, app, .offset_low = 0x400 + window->id.ranges.at->first },
		{ FRAME_NAMED, dict_add_binary(dict, "[kernel]", ""),
		  .name = dict_add_string(dict, "read") },
		{ FRAME_OFFSET, dict_add_binary(dict, "[can]@.init.text", "1234"),
		  .offset_low = 8 },
	};
	struct row_key key = { .task = dict_add_task(dict, "app", "app", 7, 8) };

	window->end_ns = window->start_ns + 60 * NS_PER_S;
	array_for_each(frame, frames) {
		struct row *row;

		key.stack = dict_add_stack(dict, key.stack,
					   id_table_add(&dict->tables[DICT_FRAME], frame));
		key.event = key.cpu = key.context = (frame - frames) % 2;
		key.period = key.event ? 0 : 1000;
		row = id_table_entry(&window->rows, &key);
		row->samples = 200;
		row->own_count = key.period ? 0 : 5000;
	}
	if (window->id.ranges.at->first)
		add_scheduling(window, dict, key);
	window_count_recorded(window);
	vec_for_each(total, &window->totals)
		total->count = total->enabled_ns = total->running_ns = NS_PER_S;
	array_for_each(name, counters)
		vec_push(&window->counters,
			 (struct window_counter){ dict_add_string(dict, *name), 30 });
}

/* Three slices, through which a thread sleeps. */
static void put_series(struct encoder *encoder, struct window *window, struct dict *dict,
		       bytes *file)
{
	struct window slices[3];
	struct dict_copier same;
	struct error err;

	dict_copier_init(&same, dict, dict);
	array_for_each(slice, slices) {
		fill_window(window, dict);
		vec_push(&window->trace->spans,
			 (struct span){ 5, window->end_ns, .context = CONTEXT_DORMANT,
					.flags = SPAN_GOES_ON });
		window_copy(slice, window, &same);
		window_advance(window);
	}
	fuzz_check(!encoder_put_series(encoder, slices, ARRAY_SIZE(slices), file, &err));
	array_for_each(slice, slices)
		window_free(slice);
}

/* As release 0.1.0 stored a slice. The dictionary has all that it uses already. */
static void put_marked_block(struct encoder *encoder, const struct window *window, bytes *file)
{
	bytes payload = {};
	struct error err;

	put_string(&payload, "slow");
	window_encode(window, &encoder->ids, &payload);
	fuzz_check(!block_pack(packer, file, BLOCK_MARKED, 0, &payload, &err));
	vec_free(&payload);
}

/* Two windows, one that merges them, a marked one in both forms, and a mark with more. */
static bytes make_recording(void)
{
	struct encoder encoder;
	struct window window;
	struct error err;
	struct dict dict;
	bytes file = {};

	dict_init(&dict);
	window_init(&window);
	encoder_init(&encoder, &dict, packer);
	encoder.numbering = 0;
	describe_run(&window, &dict);
	fuzz_check(!encoder_put_anchor(
		&encoder, &(struct anchor){ dict_add_string(&dict, "aa"), 5, 1LL << 60 }, &file,
		&err));
	fuzz_check(!encoder_put_run(&encoder,
				    &(struct run_entry){ 1, RUN_CUT_OFF, NS_PER_S,
							 .boot = dict_add_string(&dict, "aa") },
				    &file, &err));
	for (int i = 0; i < 4; i++) {
		if (i == 2)
			*window.id.ranges.at = (struct range){ 0, 1 };
		if (i == 3)
			window.origin = dict_add_property(&dict, window.origin, "mark", "slow");
		fill_window(&window, &dict);
		fuzz_check(!encoder_put_window(&encoder, &window, &file, &err));
		if (i == 3)
			put_marked_block(&encoder, &window, &file);
		window_advance(&window);
	}
	window.origin = dict_add_property(&dict, window.origin, "mark_ns", "7");
	put_series(&encoder, &window, &dict, &file);
	encoder_free(&encoder);
	window_free(&window);
	dict_free(&dict);
	return file;
}

void fuzz_make_seeds(void)
{
	struct block_scanner scanner = {};
	bytes file, seed = {};
	struct block block;
	struct error err;

	set_up();
	file = make_recording();
	vec_push(&seed, 0);
	block_scanner_start(&scanner, fuzz_file(file.at, file.len)->fd, file.len);
	while (block_scanner_next(&scanner, &block, &err) > 0)
		put_piece(&seed, block.type, block.payload.at,
			  block.payload.end - block.payload.at);
	block_scanner_free(&scanner);
	for (; *seed.at < ARRAY_SIZE(views) * ARRAY_SIZE(formats); ++*seed.at)
		fuzz_seed(seed.at, seed.len);

	/* And as it is, and a header that joins another to it, for the framing to be damaged. */
	seed.len = 1;
	block_put_file_header(&file);
	put_piece(&seed, PIECE_RAW, file.at, file.len);
	fuzz_seed(seed.at, seed.len);
	vec_free(&seed);
	vec_free(&file);
}
