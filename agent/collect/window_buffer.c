// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "collect/window_buffer.h"
#include "profile/coarsen.h"
#include "profile/copy.h"
#include "profile/merge.h"
#include "profile/thin.h"

/* Less than this is not worth a new dictionary, into which every stack must be copied again. */
#define MIN_RENEWAL_BYTES (256 << 10)
/* The window's counts by function stay exact until it is down to so many stacks. */
#define LEAST_STACKS 512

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

/* Returns whether that has saved anything. */
static bool thin_to(struct ledger *ledger, struct window *window, u64 room)
{
	u64 before = window_room(window);

	window_thin(window, &ledger->dict, room);
	return window_room(window) < before;
}

/* To less than their mean, which spares those that have given way already. */
static bool thin_slices(struct ledger *ledger, u64 slices_room)
{
	u64 room = slices_room / MAX(MIN(ledger->nr_slices, LEDGER_SLICES), 1) / 3 * 2;
	bool saved = false;

	array_for_each(slice, ledger->slices)
		saved |= thin_to(ledger, slice, room);
	return saved;
}

static bool thin_window(struct ledger *ledger)
{
	struct window *window = &ledger->window;
	u32 before = window->rows.len;

	window_pool_threads(window, &ledger->dict, POOL_NAMED_THREADS);
	if (window->rows.len < before / 4 * 3)
		return true;
	if (before > 2 * LEAST_STACKS)
		window_thin_stacks(window, &ledger->dict, before / 2);
	return window->rows.len < before / 4 * 3 ||
	       thin_to(ledger, window, MAX(window_room(window) / 2, THIN_LEAST_ROOM));
}

/* Slices are seldom stored, so they give way until the window is by far the larger. */
static bool thin(struct ledger *ledger)
{
	u64 slices_room = 0;

	array_for_each(slice, ledger->slices)
		slices_room += window_room(slice);
	if (2 * slices_room > window_room(&ledger->window) && thin_slices(ledger, slices_room))
		return true;
	return thin_window(ledger) || thin_slices(ledger, slices_room);
}

bool ledger_trim(struct ledger *ledger, size_t max_bytes)
{
	bool stale = !ledger_is_open(ledger) &&
		     dict_memory_bytes(&ledger->dict) >
			     2 * ledger->renewed_bytes + MIN_RENEWAL_BYTES;

	if (!stale && ledger_bytes(ledger) <= max_bytes)
		return false;
	/* A window that is short of room has no unused names to drop. */
	if (!ledger->window.leaves.len)
		renew(ledger);
	/* With no room to grow, each beat would copy everything again. */
	while (ledger_bytes(ledger) > max_bytes / 4 * 3) {
		bool thinned = thin(ledger);

		renew(ledger);
		if (!thinned)
			break;
	}
	return true;
}
