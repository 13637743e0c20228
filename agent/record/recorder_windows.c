// SPDX-License-Identifier: GPL-2.0
/* The part of record/recorder.h that closes windows, hands them over, and renews the dictionary. */
#include "record/origin.h"
#include "record/recorder_state.h"
#include "record/window_head.h"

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
	recorder->window_sink.start_ns = now_ns;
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

static int hand_over(struct recorder *recorder, const struct window *window, struct error *err)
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
		ret = hand_over(recorder, &window, err);
		window_free(&window);
		if (!sequencer_holds_flushes(sequencer))
			bound_dict(recorder);
	}
	return ret;
}

int recorder_close_window(struct recorder *recorder, struct error *err)
{
	struct window *window = &recorder->window;
	total_vec growth = {};
	u32 lasting_origin;
	int ret = 0;

	totals_advance(&recorder->totals_at_start, &recorder->totals, &growth);
	window_head_add_totals(window, &recorder->config.plan->events, &recorder->scope, &growth);
	vec_free(&growth);
	lasting_origin = complete_origin(recorder);
	if (recorder->sequencer) {
		window_head_describe_waits(window, recorder->dict, recorder->source);
		sequencer_end_window(recorder->sequencer, window);
	} else {
		ret = hand_over(recorder, window, err);
	}
	window->origin = lasting_origin;
	window_advance(window);
	recorder_begin_window(recorder);
	if (recorder->sequencer)
		return recorder_release_windows(recorder, err);
	bound_dict(recorder);
	return ret;
}
