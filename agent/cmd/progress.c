// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "cmd/progress.h"

#define PROGRESS_EVERY_NS (250 * NS_PER_MS)

static u64 due_ns;
static bool shown;

void progress_show(const char *job, double done)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns < due_ns)
		return;
	if (due_ns && isatty(STDERR_FILENO)) {
		fprintf(stderr, "\r%s: %3.0f%%", job, 100 * done);
		shown = true;
	}
	due_ns = now_ns + PROGRESS_EVERY_NS;
}

void progress_clear(void)
{
	if (shown)
		fprintf(stderr, "\r%24s\r", "");
	shown = false;
}
