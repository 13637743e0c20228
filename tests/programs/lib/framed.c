// SPDX-License-Identifier: GPL-2.0
/* Like plugin.c, but with a frame where that has none, so that neither's rules fit the other. */
#include "../burn.h"

void in_plugin(unsigned long rounds);

static NOINLINE void in_frame(unsigned long rounds, volatile char *room)
{
	burn(rounds);
	*room = 1;
}

void in_plugin(unsigned long rounds)
{
	volatile char room[200];

	in_frame(rounds, room);
	room[1] = room[0];
}
