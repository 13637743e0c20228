// SPDX-License-Identifier: GPL-2.0
/* clock_watcher MS: reads the clock for that long, which the vDSO does without a system call. */
#include <stdlib.h>

#include "burn.h"

int main(int argc, char **argv)
{
	unsigned long long end_ns =
		now_ns() + strtoull(argc > 1 ? argv[1] : "0", NULL, 10) * 1000000;

	while (now_ns() < end_ns)
		;
	return 0;
}
