// SPDX-License-Identifier: GPL-2.0
/* kernel_faults ROUNDS: has the kernel's own code take page faults, most of which fail. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

static void *map_page(int protection)
{
	void *page = mmap(NULL, 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	return page;
}

static void fill_fresh_page(void)
{
	void *page = map_page(PROT_READ | PROT_WRITE);

	if (uname(page))
		err(1, "uname");
	munmap(page, 1);
}

int main(int argc, char **argv)
{
	const char *forbidden = map_page(PROT_NONE);

	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		if (!chdir(forbidden) || errno != EFAULT)
			errx(1, "chdir took no fault");
		if (left % 16 == 0)
			fill_fresh_page();
	}
	return 0;
}
