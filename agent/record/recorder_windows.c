// SPDX-License-Identifier: GPL-2.0
/* The part of record/recorder.h that closes windows, hands them over, and renews the dictionary. */
#include "record/late_window.h"
#include "record/origin.h"
#include "record/recorder_state.h"
#include "record/window_head.h"

#define MAX_CATCH_UPS 3

void recorder_describe_window(struct recorder *recorder)
{
	window_head_describe(&recorder->window, recorder->dict, &recorder->config, &recorder->scope,
			     recorder->kernel);
	recorder->nr_notes = 0;
}

void recorder_begin_window(struct recorder *recorder)
{
	u64 now_ns = recorder->ticked_ns, window_ns = recorder->config.window_ns;
	u64 end_ns = recorder->window_end_ns;

	/* Windows that end late, or early because they are full, leave the later ones in step. */
	if (!recorder->config.cuts_exactly || !end_ns || now_ns >= end_ns + window_ns)
		recorder->window_end_ns = now_ns + window_ns;
	else if (now_ns >= end_ns)
		recorder->window_end_ns += window_ns;
	recorder->window_sink.start_ns = recorder->began_ns = recorder->ended_ns;
	recorder->nr_samples = 0;
}

/* The marks of gaps are for this window alone, and notes for all that follow. */
static u32 complete_origin(struct recorder *recorder)
{
	const struct recorder_config *config = &recorder->config;
	struct window *window = &recorder->window;
	u32 lasting;

	counter_files_warn(&recorder->counters, config->notes);
	while (config->stores_notes && recorder->nr_notes < config->notes->texts.len)
		window->origin = dict_add_property(recorder->dict, window->origin, "note",
						   config->notes->texts.at[recorder->nr_notes++]);
	lasting = window->origin;
	counter_files_end_window(&recorder->counters, recorder->dict, window);
	return lasting;
}

static void renumber_sequencer(struct sequencer *sequencer, struct dict *to,
			       const struct dict *from)
{
	struct dict_copier copier;

	dict_copier_init(&copier, to, from);
	sequencer_renumber(sequencer, &copier);
	dict_copier_free(&copier);
}

/* The threads that wait keep their names and stacks. */
static void renew_dict(struct recorder *recorder)
{
	struct dict kept;

	if (recorder->sequencer) {
		dict_init(&kept);
		renumber_sequencer(recorder->sequencer, &kept, recorder->dict);
	}
	resolver_renew_dict(recorder->resolver);
	if (recorder->sequencer) {
		renumber_sequencer(recorder->sequencer, recorder->dict, &kept);
		dict_free(&kept);
		recorder->renewed_bytes = dict_memory_bytes(recorder->dict);
	}
	recorder_describe_window(recorder);
	recorder->has_new_ids = true;
}

static void bound_dict(struct recorder *recorder)
{
	size_t max_bytes = recorder->config.max_dict_bytes;

	if (max_bytes &&
	    dict_memory_bytes(recorder->dict) > MAX(max_bytes, 2 * recorder->renewed_bytes))
		renew_dict(recorder);
}

int recorder_hand_over(struct recorder *recorder, const struct window *window, struct error *err)
{
	struct anchor now = origin_anchor(recorder->dict, window->origin);
	bool anchored = !recorder->anchor.boottime_ns || anchors_disagree(&recorder->anchor, &now);
	struct closed_window closed = { recorder->dict, recorder->has_new_ids, window,
					anchored ? &now : NULL };

	if (anchored)
		recorder->anchor = now;
	recorder->has_new_ids = false;
	return recorder->config.take_window(recorder->config.context, &closed, err);
}

int recorder_release_windows(struct recorder *recorder, struct error *err)
{
	struct sequencer *sequencer = recorder->sequencer;
	struct window window;
	int ret = 0;

	if (!sequencer || !sequencer_holds_flushes(sequencer))
		return 0;
	if (sequencer_overflows(sequencer))
		resolver_give_up(recorder->resolver);
	while (!ret && sequencer_next(sequencer, resolver_earliest_waiting_ns(recorder->resolver),
				      &window)) {
		ret = recorder_hand_over(recorder, &window, err);
		window_free(&window);
		if (!sequencer_holds_flushes(sequencer))
			bound_dict(recorder);
	}
	return ret;
}

