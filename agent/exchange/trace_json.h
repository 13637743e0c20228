/* SPDX-License-Identifier: GPL-2.0 */
/*
 * exchange/trace_json.h: writes lanes of nested slices in the Trace Event Format.
 *
 * A slice is a pair of the events B and E. The single event X has a duration, and speedscope's sum
 * of two such fractions may come out just past the next slice's start, which breaks the nesting.
 */
#ifndef EXCHANGE_TRACE_JSON_H
#define EXCHANGE_TRACE_JSON_H

#include <stdio.h>

#include "profile/dict.h"

/* A flow must start at least this long after the slice that it leaves. */
#define TRACE_JSON_GRAIN_NS 4

struct trace_json {
	const struct dict *dict;
	FILE *out;
	u64 origin_ns; /* is written as 0; no time may be earlier */
	u64 nr_events;
	u64 nr_flows;
	string_vec quoted; /* by the IDs of strings; NULL until needed */
};

/* Strings' IDs. All but the name may be ID_NONE. */
struct slice {
	u32 name;
	u32 category;
	u32 waker;
	u32 missing; /* which of its ends lies outside the trace */
};

typedef VEC(struct slice) slice_vec;

/* Starts out zeroed, but for its IDs. No two lanes may have one @tid. */
struct lane {
	u32 pid;
	u32 tid;
	u64 end_ns; /* of the open slices, unless more of them is shown */
	slice_vec open; /* outermost first */
};

void trace_json_begin(struct trace_json *json, const struct dict *dict, FILE *out);
void trace_json_end(struct trace_json *json);
void trace_json_free(struct trace_json *json);

void trace_json_name_process(struct trace_json *json, u32 pid, const char *name);
/* A moment that concerns all lanes. */
void trace_json_instant(struct trace_json *json, const struct lane *lane, u32 name, u64 time_ns);
/* An arrow from what @from shows at @time_ns to the slice that @to begins next. */
void trace_json_flow(struct trace_json *json, const struct lane *from, const struct lane *to,
		     u64 time_ns);

/*
 * Shows @path, outermost first, for as much of that time as lies after all that the lane has shown.
 * The outer slices that it has in common with the time just before go on, unless it @is_new.
 */
void lane_show(struct trace_json *json, struct lane *lane, u64 start_ns, u64 end_ns,
	       const struct slice *path, size_t depth, bool is_new);
/* Ends its slices, names it if it has any, and frees it. Returns whether it has. */
bool lane_finish(struct trace_json *json, struct lane *lane, const char *name);

#endif
