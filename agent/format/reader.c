// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "format/block.h"
#include "format/dedup.h"
#include "format/inputs.h"
#include "format/reader.h"
#include "format/run_list.h"
#include "format/series.h"

#define MAX_MALFORMED_WARNINGS 10

struct reader {
	struct reader_options options;
	struct dict *dict;
	struct warnings *warnings;
	input_vec inputs;
	bool *have_marks; /* by input, once they are surveyed */
	struct dedup dedup;
	struct id_table anchors; /* the latest of each boot */
	struct id_table runs;

	u64 packed_bytes; /* these two are of all the blocks surveyed */
	u64 unpacked_bytes;
	bool one_by_one; /* blocks are surveyed without joining them into runs */
	size_t next; /* of the cover's candidates */
	u64 nr_malformed; /* in the open input */
	const struct input *input; /* that the scanner has open */
	struct block_scanner scanner;
	struct block block; /* the latest that it gave */
	struct series series; /* the windows of that */
	struct dict_decoder decoder;
	u32 dictionary; /* these two say whose IDs the decoder holds */
	u64 file_start;
};

static void close_input(struct reader *reader)
{
	if (reader->input)
		close(reader->scanner.fd);
	reader->input = NULL;
	series_free(&reader->series);
}

static void forget_numbering(struct reader *reader)
{
	dict_decoder_reset(&reader->decoder);
	for (int table = 0; table < DICT_TABLES; table++)
		if (reader->options.passing_tables & 1U << table)
			dict_clear_table(reader->dict, table);
}

static int open_input(struct reader *reader, const struct input *input, struct error *err)
{
	u64 size;
	int fd;

	close_input(reader);
	fd = input_open(input, &size, err);
	if (fd < 0)
		return fd;
	reader->input = input;
	reader->nr_malformed = 0;
	block_scanner_start(&reader->scanner, fd, size);
	forget_numbering(reader);
	return 0;
}

static void warn_malformed(struct reader *reader, const struct block *block)
{
	const char *path = reader->input->path;

	if (reader->nr_malformed < MAX_MALFORMED_WARNINGS)
		warn(reader->warnings, "%s: skipped a malformed block at byte %llu", path,
		     block->offset);
	else if (reader->nr_malformed == MAX_MALFORMED_WARNINGS)
		warn(reader->warnings, "%s: skipped more malformed blocks", path);
	reader->nr_malformed++;
}

static void warn_newer(struct reader *reader)
{
	warn(reader->warnings, "%s: skipped blocks that only a newer fieldprof can read",
	     reader->input->path);
}

static bool survey_anchor(struct reader *reader, struct block *block)
{
	struct anchor anchor, *latest;

	if (!anchor_decode(&anchor, reader->dict, &block->payload))
		return false;
	latest = id_table_entry(&reader->anchors, &anchor.boot);
	if (anchor.boottime_ns >= latest->boottime_ns)
		*latest = anchor;
	return true;
}

static bool is_wanted(const struct reader_options *options, const struct series *series)
{
	if (!options->only_marked && series->kind != SERIES_MARKED)
		return series->kind == SERIES_PLAIN;
	if (!series->mark || (options->mark && strcmp(series->mark, options->mark) != 0))
		return false;
	if (!options->only_marked)
		return true;
	if (options->snapshots ==
	    (series->kind == SERIES_MARKED ? SNAPSHOTS_ONLY : SNAPSHOTS_SKIPPED))
		return false;
	return options->overlap != MARKS_JOINED || !options->wants_mark ||
	       options->wants_mark(options->context, series->mark);
}

static u64 group_of(const struct reader_options *options, const struct series *series)
{
	if (!options->only_marked || options->overlap == MARKS_JOINED)
		return 0;
	return hash_fnv(HASH_FNV_START, series->mark, strlen(series->mark)) +
	       (options->overlap == MARKS_APART ? series->mark_ns : 0);
}

/* Where in its file the series' next window is. */
static u64 place_of(const struct block *block, const struct series *series)
{
	return block->offset * SERIES_MAX_WINDOWS + series->next;
}

