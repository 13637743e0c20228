// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "exchange/excerpt_detail.h"
#include "profile/thin.h"

#define FIRST_SPAN_NS (100 * NS_PER_MS)
/* No window with more room than this for each byte has a chance to fit. */
#define ROOM_PER_BYTE 8
#define MOST_ROOM (1U << 24)
#define SLEEPERS_ROOM (THIN_LEAST_ROOM / 4)
#define LEAST_ROOM 16

static bool reduce(const struct excerpt_ladder *ladder, struct excerpt_detail *detail)
{
	bool is_thin = detail->room <= THIN_LEAST_ROOM;

	if (detail->time_steps < (is_thin ? TIME_WHOLE : ladder->thinning_level) * STEPS_PER_LEVEL)
		detail->time_steps++;
	else if (detail->room > LEAST_ROOM)
		detail->room = MAX(detail->room * 15 / 16, is_thin ? 0 : THIN_LEAST_ROOM);
	else
		return false;
	return true;
}

bool excerpt_detail_at(const struct excerpt_ladder *ladder, u32 step, struct excerpt_detail *detail)
{
	u32 most = MIN(ladder->max_bytes, MOST_ROOM / ROOM_PER_BYTE) * ROOM_PER_BYTE;

	*detail = (struct excerpt_detail){ .room = MAX(most, 2 * THIN_LEAST_ROOM) };
	while (step--)
		if (!reduce(ladder, detail))
			return false;
	return true;
}

/*
 * A mark's spans double with each level, and the others grow fourfold. Slices go by their numbers,
 * which marks agree on even where their times differ a little, as the black box's do.
 */
u64 excerpt_span_of(const struct window *window, bool marked, u32 level)
{
	if (level == TIME_WHOLE)
		return 0;
	if (marked)
		return window->id.ranges.at->first >> (level - 1);
	return window->start_ns / FIRST_SPAN_NS >> 2 * level;
}

bool excerpt_keeps_thread(const struct excerpt_detail *detail, enum context context)
{
	if (context == CONTEXT_DORMANT)
		return detail->room >= THIN_LEAST_ROOM;
	return context != CONTEXT_SLEEP || detail->room >= SLEEPERS_ROOM;
}

bool excerpt_keeps_extras(const struct excerpt_detail *detail)
{
	return detail->room > 2 * LEAST_ROOM;
}
