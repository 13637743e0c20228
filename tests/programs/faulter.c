// SPDX-License-Identifier: GPL-2.0
/* faulter: two functions take as long as each other, and only one of them makes page faults. */
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#define PAGES 4000

static NOINLINE void faults(volatile char *memory, size_t page_bytes)
{
	uint32_t seed = 1;

	for (size_t i = 0; i < PAGES; i++) {
		memory[i * page_bytes] = 1;
		burn(uneven(&seed, 10000));
	}
}

static NOINLINE void computes(void)
{
	burn(PAGES * 10000UL);
}

int main(void)
{
	size_t page_bytes = getpagesize();
	void *memory = mmap(NULL, PAGES * page_bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	faults(memory, page_bytes);
	computes();
	return 0;
}