static bool survey_windows(struct reader *reader, const struct block *block)
{
	u32 file = reader->input - reader->inputs.at;
	bool suspect = reader->scanner.damaged_places, wanted;
	struct series *series = &reader->series;
	struct window_id id = {};

	series_open(series, block);
	if (series->kind >= SERIES_KINDS)
		warn_newer(reader);
	reader->have_marks[file] |= !!series->mark;
	wanted = is_wanted(&reader->options, series);
	while (series->next < series->count) {
		u64 place = place_of(block, series);
		bool sound = series_next_id(series, &id);
		struct candidate *candidate;

		reader->unpacked_bytes += id.ranges.len * BLOCK_RANGE_BYTES;
		if (!sound || reader->unpacked_bytes >
				      BLOCK_FREE_BYTES + BLOCK_MAX_EXPANSION * reader->packed_bytes)
			break;
		if (!wanted)
			continue;
		if (!series->mark && !reader->one_by_one) {
			dedup_extend(&reader->dedup, &id, file, place, suspect);
			continue;
		}
		candidate = dedup_add(&reader->dedup, &id, file, place, suspect);
		candidate->marked = series->mark;
		candidate->group = group_of(&reader->options, series);
	}
	vec_free(&id.ranges);
	return !series->bad;
}

/* Files are held to the limit together, since many small ones could each stay within it. */
static int survey_block(struct reader *reader, struct block *block, struct error *err)
{
	bool sound = true;

	reader->packed_bytes += block->size;
	reader->unpacked_bytes += block->payload.end - block->payload.at;
	if (block->type == BLOCK_ANCHOR)
		sound = survey_anchor(reader, block);
	else if (block->type == BLOCK_RUN)
		sound = run_list_add(&reader->runs, reader->dict, &block->payload,
				     reader->input->path, reader->scanner.fd);
	else if (block_has_windows(block))
		sound = survey_windows(reader, block);
	else if (block->type != BLOCK_DICTIONARY)
		warn_newer(reader);
	if (!sound)
		warn_malformed(reader, block);
	return block_check_expansion(reader->packed_bytes, reader->unpacked_bytes, err);
}

static int survey_input(struct reader *reader, const struct input *input, struct error *err)
{
	const struct block_scanner *scanner = &reader->scanner;
	struct block block;
	int ret;

	ret = open_input(reader, input, err);
	if (ret)
		return ret;
	while (!ret && (ret = block_scanner_next(&reader->scanner, &block, err)) > 0)
		ret = survey_block(reader, &block, err);
	close_input(reader);
	if (ret)
		return ret;

	if (!scanner->size && input->named)
		warn(reader->warnings, "%s: the file is empty", input->path);
	if (scanner->damaged_places)
		warn(reader->warnings, "%s: skipped %llu damaged byte%s, in %llu place%s",
		     input->path, scanner->damaged_bytes, text_plural(scanner->damaged_bytes),
		     scanner->damaged_places, text_plural(scanner->damaged_places));
	if (scanner->cut_bytes)
		warn(reader->warnings, "%s: cut short; skipped the unfinished last %llu byte%s",
		     input->path, scanner->cut_bytes, text_plural(scanner->cut_bytes));
	return 0;
}

static void show_progress(const struct reader *reader, const char *job, double files_done)
{
	if (reader->options.show_progress)
		reader->options.show_progress(job, files_done / (double)reader->inputs.len);
}

/* Of all inputs, or of those that are @chosen. */
static int survey_inputs(struct reader *reader, const bool *chosen, struct error *err)
{
	for (size_t i = 0; i < reader->inputs.len; i++) {
		const struct input *input = &reader->inputs.at[i];
		int ret = !chosen || chosen[i] ? survey_input(reader, input, err) : 0;

		/* A folder may hold other things. */
		if (ret && (ret != -ENOEXEC || input->named))
			return error_prefix(err, "%s", input->path);
		show_progress(reader, "checking", (double)i + 1);
	}
	return 0;
}

