// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "collect/window_buffer.h"
#include "profile/coarsen.h"
#include "profile/copy.h"
#include "profile/merge.h"
#include "profile/thin.h"
#include "profile/thin_waits.h"

/* Less than this is not worth a new dictionary, into which every stack must be copied again. */
#define MIN_RENEWAL_BYTES (256 << 10)
/* The window's counts by function stay exact until it is down to so many stacks. */
#define LEAST_STACKS 512

void window_buffer_init(struct window_buffer *buffer)
{
	*buffer = (struct window_buffer){ .stream = hash_unique() };
	dict_init(&buffer->dict);
	window_init(&buffer->window);
}

static void keep_slices(struct window_buffer *buffer, size_t count)
{
	size_t surplus = buffer->slices.len - MIN(buffer->slices.len, count);

	for (size_t i = 0; i < surplus; i++) {
		window_free(buffer->slices.at[i]);
		free(buffer->slices.at[i]);
	}
	if (surplus)
		vec_drop_first(&buffer->slices, surplus);
}

void window_buffer_free(struct window_buffer *buffer)
{
	keep_slices(buffer, 0);
	vec_free(&buffer->slices);
	window_free(&buffer->window);
	dict_free(&buffer->dict);
}

struct window *window_buffer_new_slice(struct window_buffer *buffer)
{
	u64 number = buffer->nr_slices++;
	struct window *slice;
	size_t most;

	if (number && (*vec_last(&buffer->slices))->end_ns >= buffer->held_until_ns)
		buffer->held_since_ns = 0;
	most = buffer->held_since_ns ? WINDOW_BUFFER_HELD_SLICES : WINDOW_BUFFER_SLICES;
	keep_slices(buffer, most);
	if (buffer->slices.len == most) {
		slice = buffer->slices.at[0];
		vec_drop_first(&buffer->slices, 1);
		window_clear(slice);
	} else {
		slice = mem_new(struct window);
		window_init(slice);
	}
	vec_push(&buffer->slices, slice);
	slice->id.stream = buffer->stream;
	vec_push(&slice->id.ranges, (struct range){ number, number });
	return slice;
}

void window_buffer_hold(struct window_buffer *buffer, u64 since_ns, u64 until_ns)
{
	buffer->held_since_ns = buffer->held_since_ns ?: MAX(since_ns, 1);
	buffer->held_until_ns = MAX(buffer->held_until_ns, until_ns);
}

bool window_buffer_add(struct window_buffer *buffer, const struct window *slices)
{
	struct dict_copier same;

	dict_copier_init(&same, &buffer->dict, &buffer->dict);
	return window_merge(&buffer->window, slices, &same, slices->keys & WINDOW_BUFFER_KEYS);
}

size_t window_buffer_bytes(const struct window_buffer *buffer)
{
	size_t sum = dict_memory_bytes(&buffer->dict) + window_memory_bytes(&buffer->window);

	vec_for_each(slice, &buffer->slices)
		sum += window_memory_bytes(*slice);
	return sum;
}

static void move_window(struct window *window, struct dict_copier *copier)
{
	struct window moved;

	window_copy(&moved, window, copier);
	window_free(window);
	*window = moved;
}

static void renew(struct window_buffer *buffer)
{
	struct dict old = buffer->dict;
	struct dict_copier copier;

	dict_init(&buffer->dict);
	dict_copier_init(&copier, &buffer->dict, &old);
	move_window(&buffer->window, &copier);
	vec_for_each(slice, &buffer->slices)
		move_window(*slice, &copier);
	dict_copier_free(&copier);
	dict_free(&old);
	buffer->renewed_bytes = dict_memory_bytes(&buffer->dict);
}

/* Returns whether that has saved anything. */
static bool thin_to(struct window_buffer *buffer, struct window *window, u64 room)
{
	u64 before = window_room(window);

	window_thin(window, &buffer->dict, room);
	return window_room(window) < before;
}

/* To less than their mean, which spares those that have given way already. */
static bool thin_slices(struct window_buffer *buffer, u64 slices_room)
{
	u64 room = slices_room / MAX(buffer->slices.len, 1) / 3 * 2;
	bool saved = false;

	vec_for_each(slice, &buffer->slices)
		saved |= thin_to(buffer, *slice, room);
	return saved;
}

static bool thin_window(struct window_buffer *buffer)
{
	struct window *window = &buffer->window;
	u32 before = window->rows.len;

	if (waits_room(window->waits) > MAX(window_room(window) / 2, 2 * THIN_LEAST_ROOM))
		return thin_to(buffer, window, window_room(window) / 2);
	window_pool_threads(window, &buffer->dict, POOL_NAMED_THREADS);
	if (window->rows.len < before / 4 * 3)
		return true;
	if (before > 2 * LEAST_STACKS)
		window_thin_stacks(window, &buffer->dict, before / 2);
	return window->rows.len < before / 4 * 3 ||
	       thin_to(buffer, window, MAX(window_room(window) / 2, THIN_LEAST_ROOM));
}

/* Slices are seldom stored, so they give way until the window is by far the larger. */
static bool thin(struct window_buffer *buffer)
{
	u64 slices_room = 0;

	vec_for_each(slice, &buffer->slices)
		slices_room += window_room(*slice);
	if (2 * slices_room > window_room(&buffer->window) && thin_slices(buffer, slices_room))
		return true;
	return thin_window(buffer) || thin_slices(buffer, slices_room);
}

bool window_buffer_trim(struct window_buffer *buffer, size_t max_bytes)
{
	bool stale = !window_buffer_is_open(buffer) &&
		     dict_memory_bytes(&buffer->dict) >
			     2 * buffer->renewed_bytes + MIN_RENEWAL_BYTES;

	if (!stale && window_buffer_bytes(buffer) <= max_bytes)
		return false;
	/* A window that is short of room has no unused names to drop. */
	if (!buffer->window.leaves.len)
		renew(buffer);
	/* With no room to grow, each interval would copy everything again. */
	while (window_buffer_bytes(buffer) > max_bytes / 4 * 3) {
		bool thinned = thin(buffer);

		renew(buffer);
		if (!thinned)
			break;
	}
	return true;
}
