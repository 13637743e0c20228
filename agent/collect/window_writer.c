// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "collect/window_writer.h"
#include "collect/window_buffer.h"
#include "collect/board_poller.h"
#include "collect/slicer.h"
#include "profile/copy.h"
#include "profile/merge.h"

#define MAX_BEAT_NS NS_PER_S
#define LEVELS_EVERY_NS (10 * NS_PER_S)

struct journal {
	struct folder *folder;
	struct marker *marker;
	size_t max_bytes;
	u64 window_ns;
	struct ledger ledger;
	struct dict_copier copier; /* from the recorder's dictionary to the ledger's */
	struct pulse pulse;
	u64 levels_due_ns;
	bool untidy;
	journal_watcher *watcher;
	void *context;
};

struct journal *journal_new(struct folder *folder, struct marker *marker, size_t max_bytes)
{
	struct journal *journal = mem_new(struct journal);

	journal->folder = folder;
	journal->marker = marker;
	journal->max_bytes = max_bytes;
	ledger_init(&journal->ledger);
	marker->next_slice = 0;
	return journal;
}

void journal_watch(struct journal *journal, journal_watcher *watcher, void *context)
{
	journal->watcher = watcher;
	journal->context = context;
}

static void end_mark(struct journal *journal)
{
	journal->marker->open = false;
	folder_end_mark(journal->folder);
}

void journal_free(struct journal *journal)
{
	if (!journal)
		return;
	journal_close_window(journal);
	if (journal->marker->open)
		end_mark(journal);
	dict_copier_free(&journal->copier);
	ledger_free(&journal->ledger);
	free(journal);
}

u64 journal_beat_ns(u64 window_ns)
{
	return window_ns / ((window_ns + MAX_BEAT_NS - 1) / MAX_BEAT_NS);
}

void journal_begin(struct journal *journal, u64 window_ns)
{
	journal->window_ns = window_ns;
	pulse_start(&journal->pulse, "");
}

void journal_close_window(struct journal *journal)
{
	struct ledger *ledger = &journal->ledger;

	if (!ledger_is_open(ledger))
		return;
	folder_add_window(journal->folder, &ledger->dict, &ledger->window);
	if (journal->watcher)
		journal->watcher(journal->context, &ledger->dict, &ledger->window);
	window_clear(&ledger->window);
	journal->levels_due_ns = 0;
	journal->untidy = true;
}

static void offer_to_mark(struct journal *journal, const struct window *slice)
{
	struct dict *dict = &journal->ledger.dict;
	struct marker *marker = journal->marker;
	struct window marked = *slice;

	if (!marker->open)
		return;
	if (marker_takes(marker, slice)) {
		marked.origin = dict_add_property(dict, slice->origin, "mark", marker->text);
		folder_add_marked(journal->folder, dict, &marked);
	}
	if (!marker->open)
		end_mark(journal);
}

/* A level cannot be shared out, so the beat's last slice has it alone. */
static void add_levels(struct journal *journal, struct window *slice, struct window *beat)
{
	pulse_add_levels(&journal->pulse, &journal->ledger.dict, slice);
	while (beat->counters.len < slice->counters.len) {
		struct window_counter level = slice->counters.at[beat->counters.len];

		vec_push(&beat->counters, level);
	}
	journal->levels_due_ns = slice->end_ns + LEVELS_EVERY_NS;
}

/* Leaves @beat as the sum of its slices, which is a tenth of the work of adding up each. */
static void cut_slices(struct journal *journal, struct window *beat)
{
	struct ledger *ledger = &journal->ledger;
	u64 first = ledger->nr_slices;
	struct slicer slicer;

	slicer_init(&slicer, beat);
	while (!slicer_is_done(&slicer)) {
		struct window *slice = ledger_new_slice(ledger);

		slicer_cut(&slicer, slice);
		if (slicer_is_done(&slicer) && slice->end_ns >= journal->levels_due_ns)
			add_levels(journal, slice, beat);
		offer_to_mark(journal, slice);
	}
	slicer_free(&slicer);

	beat->id.stream = ledger->stream;
	beat->id.ranges.len = 0;
	vec_push(&beat->id.ranges, (struct range){ first, ledger->nr_slices - 1 });
	table_seal(&beat->rows);
	for (u32 i = 0; i < beat->rows.len; i++)
		window_row(beat, i)->key.slice = 0;
	window_count_recorded(beat);
}

static u32 describe(struct journal *journal, u32 origin, const name_vec *notes)
{
	struct dict *dict = &journal->ledger.dict;
	char number[16];

	snprintf(number, sizeof(number), "%u", folder_boot_number(journal->folder));
	origin = dict_add_property(dict, origin, "boot_number", number);
	vec_for_each(note, notes)
		origin = dict_add_property(dict, origin, "note", *note);
	if (journal->pulse.suspended)
		origin = dict_add_property(dict, origin, "note", "the board was suspended");
	return origin;
}

/* Beats come a little late, so a window ends with the one that is nearest. */
static bool is_due(const struct journal *journal)
{
	const struct window *window = &journal->ledger.window;

	return window->end_ns - window->start_ns + journal_beat_ns(journal->window_ns) / 2 >=
	       journal->window_ns;
}

static void restart_copier(struct journal *journal, const struct dict *from)
{
	dict_copier_free(&journal->copier);
	dict_copier_init(&journal->copier, &journal->ledger.dict, from);
}

void journal_add(struct journal *journal, const struct closed_window *beat, const name_vec *notes)
{
	struct ledger *ledger = &journal->ledger;
	struct window full;

	if (beat->has_new_ids)
		restart_copier(journal, beat->dict);
	if (beat->anchor)
		folder_add_anchor(journal->folder, beat->dict, beat->anchor);

	window_copy(&full, beat->window, &journal->copier);
	pulse_add_growth(&journal->pulse, &ledger->dict, &full);
	full.origin = describe(journal, full.origin, notes);
	/* Time asleep belongs to no window: it is the gap before the next. */
	full.end_ns -= MIN(journal->pulse.slept_ns, full.end_ns - full.start_ns);
	cut_slices(journal, &full);
	if (!ledger_add(ledger, &full)) {
		journal_close_window(journal);
		ledger_add(ledger, &full);
	}
	window_free(&full);

	if (journal->pulse.suspended || is_due(journal))
		journal_close_window(journal);
	if (ledger_trim(ledger, journal->max_bytes))
		restart_copier(journal, beat->dict);
}

int journal_mark(struct journal *journal, const char *text, struct error *err)
{
	struct ledger *ledger = &journal->ledger;
	bool was_open = journal->marker->open;

	if (marker_set(journal->marker, text, clock_ns(CLOCK_BOOTTIME), err))
		return err->code;
	/* With no source, no slice came to end the last one. */
	if (was_open)
		folder_end_mark(journal->folder);
	for (u64 number = ledger_oldest(ledger); number < ledger->nr_slices; number++)
		offer_to_mark(journal, ledger_slice(ledger, number));
	/* Whatever called for a mark may bring the board down next. */
	folder_flush(journal->folder);
	return 0;
}

bool journal_tidy(struct journal *journal)
{
	journal->untidy = journal->untidy && folder_tidy(journal->folder);
	return journal->untidy;
}
