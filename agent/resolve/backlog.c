// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "resolve/backlog.h"

static size_t entry_bytes(const struct fieldprof_sample *sample)
{
	return offsetof(struct waiting_sample, sample) + sample->size;
}

struct waiting_sample *backlog_add(struct backlog *backlog, const struct fieldprof_sample *sample)
{
	struct waiting_sample *waiting = mem_check(malloc(entry_bytes(sample)));

	memcpy((u8 *)waiting + offsetof(struct waiting_sample, sample), sample, sample->size);
	backlog->bytes += entry_bytes(sample);
	vec_push(&backlog->samples, waiting);
	return waiting;
}

void backlog_retry(struct backlog *backlog, bool (*retry)(void *context, struct waiting_sample *),
		   void *context)
{
	size_t kept = 0;

	vec_for_each(waiting, &backlog->samples) {
		if (!retry(context, *waiting)) {
			backlog->samples.at[kept++] = *waiting;
			continue;
		}
		backlog->bytes -= entry_bytes(&(*waiting)->sample);
		free(*waiting);
	}
	backlog->samples.len = kept;
}

void backlog_free(struct backlog *backlog)
{
	vec_for_each(waiting, &backlog->samples)
		free(*waiting);
	vec_free(&backlog->samples);
	backlog->bytes = 0;
}
