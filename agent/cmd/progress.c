// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "cmd/progress.h"

#define PROGRESS_EVERY_NS (250 * NS_PER_MS)

void progress_show(struct progress *progress, const char *job, double done)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns < progress->due_ns)
		return;
	if (progress->due_ns && isatty(STDERR_FILENO)) {
		fprintf(stderr, "\r%s: %3.0f%%", job, 100 * done);
		progress->shown = true;
	}
	progress->due_ns = now_ns + PROGRESS_EVERY_NS;
}

void progress_clear(struct progress *progress)
{
	if (progress->shown)
		fprintf(stderr, "\r%24s\r", "");
	progress->shown = false;
}
