// SPDX-License-Identifier: GPL-2.0
/* Never run. At -O2 it has nested inlining, clones, a cold part, a jump table and tail calls. */
#include <stdio.h>
#include <stdlib.h>

#include "library.h"

static int by_weight(const void *left, const void *right)
{
	return weight(*(const int *)left) - weight(*(const int *)right);
}

static __attribute__((noinline)) int scaled_sum(const int *values, int count, int scale)
{
	int sum = 0;

	for (int i = 0; i < count; i++) {
		int term = weight(values[i]);

		if (term < 0) {
			perror("negative");
			abort();
		}
		sum += term * scale;
	}
	return sum;
}

int sort_and_sum(int *values, int count)
{
	qsort(values, count, sizeof(*values), by_weight);
	return scaled_sum(values, count, 1234567);
}

int dispatch(int choice, const char *text)
{
	switch (choice) {
	case 0:
		return puts(text);
	case 1:
		return weight(*text);
	case 2:
		return putchar(square(*text));
	case 3:
		return remove(text);
	case 4:
		return getenv(text) ? 7 : 9;
	default:
		return -1;
	}
}