static int survey_contested(struct reader *reader, struct error *err)
{
	bool *contested = mem_zalloc(reader->inputs.len + 1, sizeof(*contested));
	int ret;

	dedup_drop_contested(&reader->dedup, contested);
	reader->one_by_one = true;
	ret = survey_inputs(reader, contested, err);
	free(contested);
	return ret;
}

static int check_not_empty(const struct reader *reader, struct error *err)
{
	if (reader->dedup.candidates.len || reader->options.may_be_empty)
		return 0;
	if (reader->options.only_marked) {
		error_describe(err, -ENODATA, "found no %smarked span",
			       reader->options.mark ? "such " : "");
		return error_advise(err, "Save one with 'fieldprof mark TEXT' while collecting.");
	}
	error_describe(err, -ENODATA, "found no whole window of samples");
	return error_advise(err, "The first window is written after 10 seconds (--window for a "
				 "collector), or when the run ends.");
}

static int survey(struct reader *reader, struct error *err)
{
	const bool *chosen = reader->options.only_marked ? reader->have_marks : NULL;

	reader->have_marks = reader->have_marks ?: mem_zalloc(reader->inputs.len + 1, sizeof(bool));
	if (survey_inputs(reader, chosen, err) || survey_contested(reader, err))
		return err->code;
	dedup_choose(&reader->dedup);
	if (reader->dedup.left_out)
		warn(reader->warnings,
		     "left out %llu window%s, merged in one file with windows that were already "
		     "counted from another",
		     reader->dedup.left_out, text_plural(reader->dedup.left_out));
	return check_not_empty(reader, err);
}

struct reader *reader_open(const name_vec *paths, const struct reader_options *options,
			   struct dict *dict, struct warnings *warnings, struct error *err)
{
	struct reader *reader = mem_new(struct reader);
	int ret = 0;

	reader->options = *options;
	reader->dict = dict;
	reader->warnings = warnings;
	id_table_init(&reader->anchors, sizeof(u32), sizeof(struct anchor));
	run_list_init(&reader->runs);
	dict_decoder_init(&reader->decoder, dict);
	reader->decoder.only_origins = options->only_totals;
	reader->decoder.only_ends = options->only_ends;

	vec_for_each(path, paths)
		ret = ret ?: inputs_add(&reader->inputs, *path, err);
	if (!ret && !survey(reader, err))
		return reader;
	reader_close(reader);
	return NULL;
}

int reader_set_marks(struct reader *reader, bool only_marked, enum mark_overlap overlap,
		     enum snapshot_choice snapshots, struct error *err)
{
	struct reader_options *options = &reader->options;

	if (options->only_marked == only_marked && options->overlap == overlap &&
	    options->snapshots == snapshots)
		return check_not_empty(reader, err);
	options->only_marked = only_marked;
	options->overlap = overlap;
	options->snapshots = snapshots;
	reader_rewind(reader);
	dedup_free(&reader->dedup);
	reader->dedup = (struct dedup){};
	reader->one_by_one = false;
	reader->packed_bytes = reader->unpacked_bytes = 0;
	return survey(reader, err);
}

int reader_set_only_marked(struct reader *reader, bool only_marked, struct error *err)
{
	return reader_set_marks(reader, only_marked, reader->options.overlap,
				reader->options.snapshots, err);
}

void reader_close(struct reader *reader)
{
	close_input(reader);
	block_scanner_free(&reader->scanner);
	dict_decoder_reset(&reader->decoder);
	id_table_free(&reader->anchors);
	id_table_free(&reader->runs);
	dedup_free(&reader->dedup);
	inputs_free(&reader->inputs);
	free(reader->have_marks);
	free(reader);
}

/* A file header starts the IDs afresh too, since a file may be joined to a copy of itself. */
static void follow_numbering(struct reader *reader, const struct block *block)
{
	if (block->dictionary != reader->dictionary ||
	    reader->scanner.file_start != reader->file_start)
		forget_numbering(reader);
	reader->dictionary = block->dictionary;
	reader->file_start = reader->scanner.file_start;
}

