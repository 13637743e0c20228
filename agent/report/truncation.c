// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "report/truncation.h"

#define MAX_STOPS_SHOWN 5

struct stop_key {
	u32 dso;
	u32 reason;
	u32 uses_exidx;
};

struct stop {
	struct stop_key key;
	struct u128 samples;
};

typedef VEC(struct stop) stop_vec;

static const struct {
	const char *reason;
	const char *advice;
} remedies[] = {
	{ "file",
	  "it could not be read on the board; leave it in place, and readable to 'record'" },
	{ "stack", "the stack was corrupt or could not be read; look for an overflow, for "
		   "coroutines, or for pages that were swapped out" },
	{ "copy",
	  "the stack is larger than the part that was copied; use the module, which copies "
	  "only until it has the unwind tables, and 'fieldprof prepare', after which that takes moments" },
	{ "table",
	  "an unwind table had not been made or loaded yet; after 'fieldprof prepare' that "
	  "takes only moments" },
	{ "self", "fieldprof does not walk its own stack; nothing needs mending" },
	{ "depth", "the stack is deeper than 'record' follows; only its inner frames are kept" },
	{ "jit", "generated code has no unwind rules; have the runtime keep frame pointers, or "
		 "interpret" },
};

void truncation_init(struct truncation *truncation, struct dict *dict)
{
	*truncation = (struct truncation){ .dict = dict };
	table_init(&truncation->stops, sizeof(struct stop_key), sizeof(struct stop));
}

void truncation_free(struct truncation *truncation)
{
	vec_free(&truncation->outermost);
	table_free(&truncation->stops);
}

/* A stack is numbered after its caller, so one step serves for each. */
static u32 outermost_frame(struct truncation *truncation, u32 id)
{
	u32_vec *known = &truncation->outermost;

	while (known->len <= id) {
		struct stack stack = dict_stack(truncation->dict, known->len);

		vec_push(known, stack.caller == ID_NONE ? stack.frame : known->at[stack.caller]);
	}
	return known->at[id];
}

/* The property ends in what uname -m prints, which for a 64-bit ARM is "aarch64". */
static bool is_32_bit_arm(const struct dict *dict, u32 origin)
{
	const char *kernel = dict_string(dict, dict_find_property(dict, origin, "kernel"));
	const char *space = strrchr(kernel, ' ');

	return text_starts_with(space ? space + 1 : kernel, "arm");
}

bool truncation_add(struct truncation *truncation, const struct place *place)
{
	u32 id = outermost_frame(truncation, place->row->key.stack);
	struct u128 samples = u128_from(place->row->samples);
	struct frame frame = dict_frame(truncation->dict, id);
	struct stop_key key = { .reason = frame.name };
	struct stop *stop;

	u128_add(&truncation->samples, samples);
	if (frame.kind != FRAME_TRUNCATED)
		return frame.kind == FRAME_OTHER;
	key.dso = frame.binary == ID_NONE ? dict_add_string(place->dict, "[unknown]") :
					    namer_dso(place->namer, id);
	key.uses_exidx = !strcmp(dict_string(place->dict, frame.name), "rule") &&
			 is_32_bit_arm(place->dict, place->window->origin);
	stop = table_entry(&truncation->stops, &key);
	u128_add(&stop->samples, samples);
	u128_add(&truncation->truncated, samples);
	return false;
}

static const char *advice(const struct dict *dict, const struct stop_key *key)
{
	const char *reason = dict_string(dict, key->reason);

	array_for_each(remedy, remedies)
		if (!strcmp(reason, remedy->reason))
			return remedy->advice;
	if (strcmp(reason, "rule") != 0)
		return "the recording gives no reason that this version knows";
	return key->uses_exidx ? "it has no unwind rule there; build it with -funwind-tables" :
				 "it has no unwind rule there; build it with "
				 "-fasynchronous-unwind-tables";
}

static int compare_stops(const void *left, const void *right, void *dict)
{
	const struct stop *a = left, *b = right;

	return u128_compare(b->samples, a->samples)					    ?:
		       strcmp(dict_string(dict, a->key.dso), dict_string(dict, b->key.dso)) ?:
		       strcmp(advice(dict, &a->key), advice(dict, &b->key));
}

static stop_vec sorted_stops(const struct truncation *truncation)
{
	stop_vec stops = {};

	for (u32 i = 0; i < truncation->stops.len; i++) {
		const struct stop *stop = table_at(&truncation->stops, i);

		if (!u128_is_zero(stop->samples))
			vec_push(&stops, *stop);
	}
	if (stops.len)
		qsort_r(stops.at, stops.len, sizeof(*stops.at), compare_stops, truncation->dict);
	return stops;
}

void truncation_warn(const struct truncation *truncation, struct warnings *warnings)
{
	stop_vec stops = sorted_stops(truncation);

	if (stops.len)
		warn(warnings, "the stacks of %s of %s samples (%.2f%%) are truncated",
		     u128_text(truncation->truncated), u128_text(truncation->samples),
		     u128_percent(truncation->truncated, truncation->samples));
	for (size_t i = 0; i < stops.len && i < MAX_STOPS_SHOWN; i++)
		warn(warnings, "%.2f%% truncated in %s: %s",
		     u128_percent(stops.at[i].samples, truncation->samples),
		     dict_string(truncation->dict, stops.at[i].key.dso),
		     advice(truncation->dict, &stops.at[i].key));
	if (stops.len > MAX_STOPS_SHOWN)
		warn(warnings, "truncated in %zu more place(s), which 'report --format json' lists",
		     stops.len - MAX_STOPS_SHOWN);
	vec_free(&stops);
}

void truncation_fill_sheet(const struct truncation *truncation, struct sheet *sheet)
{
	stop_vec stops = sorted_stops(truncation);

	sheet_add_column(sheet, NULL, "dso", false);
	sheet_add_column(sheet, NULL, "reason", false);
	sheet_add_column(sheet, NULL, "samples", true);
	sheet_add_column(sheet, NULL, "percent", true);
	sheet_add_column(sheet, NULL, "advice", false);
	vec_for_each(stop, &stops) {
		sheet_add(sheet, "%s", dict_string(truncation->dict, stop->key.dso));
		sheet_add(sheet, "%s", dict_string(truncation->dict, stop->key.reason));
		sheet_add_count(sheet, true, stop->samples);
		sheet_add(sheet, "%.4f", u128_percent(stop->samples, truncation->samples));
		sheet_add(sheet, "%s", advice(truncation->dict, &stop->key));
	}
	vec_free(&stops);
}
