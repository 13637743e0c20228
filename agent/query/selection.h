/* SPDX-License-Identifier: GPL-2.0 */
/* query/selection.h: which windows and rows a reader looks at. A zeroed selection takes all. */
#ifndef QUERY_SELECTION_H
#define QUERY_SELECTION_H

#include "query/boot_order.h"
#include "query/sort_key.h"
#include "query/time_spec.h"

struct condition {
	struct sort_key key;
	string_vec values; /* any of them will do */
	string_vec patterns; /* for each of those, or NULL where it has no wildcard */
};

/* What part of a window that is not cut must lie between --since and --until. */
enum window_part {
	PART_ANY,
	PART_MIDDLE, /* so that no window is in two spans that meet */
	PART_START, /* the same, and no window is ever cut */
};

struct selection {
	VEC(struct condition) conditions;
	struct time_spec since;
	struct time_spec until;
	enum window_part part;
	bool any_frame; /* its reader tries each frame of a stack, and inlined functions count */
	struct boot_order boot_order;
	const char *subject; /* what messages call the recordings; may be NULL */
};

/* Takes "KEY=VALUE", where the key may also be "since" or "until". */
int selection_add(struct selection *selection, const char *text, struct error *err);
/* Adds all of @common, and checks the result. Refuses a key that both have. */
int selection_narrow(struct selection *selection, const struct selection *common,
		     struct error *err);
/* Refuses a span that ends before it begins. */
int selection_check(const struct selection *selection, struct error *err);
void selection_free(struct selection *selection);

/* Whether it goes by the order of boots, so that its boot order must be finished first. */
bool selection_needs_boot_order(const struct selection *selection);
/* As with --since mark-5s. Each mark must then be read apart. */
bool selection_counts_from_marks(const struct selection *selection);
bool selection_names_marks(const struct selection *selection);
bool selection_takes_mark(const struct selection *selection, const char *text);

/* @place needs no row. */
bool selection_takes_window(const struct selection *selection, const struct row_frame *place,
			    const struct dates *dates, struct warnings *warnings);
bool selection_takes_row(const struct selection *selection, const struct row_frame *place);
/* The same, if OTHER_NAME and UNSAMPLED_NAME matched any value. */
bool selection_might_take_row(const struct selection *selection, const struct row_frame *place);
/*
 * Whether the rows of CONTEXT_DORMANT count, which selection_takes_row() does not look at. They do
 * if tasks or contexts are selected by, or if contexts are among @keys, which may be NULL.
 */
bool selection_shows_dormant(const struct selection *selection, const sort_key_vec *keys);

/* Whether it takes just the time that selection_time_in() gives, rather than all of @window. */
bool selection_cuts_exactly(const struct selection *selection, const struct window *window);
/* Of a window that it takes, the time between --since and --until, on the window's own clock. */
void selection_time_in(const struct selection *selection, const struct row_frame *place,
		       const struct dates *dates, u64 *start_ns, u64 *end_ns);
/* Whether such a window reaches beyond that by as much as the user seems to care about. */
bool selection_is_overhung(const struct selection *selection, const struct row_frame *place,
			   const struct dates *dates);

/* The parts of those. */
bool selection_takes_origin(const struct selection *selection, const struct row_frame *place);
bool selection_spans(const struct selection *selection, const struct row_frame *place,
		     const struct dates *dates, struct warnings *warnings);
/* The index of the next value that @place has, or -1. The first comes @after -1. */
int selection_find_value(const struct selection *selection, const struct condition *condition,
			 const struct row_frame *place, int after);

#endif
