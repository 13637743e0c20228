// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "query/truncation.h"

#define MAX_STOPS_SHOWN 5
#define MIN_PERCENT_SHOWN 1
#define MIN_WAIT_PERCENT_SHOWN 0.005 /* less would read as 0.00% */

/* What advice depends on, besides the reason. */
enum circumstance {
	BY_MODULE = 1 << 0,
	COULD_USE_MODULE = 1 << 1, /* it was not used, and walks stacks on that machine */
	USES_EH_FRAME = 1 << 2,
	IN_NO_FILE = 1 << 3,
	IN_LIBGCC = 1 << 4,
};

struct stop_key {
	u32 dso;
	u32 reason;
	u32 remedy;
};

struct stop {
	struct stop_key key;
	struct u128 samples;
	struct u128 wait_ns;
};

typedef VEC(struct stop) stop_vec;

/* The first that has the reason, and whose circumstances all hold, applies. */
static const struct remedy {
	const char *reason;
	unsigned int circumstances;
	const char *advice;
} remedies[] = {
	{ "rule", IN_LIBGCC,
	  "libgcc overwrites its callers' saved registers while it delivers an exception; the inner "
	  "frames are right, and nothing needs mending" },
	{ "rule", USES_EH_FRAME,
	  "no unwind rule could be found there, as in hand-written assembly or a switch of stacks; "
	  "in assembly of your own, .cfi directives give one" },
	{ "rule", 0,
	  "no unwind rule could be derived from its instructions there, as in hand-written "
	  "assembly or a switch of stacks; no compiler flag changes that" },
	{ "file", IN_NO_FILE,
	  "its code has no file that could be found or read, as when a process ends at once" },
	{ "file", 0,
	  "it could not be read on the board; leave it in place, and readable to 'record'" },
	{ "mapping", 0,
	  "what the process had mapped there was not known, as while it changes its mappings" },
	{ "stack", 0,
	  "the stack could not be read, or had no return address where one should be; look for an "
	  "overflow, for swapping, or for code that switches stacks" },
	{ "copy", BY_MODULE,
	  "the stack is larger than the part that is copied until the unwind tables are loaded; "
	  "after 'fieldprof prepare' that takes only moments" },
	{ "copy", COULD_USE_MODULE,
	  "the stack is larger than the part that perf_event_open copies; the module has no such "
	  "limit" },
	{ "copy", 0,
	  "the stack is larger than the part that perf_event_open copies; its inner frames are "
	  "right" },
	{ "room", 0,
	  "the collector could not run, and the module kept fewer callers so as to lose no sample; 'fieldprof prepare' makes most of them fit" },
	{ "hole", COULD_USE_MODULE,
	  "perf_event_open's copy of the stack ends at a page that was not in use, as in a buffer "
	  "that is never filled; the module steps over it" },
	{ "hole", 0,
	  "perf_event_open's copy of the stack ends at a page that was not in use, as in a buffer "
	  "that is never filled; its inner frames are right" },
	{ "altstack", COULD_USE_MODULE,
	  "a signal handler ran on an alternate stack, and perf_event_open copies only that one; "
	  "the module walks both" },
	{ "altstack", 0,
	  "a signal handler ran on an alternate stack, and perf_event_open copies only that one; "
	  "the handler's frames are right" },
	{ "table", 0,
	  "an unwind table had not been made or loaded yet; after 'fieldprof prepare' that "
	  "takes only moments, once 'record' or 'collect' runs" },
	{ "self", 0,
	  "fieldprof left out its own stack while it was behind with samples; nothing needs mending" },
	{ "switch", 0,
	  "the kernel was replacing the thread's registers, as at the end of a signal; nothing needs "
	  "mending" },
	{ "kernel", 0,
	  "the caller of the kernel's code was not certain there, as in assembly or a switch of tasks; "
	  "the frames on both sides of the gap are right" },
	{ "chain", 0,
	  "the call chain that the kernel gives perf_event_open was not certain there, as in a prologue "
	  "or without KALLSYMS; the module reads the kernel's code, and has few such gaps" },
	{ "depth", 0, "the stack is deeper than 'record' follows; only its inner frames are kept" },
	{ "time", 0,
	  "the walk would have taken the module too long for one sample; '--source perf' has no "
	  "such limit" },
	{ "frameless", 0,
	  "generated code keeps no frame pointer there; have the runtime keep them, as Java does "
	  "with -XX:+PreserveFramePointer, or interpret" },
	{ "jit", 0,
	  "the caller of generated code was not certain there, as in a prologue or in code without "
	  "a frame; an interpreter has no such gaps" },
	{ NULL, 0, "the recording gives no reason that this version knows" },
};