/* @time_ns is where it ends, or 0 for the last flush. */
static int pass_on(struct recorder *recorder, u64 time_ns, struct error *err)
{
	struct window *window = &recorder->window;
	int ret = 0;

	if (!recorder->sequencer)
		ret = recorder_hand_over(recorder, window, err);
	else if (time_ns)
		sequencer_end_window_at(recorder->sequencer, window, time_ns);
	else
		sequencer_end_window(recorder->sequencer, window);
	window_advance(window);
	return ret;
}

/* Counts the starvation, and cuts a window that has ended late into those that were due. */
static int pass_on_in_time(struct recorder *recorder, struct error *err)
{
	const u64 slice_ns = recorder->config.slice_ns;
	const u32 slices = MAX(recorder->config.window_ns / slice_ns, 1);
	const u64 piece_ns = slices * slice_ns, late_ns = recorder->ended_ns - recorder->began_ns;
	struct window *window = &recorder->window;
	struct late_window late;
	bool was_awake;
	u64 starved_ns;
	int ret = 0;

	recorder_begin_stretch(recorder, 0, STARVED_STORING_AFTER_NS);
	was_awake = starvation_take(&recorder->starvation, &starved_ns);
	if (starved_ns)
		vec_push(&window->counters,
			 (struct window_counter){ dict_add_string(recorder->dict, STARVED_COUNTER),
						  starved_ns });
	if (!was_awake || late_ns < recorder->config.window_ns + STARVED_AFTER_NS)
		return pass_on(recorder, 0, err);

	late_window_init(&late, window, slice_ns, slices, (late_ns + piece_ns / 2) / piece_ns,
			 recorder->nr_samples);
	while (!ret && late.next < late.count) {
		late_window_cut(&late, window);
		ret = pass_on(recorder,
			      late.next < late.count ? recorder->began_ns + late.next * piece_ns :
						       0,
			      err);
	}
	late_window_free(&late);
	return ret;
}

/* Samples come in while the last tables are loaded, and none may lie beyond its window's end. */
static void cover_last_sample(struct recorder *recorder)
{
	u64 beyond_ns =
		MAX(recorder->window_sink.latest_ns + 1, recorder->ended_ns) - recorder->ended_ns;

	recorder->ended_ns += beyond_ns;
	recorder->window.end_ns += beyond_ns;
}

int recorder_close_window(struct recorder *recorder, struct error *err)
{
	struct window *window = &recorder->window;
	total_vec growth = {};
	u32 lasting_origin;
	int ret;

	cover_last_sample(recorder);
	totals_advance(&recorder->totals_at_start, &recorder->totals, &growth);
	window_head_add_totals(window, &recorder->config.plan->events, &recorder->scope, &growth);
	vec_free(&growth);
	lasting_origin = complete_origin(recorder);
	if (recorder->sequencer)
		window_head_describe_waits(window, recorder->dict, recorder->source);
	ret = recorder->config.outlasts_starvation ? pass_on_in_time(recorder, err) :
						     pass_on(recorder, 0, err);
	window->origin = lasting_origin;
	recorder_begin_window(recorder);
	if (recorder->sequencer)
		return recorder_release_windows(recorder, err);
	bound_dict(recorder);
	return ret;
}

void recorder_end_window(struct recorder *recorder)
{
	recorder->ended_ns = clock_ns(CLOCK_MONOTONIC);
	recorder->window.end_ns = clock_ns(CLOCK_BOOTTIME);
	recorder->overdue_since_ns = 0;
}

int recorder_turn_window(struct recorder *recorder, struct error *err)
{
	recorder_end_window(recorder);
	resolver_work(recorder->resolver, true);
	/* Catching up takes time, and so may a hog that has come since the flush. */
	for (int i = 0;
	     i < MAX_CATCH_UPS &&
	     recorder_is_behind(recorder, i ? recorder->ticked_ns : recorder->window_end_ns);
	     i++) {
		if (recorder_flush(recorder, err))
			return err->code;
		recorder_end_window(recorder);
	}
	if (recorder->config.keeps_time)
		resolver_give_up(recorder->resolver);
	return recorder_close_window(recorder, err);
}