/* Reads up to the next block that has windows, taking in the dictionary blocks on the way. */
static int open_next_series(struct reader *reader, struct error *err)
{
	struct block *block = &reader->block;
	int ret;

	series_free(&reader->series);
	while ((ret = block_scanner_next(&reader->scanner, block, err)) > 0) {
		if (block->type == BLOCK_DICTIONARY || block_has_windows(block))
			follow_numbering(reader, block);
		if (block_has_windows(block)) {
			series_open(&reader->series, block);
			return 1;
		}
		if (block->type == BLOCK_DICTIONARY &&
		    !dict_decode(&reader->decoder, &block->payload))
			warn_malformed(reader, block);
	}
	return ret;
}

/* Reads up to a series that has some of the candidate's windows still to give. */
static int seek_series(struct reader *reader, const struct candidate *wanted, struct error *err)
{
	const struct input *input = &reader->inputs.at[wanted->file];
	const struct series *series = &reader->series;
	int ret = reader->input == input ? 0 : open_input(reader, input, err);

	if (ret)
		return ret;
	do {
		u64 place = place_of(&reader->block, series), left = series->count - series->next;

		if (left && place > wanted->last_offset)
			break;
		if (left && place + left > wanted->offset && !!series->mark == wanted->marked)
			return 0;
	} while ((ret = open_next_series(reader, err)) > 0);
	return ret < 0 ? ret : error_set(err, -ESTALE, "changed while it was being read");
}

static u32 wanted_sections(const struct reader_options *options)
{
	if (options->only_totals)
		return 0;
	return options->skips_trace ? WANT_WAITS : WANT_WAITS | WANT_TRACE;
}

int reader_next(struct reader *reader, struct window *window, struct error *err)
{
	struct series *series = &reader->series;

	while (reader->next < reader->dedup.candidates.len) {
		const struct candidate *wanted = &reader->dedup.candidates.at[reader->next];
		bool was_bad;
		u64 place;

		if (seek_series(reader, wanted, err))
			return error_prefix(err, "%s", reader->inputs.at[wanted->file].path);
		place = place_of(&reader->block, series);
		was_bad = series->bad;
		reader->next += place == wanted->last_offset;
		show_progress(reader, "reading",
			      wanted->file +
				      (double)reader->block.offset / (double)reader->scanner.size);
		/* Those that are not wanted are read too, since each is told from the one before. */
		if (series_next(series, window, wanted_sections(&reader->options),
				&reader->decoder)) {
			if (place >= wanted->offset)
				return 1;
		} else if (!was_bad) {
			warn_malformed(reader, &reader->block);
		}
	}
	return 0;
}

void reader_rewind(struct reader *reader)
{
	close_input(reader);
	reader->next = 0;
}

const char *reader_path(const struct reader *reader)
{
	return reader->input->path;
}

const struct id_table *reader_runs(const struct reader *reader)
{
	return &reader->runs;
}

const struct anchor *reader_anchor(const struct reader *reader, const struct window *window)
{
	u32 boot = dict_find_property(reader->dict, window->origin, "boot");
	u32 number = id_table_find(&reader->anchors, &boot);

	/* Boots without an ID cannot be told apart, so one's anchor would misdate another. */
	if (boot < ID_FIRST_FREE || number == ID_TABLE_ABSENT)
		return NULL;
	return id_table_at(&reader->anchors, number);
}

bool reader_date(const struct reader *reader, const struct window *window, s64 *start_ns,
		 s64 *end_ns)
{
	const struct anchor *anchor = reader_anchor(reader, window);
	s64 boot_date_ns;

	*start_ns = *end_ns = 0;
	if (!anchor)
		return false;
	boot_date_ns = anchor->realtime_ns - (s64)anchor->boottime_ns;
	*start_ns = boot_date_ns + (s64)window->start_ns;
	*end_ns = boot_date_ns + (s64)window->end_ns;
	return true;
}
