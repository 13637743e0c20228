// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "collect/ledger.h"
#include "profile/copy.h"
#include "profile/fold.h"
#include "profile/merge.h"

/* Less than this is not worth a new dictionary, into which every stack must be copied again. */
#define MIN_RENEWAL_BYTES (256 << 10)

void ledger_init(struct ledger *ledger)
{
	*ledger = (struct ledger){ .stream = hash_unique() };
	dict_init(&ledger->dict);
	window_init(&ledger->window);
	array_for_each(slice, ledger->slices)
		window_init(slice);
}

void ledger_free(struct ledger *ledger)
{
	array_for_each(slice, ledger->slices)
		window_free(slice);
	window_free(&ledger->window);
	dict_free(&ledger->dict);
}

struct window *ledger_new_slice(struct ledger *ledger)
{
	u64 number = ledger->nr_slices++;
	struct window *slice = ledger_slice(ledger, number);

	window_clear(slice);
	slice->id.stream = ledger->stream;
	vec_push(&slice->id.ranges, (struct range){ number, number });
	return slice;
}

bool ledger_add(struct ledger *ledger, const struct window *slices)
{
	struct dict_copier same;

	dict_copier_init(&same, &ledger->dict, &ledger->dict);
	return window_merge(&ledger->window, slices, &same, slices->keys);
}

size_t ledger_bytes(const struct ledger *ledger)
{
	size_t sum = dict_memory_bytes(&ledger->dict) + window_memory_bytes(&ledger->window);

	array_for_each(slice, ledger->slices)
		sum += window_memory_bytes(slice);
	return sum;
}

static void move_window(struct window *window, struct dict_copier *copier)
{
	struct window moved;

	window_copy(&moved, window, copier);
	window_free(window);
	*window = moved;
}

static void renew(struct ledger *ledger)
{
	struct dict old = ledger->dict;
	struct dict_copier copier;

	dict_init(&ledger->dict);
	dict_copier_init(&copier, &ledger->dict, &old);
	move_window(&ledger->window, &copier);
	array_for_each(slice, ledger->slices)
		move_window(slice, &copier);
	dict_copier_free(&copier);
	dict_free(&old);
	ledger->renewed_bytes = dict_memory_bytes(&ledger->dict);
}

/* Returns how many rows that has saved. */
static size_t halve(struct ledger *ledger, struct window *window)
{
	u32 before = window->rows.len;

	if (before > 1)
		window_fold(window, &ledger->dict, before / 2);
	return before - window->rows.len;
}

static size_t halve_slices(struct ledger *ledger)
{
	size_t saved = 0;

	array_for_each(slice, ledger->slices)
		saved += halve(ledger, slice);
	return saved;
}

/* Slices are seldom stored, so they give way until the window is by far the larger. */
static bool fold(struct ledger *ledger)
{
	size_t slice_rows = 0;

	array_for_each(slice, ledger->slices)
		slice_rows += slice->rows.len;
	if (2 * slice_rows > ledger->window.rows.len && halve_slices(ledger))
		return true;
	return halve(ledger, &ledger->window) || halve_slices(ledger);
}

bool ledger_trim(struct ledger *ledger, size_t max_bytes)
{
	bool stale = !ledger_is_open(ledger) &&
		     dict_memory_bytes(&ledger->dict) >
			     2 * ledger->renewed_bytes + MIN_RENEWAL_BYTES;

	if (!stale && ledger_bytes(ledger) <= max_bytes)
		return false;
	/* With no room to grow, each beat would copy everything again. */
	do
		renew(ledger);
	while (ledger_bytes(ledger) > max_bytes / 4 * 3 && fold(ledger));
	return true;
}
