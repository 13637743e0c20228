// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "library.h"

static __attribute__((noinline)) void fill(int *values, int count, int seed)
{
	for (int i = 0; i < count; i++)
		values[i] = weight(seed + i);
}

int main(int argc, char **argv)
{
	int values[64];

	fill(values, 64, argc);
	printf("%d\n", sort_and_sum(values, 64));
	puts(argv[0]);
	return dispatch(argc, argv[0]);
}
