// SPDX-License-Identifier: GPL-2.0
/* A function of each shape of frame. It is built for every machine, to be read and never run. */

int imported(void *pointer, int number);
__attribute__((noreturn)) void give_up(void);

int leaf(int a, int b);
int caller(int count);
int large_frame(int number);
int variable_frame(int bytes);
int variadic(int count, ...);
int chooser(int choice);
double with_floats(double value);

int leaf(int a, int b)
{
	return a * 0x12345678 + b;
}

int caller(int count)
{
	int sum = 0;

	if (!count)
		return 0;
	while (count--)
		sum += imported(&sum, count);
	if (sum < 0)
		give_up();
	return imported(0, sum);
}

int large_frame(int number)
{
	char buffer[70000];

	return imported(buffer, number) + 1;
}

int variable_frame(int bytes)
{
	return imported(__builtin_alloca(bytes), bytes) + 1;
}

int variadic(int count, ...)
{
	__builtin_va_list args;

	__builtin_va_start(args, count);
	count = imported(&args, count);
	__builtin_va_end(args);
	return count;
}

int chooser(int choice)
{
	switch (choice) {
	case 0:
		return imported(0, 7) + 1;
	case 1:
		return caller(3) * 3;
	case 2:
		return large_frame(5) - 2;
	case 3:
		return variable_frame(9) ^ 5;
	case 4:
		return variadic(1, 2) + 4;
	default:
		return -1;
	}
}

double with_floats(double value)
{
	return value * imported(0, 1) + value;
}
