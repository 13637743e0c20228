/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/stack_sums.h: adds up the selected rows of any number of windows, by stack.
 *
 * Every view starts from these sums, so that it names and walks each distinct stack once.
 */
#ifndef QUERY_STACK_SUMS_H
#define QUERY_STACK_SUMS_H

#include "query/location.h"
#include "query/summary.h"

/* All that it points to must outlive the sums. */
struct stack_sums_config {
	struct dict *dict;
	struct symbolizer *symbolizer;
	const sort_key_vec *keys; /* rows stay apart by those that are not of the frame */
	const struct selection *selection;
	struct warnings *warnings;
	const char *per_counter; /* takes only the windows that have it; may be NULL */
	/* Sees each selected window, and returns its KEY_TAG; may be NULL. */
	u32 (*tag_window)(void *context, struct dict *dict, const struct window *window,
			  const struct dates *dates);
	/* Sees all of them beforehand; may be NULL. */
	void (*preview_window)(void *context, const struct dict *dict, const struct window *window,
			       const struct dates *dates);
	void *tag_context;
	const sort_key_vec *timed_keys; /* the keys that the sums' @times are for; NULL for none */
	u64 step_ns; /* see struct window_request */
	bool keys_are_labels; /* the user did not ask for them, so they bring no dormant rows */
	bool per_pmu;
	bool callers; /* without them, a stack is its innermost frame */
	bool by_function; /* with no callers: one frame of each function stands for all */
	bool own_waits; /* with no callers: a wait counts at the program's own innermost frame */
};

struct stack_sum_key {
	u32 group; /* see stack_sums_values() */
	u32 event; /* an index into the summary's events */
	struct stack stack;
};

struct stack_sum {
	struct stack_sum_key key;
	struct u128 samples;
	struct u128 count;
	double squares; /* of what each sample is worth, and the variance */
	double variance; /* of the count, from thinning */
};

/* What a group's threads did, other than the waits that are in rows. */
struct group_times {
	double running_ns;
	double runnable_ns;
	double blocked_ns;
};

struct stack_sums {
	struct stack_sums_config config;
	struct summary summary;
	struct id_table groups;
	struct id_table by_stack;
	struct id_table by_frame; /* only with callers; see stack_sums_by_frame() */
	VEC(struct group_times) times; /* by group; it may be shorter */
	u32 other_name;
	u32 unsampled_name;
	u32_vec stand_ins; /* by frame; 0 until it is known */
	u32_vec first_frames; /* by the string of a function's name */
	struct locations locations; /* these two are for @own_waits */
	u32_vec own_frames; /* by stack; 0 until it is known */
	u32 *values;
	u32 tag; /* of the window that is being added */
	struct id_table other_counters; /* the names of those in windows that lacked it */
	bool shows_dormant;
	bool lacked_counter;
	bool met_counter_gap;
	bool overhangs; /* some window reaches beyond --since or --until */
	bool had_stacks;
	bool lacked_stacks;
};

void stack_sums_init(struct stack_sums *sums, const struct stack_sums_config *config);
void stack_sums_free(struct stack_sums *sums);

void stack_sums_add(struct stack_sums *sums, const struct window *window,
		    const struct dates *dates);
/* Nothing may be added afterwards. Fails if every selected window lacked the counter. */
int stack_sums_finish(struct stack_sums *sums, struct error *err);

/* Whether the window tells the times of each group of the selected rows. */
bool stack_sums_know_times(const sort_key_vec *keys, const struct selection *selection,
			   const struct window *window);

/* @number is below sums->by_stack.len. */
static inline const struct stack_sum *stack_sums_at(const struct stack_sums *sums, u32 number)
{
	return id_table_at(&sums->by_stack, number);
}

/* By innermost frame. They are exact even where the sums by stack are only estimates. */
static inline const struct id_table *stack_sums_by_frame(const struct stack_sums *sums)
{
	return sums->config.callers ? &sums->by_frame : &sums->by_stack;
}

/* A value for each key; ID_NONE for those of the frame. */
static inline const u32 *stack_sums_values(const struct stack_sums *sums,
					   const struct stack_sum *sum)
{
	return id_table_at(&sums->groups, sum->key.group);
}

#endif