void truncation_init(struct truncation *truncation, struct dict *dict)
{
	*truncation = (struct truncation){ .dict = dict,
					   .waits_pmu = dict_add_string(dict, WAITS_PMU_NAME) };
	id_table_init(&truncation->stops, sizeof(struct stop_key), sizeof(struct stop));
}

void truncation_free(struct truncation *truncation)
{
	vec_free(&truncation->outermost);
	id_table_free(&truncation->stops);
}

/*
 * Or the mark of a gap among the kernel's frames, if that is the only one. A stack is numbered
 * after its caller, so one step serves for each.
 */
static u32 outermost_frame(struct truncation *truncation, u32 id)
{
	u32_vec *known = &truncation->outermost;

	while (known->len <= id) {
		struct stack stack = dict_stack(truncation->dict, known->len);
		bool is_first = stack.caller == ID_NONE ||
				(dict_is_mark(truncation->dict, stack.frame) &&
				 !dict_is_mark(truncation->dict, known->at[stack.caller]));

		vec_push(known, is_first ? stack.frame : known->at[stack.caller]);
	}
	return known->at[id];
}

static unsigned int circumstances_of(const struct dict *dict, u32 origin, const char *dso)
{
	const char *source = dict_string(dict, dict_find_property(dict, origin, "source"));
	const char *kernel = dict_string(dict, dict_find_property(dict, origin, "kernel"));
	/* That ends in what uname -m prints. */
	const char *machine = strrchr(kernel, ' ') ? strrchr(kernel, ' ') + 1 : kernel;
	bool is_x86_64 = !strcmp(machine, "x86_64");

	return (!strcmp(source, "kmod") ? BY_MODULE :
		is_x86_64		? 0 :
					  COULD_USE_MODULE) |
	       (is_x86_64 || !strcmp(machine, "aarch64") ? USES_EH_FRAME : 0) |
	       (*dso == '[' ? IN_NO_FILE : 0) |
	       (text_starts_with(dso, "libgcc_s.") ? IN_LIBGCC : 0);
}

static u32 find_remedy(const char *reason, unsigned int circumstances)
{
	const struct remedy *remedy = remedies;

	while (remedy->reason &&
	       (strcmp(reason, remedy->reason) != 0 || remedy->circumstances & ~circumstances))
		remedy++;
	return remedy - remedies;
}

bool truncation_add(struct truncation *truncation, const struct row_frame *place)
{
	u32 id = outermost_frame(truncation, place->row->key.stack);
	bool is_wait = place->row->key.event < place->window->events.len &&
		       place->window->events.at[place->row->key.event].pmu == truncation->waits_pmu;
	struct u128 weight = u128_from(is_wait ? place->row->own_count : place->row->samples);
	struct frame frame = dict_frame(truncation->dict, id);
	struct stop_key key = { .reason = frame.name };
	struct stop *stop;

	u128_add(is_wait ? &truncation->wait_ns : &truncation->samples, weight);
	if (frame.kind != FRAME_TRUNCATED)
		return frame.kind == FRAME_OTHER;
	key.dso = frame.binary == ID_NONE ? dict_add_string(place->dict, "[unknown]") :
					    symbolizer_dso(place->symbolizer, id);
	key.remedy = find_remedy(dict_string(place->dict, frame.name),
				 circumstances_of(place->dict, place->window->origin,
						  dict_string(place->dict, key.dso)));
	stop = id_table_entry(&truncation->stops, &key);
	u128_add(is_wait ? &stop->wait_ns : &stop->samples, weight);
	u128_add(is_wait ? &truncation->truncated_wait_ns : &truncation->truncated, weight);
	return false;
}

