// SPDX-License-Identifier: GPL-2.0
/* A library for a program to load while it runs. */
#include "../burn.h"

void in_plugin(unsigned long rounds);

void in_plugin(unsigned long rounds)
{
	burn(rounds);
}
