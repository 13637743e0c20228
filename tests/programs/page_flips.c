// SPDX-License-Identifier: GPL-2.0
/* page_flips REGIONS FLIPS_A_SECOND SECONDS: changes permissions as a JIT does. Mostly asleep. */
#include <stdlib.h>
#include <sys/mman.h>

#include "burn.h"

#define TICKS_A_SECOND 100

int main(int argc, char **argv)
{
	size_t page_bytes = sysconf(_SC_PAGESIZE), regions, flips_a_tick;
	uint32_t seed = 1;
	char *pages;

	if (argc != 4)
		return 2;
	regions = strtoul(argv[1], NULL, 10);
	flips_a_tick = strtoul(argv[2], NULL, 10) / TICKS_A_SECOND;
	/* Every other page stays as it is, so that the kernel cannot merge the regions. */
	pages = mmap(NULL, 2 * regions * page_bytes, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		return 1;
	for (long ticks = strtol(argv[3], NULL, 10) * TICKS_A_SECOND; ticks > 0; ticks--) {
		for (size_t i = 0; i < flips_a_tick; i++) {
			char *page = pages + 2 * (uneven(&seed, regions) % regions) * page_bytes;

			if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) ||
			    mprotect(page, page_bytes, PROT_READ | PROT_EXEC))
				return 1;
		}
		usleep(1000000 / TICKS_A_SECOND);
	}
	return 0;
}