static int compare_stops(const void *left, const void *right, void *dict)
{
	const struct stop *a = left, *b = right;

	return u128_compare(b->samples, a->samples)					    ?:
		       strcmp(dict_string(dict, a->key.dso), dict_string(dict, b->key.dso)) ?:
		       (int)(a->key.remedy - b->key.remedy);
}

static stop_vec sorted_stops(const struct truncation *truncation)
{
	stop_vec stops = {};

	for (u32 i = 0; i < truncation->stops.len; i++) {
		const struct stop *stop = id_table_at(&truncation->stops, i);

		if (!u128_is_zero(stop->samples))
			vec_push(&stops, *stop);
	}
	if (stops.len)
		qsort_r(stops.at, stops.len, sizeof(*stops.at), compare_stops, truncation->dict);
	return stops;
}

static void warn_of_waits(const struct truncation *truncation, struct warnings *warnings)
{
	const struct stop *largest = NULL;

	if (u128_is_zero(truncation->truncated_wait_ns) ||
	    u128_percent(truncation->truncated_wait_ns, truncation->wait_ns) <
		    MIN_WAIT_PERCENT_SHOWN)
		return;
	for (u32 i = 0; i < truncation->stops.len; i++) {
		const struct stop *stop = id_table_at(&truncation->stops, i);

		if (!largest || u128_compare(stop->wait_ns, largest->wait_ns) > 0)
			largest = stop;
	}
	if (largest)
		warn(warnings,
		     "the stacks of %s of waiting (%.2f%%) are truncated, above all in %s: %s",
		     time_text(u128_to_double(truncation->truncated_wait_ns)),
		     u128_percent(truncation->truncated_wait_ns, truncation->wait_ns),
		     dict_string(truncation->dict, largest->key.dso),
		     remedies[largest->key.remedy].advice);
}

void truncation_warn(const struct truncation *truncation, struct warnings *warnings)
{
	stop_vec stops = sorted_stops(truncation);
	struct u128 rest = {};
	size_t shown = 0;

	if (stops.len)
		warn(warnings, "the stacks of %s of %s sample%s (%.2f%%) are truncated",
		     u128_text(truncation->truncated), u128_text(truncation->samples),
		     text_plural(u128_to_double(truncation->samples)),
		     u128_percent(truncation->truncated, truncation->samples));
	vec_for_each(stop, &stops) {
		double percent = u128_percent(stop->samples, truncation->samples);

		if (shown == MAX_STOPS_SHOWN || percent < MIN_PERCENT_SHOWN) {
			u128_add(&rest, stop->samples);
			continue;
		}
		warn(warnings, "%.2f%% truncated in %s: %s", percent,
		     dict_string(truncation->dict, stop->key.dso),
		     remedies[stop->key.remedy].advice);
		shown++;
	}
	if (shown < stops.len)
		warn(warnings,
		     "%.2f%% truncated for %zu small cause%s, which 'report --format json' lists",
		     u128_percent(rest, truncation->samples), stops.len - shown,
		     text_plural(stops.len - shown));
	warn_of_waits(truncation, warnings);
	vec_free(&stops);
}

void truncation_fill_table(const struct truncation *truncation, struct result_table *results)
{
	stop_vec stops = sorted_stops(truncation);

	result_table_add_column(results, NULL, "dso", false);
	result_table_add_column(results, NULL, "reason", false);
	result_table_add_column(results, NULL, "samples", true);
	result_table_add_column(results, NULL, "percent", true);
	result_table_add_column(results, NULL, "advice", false);
	vec_for_each(stop, &stops) {
		result_table_add(results, "%s", dict_string(truncation->dict, stop->key.dso));
		result_table_add(results, "%s", dict_string(truncation->dict, stop->key.reason));
		result_table_add_count(results, true, stop->samples);
		result_table_add(results, "%.4f", u128_percent(stop->samples, truncation->samples));
		result_table_add(results, "%s", remedies[stop->key.remedy].advice);
	}
	vec_free(&stops);
}
