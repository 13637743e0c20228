// SPDX-License-Identifier: GPL-2.0
/*
 * hoarder SECONDS: takes memory until 3% is left, waits that long, and then goes on until the kernel
 * kills it. Run it only on an emulated board.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define STEP_BYTES (1 << 20)

static long available_kib(void)
{
	FILE *file = fopen("/proc/meminfo", "r");
	char line[128];

	for (int i = 0; i < 3; i++)
		if (!file || !fgets(line, sizeof(line), file))
			exit(1);
	fclose(file);
	return strtol(line + sizeof("MemAvailable:"), NULL, 10);
}

static void take(void)
{
	if (mmap(NULL, STEP_BYTES, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
		exit(1);
}

int main(int argc, char **argv)
{
	long total_kib = get_phys_pages() * (getpagesize() / 1024);

	if (argc != 2)
		return 2;
	while (available_kib() > total_kib / 33)
		take();
	sleep(strtol(argv[1], NULL, 10));
	for (;;)
		take();
}
