// SPDX-License-Identifier: GPL-2.0
/* exceptions ROUNDS: main() calls catcher(), then level<2>() down to level<0>(), which throws. */
#include <cstdlib>
#include <stdexcept>

#define NOINLINE __attribute__((noinline))

volatile unsigned sink;

/* Its destructor makes a landing pad, and is slow enough for samples to fall there. */
struct guard {
	__attribute__((always_inline)) ~guard()
	{
		for (int i = 0; i < 500; i++)
			sink++;
	}
};

template <int N> NOINLINE void level(int round)
{
	guard unused;

	if constexpr (N)
		level<N - 1>(round);
	else if (round >= 0)
		throw std::runtime_error("x");
	sink++;
}

NOINLINE void catcher(int round)
{
	try {
		level<2>(round);
	} catch (const std::exception &) {
		sink++;
	}
}

int main(int argc, char **argv)
{
	for (int round = atoi(argv[argc - 1]); round--;)
		catcher(round);
}
