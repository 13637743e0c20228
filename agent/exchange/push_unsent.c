// SPDX-License-Identifier: GPL-2.0
#include "exchange/push_unsent.h"

/* A row can only move down this list. */
enum row_state {
	ROW_UNSENT,
	ROW_DOUBTFUL,
	ROW_SENT,
	ROW_UNSELECTED,
};

struct search {
	const struct receipts *receipts;
	const struct row_matcher *matcher;
	const struct window *window;
	bool *matches;
	u8 *states;
};

static bool match(struct search *search, const char *filter, bool loosely)
{
	return search->matcher->match(search->matcher->context, filter, search->window, loosely,
				      search->matches);
}

/* For the first @count rows. */
static void move_down(struct search *search, const char *filter, bool loosely, u32 count,
		      enum row_state state)
{
	bool told = match(search, filter, loosely);

	for (u32 i = 0; i < count; i++)
		if (!told || search->matches[i])
			search->states[i] =
				MAX(search->states[i], (u8)(told ? state : ROW_DOUBTFUL));
}

static void strike_off(struct search *search, const char *filter)
{
	u32 count = search->window->rows.len, begun;
	enum receipt receipt = receipts_find(search->receipts, filter, &search->window->id, &begun);

	if (receipt != RECEIPT_NONE)
		move_down(search, filter, true, count, ROW_DOUBTFUL);
	if (receipt == RECEIPT_ALL || begun)
		move_down(search, filter, false, receipt == RECEIPT_ALL ? count : MIN(count, begun),
			  receipt == RECEIPT_SOME ? ROW_DOUBTFUL : ROW_SENT);
}

/* Returns whether any row matches only loosely. */
static bool select_rows(struct search *search, const char *filter)
{
	bool told = match(search, filter, false), any_nameless = false;
	u32 count = search->window->rows.len;

	for (u32 i = 0; i < count; i++)
		search->states[i] = told && search->matches[i] ? ROW_UNSENT : ROW_UNSELECTED;
	if (told && match(search, filter, true))
		for (u32 i = 0; i < count; i++)
			any_nameless |= search->matches[i] && search->states[i] == ROW_UNSELECTED;
	return any_nameless;
}

struct unsent unsent_find(const struct receipts *receipts, const struct row_matcher *matcher,
			  const char *filter, const struct window *window)
{
	struct search search = { receipts, matcher, window, NULL, NULL };
	u32 count = window->rows.len, begun;
	struct unsent unsent = {};

	if (receipts_find(receipts, filter, &window->id, &begun) == RECEIPT_ALL ||
	    receipts_find(receipts, "", &window->id, &begun) == RECEIPT_ALL)
		return (struct unsent){ .any_sent = true };

	search.matches = mem_zalloc(count + 1, sizeof(*search.matches));
	search.states = mem_zalloc(count + 1, sizeof(*search.states));
	unsent.any_nameless = select_rows(&search, filter);
	vec_for_each(earlier, receipts_filters(receipts))
		strike_off(&search, *earlier);

	for (u32 i = 0; i < count; i++) {
		if (search.states[i] == ROW_UNSENT)
			vec_push(&unsent.rows, i);
		unsent.any_sent |= search.states[i] == ROW_SENT;
		unsent.any_doubtful |= search.states[i] == ROW_DOUBTFUL;
	}
	free(search.matches);
	free(search.states);
	return unsent;
}
