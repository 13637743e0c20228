/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SAMPLES_LIBRARY_H
#define SAMPLES_LIBRARY_H

int sort_and_sum(int *values, int count);
int dispatch(int choice, const char *text);

static inline int square(int value)
{
	int product = value * value;

	return product > 1000 ? product % 251 : product;
}

static inline int weight(int value)
{
	int sum = 0;

	for (int i = 0; i < (value & 7); i++)
		sum += square(value ^ i);
	return sum;
}

#endif
