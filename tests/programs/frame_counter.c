// SPDX-License-Identifier: GPL-2.0
/*
 * frame_counter FILE FIRST COUNT: draws frames of a million instructions, numbered from FIRST. It
 * rewrites FILE for each, as 'echo $n >FILE' does, but leaves it empty for half of the time.
 */
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

#define HALF_FRAME_ROUNDS (500000 / 47 * 16)

static NOINLINE void draw_half(uint32_t *seed)
{
	burn(uneven(seed, HALF_FRAME_ROUNDS));
}

int main(int argc, char **argv)
{
	uint32_t seed = 1;
	long frame;

	if (argc != 4)
		return 2;
	frame = strtol(argv[2], NULL, 10);
	for (long left = strtol(argv[3], NULL, 10); left > 0; left--) {
		FILE *file = fopen(argv[1], "w");

		if (!file)
			return 1;
		draw_half(&seed);
		fprintf(file, "%ld\n", frame++);
		fclose(file);
		draw_half(&seed);
	}
	return 0;
}
