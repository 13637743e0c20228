// SPDX-License-Identifier: GPL-2.0
/*
 * generator MS NAME...: runs code that it made, for that long under each name in turn, which it
 * first appends to its perf map. It lists nothing for "-".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#define CODE_BYTES 512
#define ROUNDS 100000

/* Calls nothing and refers to nothing, so it runs anywhere. */
static NOINLINE void pattern(unsigned long rounds)
{
	burn(rounds);
}

static int list(const char *code, const char *name)
{
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "ae");
	if (!map)
		return -1;
	fprintf(map, "%lx %x %s\n", (unsigned long)code, CODE_BYTES, name);
	return fclose(map);
}

int main(int argc, char **argv)
{
	char *code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t thumb_bit = (uintptr_t)pattern & 1;

	if (argc < 2 || code == MAP_FAILED)
		return 1;
	memcpy(code, (const char *)pattern - thumb_bit, CODE_BYTES);
	__builtin___clear_cache(code, code + CODE_BYTES);
	for (int i = 2; i < argc; i++) {
		unsigned long long end_ns = now_ns() + strtoull(argv[1], NULL, 10) * 1000000;

		if (strcmp(argv[i], "-") != 0 && list(code, argv[i]))
			return 1;
		while (now_ns() < end_ns)
			((void (*)(unsigned long))(code + thumb_bit))(ROUNDS);
	}
	return 0;
}
