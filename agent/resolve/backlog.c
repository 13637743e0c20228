// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "resolve/backlog.h"

/* A long backlog is all fresh memory, whose pages cost half as much when they are faulted in at once. */
#define BLOCK_BYTES (128 << 10)
#define LONG_BYTES (1 << 20)

struct backlog_block {
	size_t used_bytes;
	size_t users; /* its samples, and the backlog while it is being filled */
	u64 data[];
};

static void put_block(struct backlog_block *block)
{
	if (block && !--block->users)
		munmap(block, BLOCK_BYTES);
}

static struct waiting_sample *allocate(struct backlog *backlog, size_t bytes)
{
	struct backlog_block *block = backlog->block;
	struct waiting_sample *waiting;

	if (backlog->bytes < LONG_BYTES) {
		waiting = mem_check(malloc(bytes));
		waiting->block = NULL;
		return waiting;
	}
	if (!block || block->used_bytes + bytes > BLOCK_BYTES) {
		put_block(block);
		block = mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		backlog->block = block = mem_check(block == MAP_FAILED ? NULL : block);
		*block = (struct backlog_block){ sizeof(*block), 1 };
	}
	waiting = (void *)((u8 *)block + block->used_bytes);
	waiting->block = block;
	block->used_bytes += bytes;
	block->users++;
	return waiting;
}

static void release(struct waiting_sample *waiting)
{
	if (waiting->block)
		put_block(waiting->block);
	else
		free(waiting);
}

static size_t entry_bytes(const struct fieldprof_sample *sample)
{
	return offsetof(struct waiting_sample, sample) + sample->size;
}

struct waiting_sample *backlog_add(struct backlog *backlog, const struct fieldprof_sample *sample)
{
	struct waiting_sample *waiting = allocate(backlog, entry_bytes(sample));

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
		release(*waiting);
	}
	backlog->samples.len = kept;
}

void backlog_free(struct backlog *backlog)
{
	vec_for_each(waiting, &backlog->samples)
		release(*waiting);
	vec_free(&backlog->samples);
	put_block(backlog->block);
	*backlog = (struct backlog){};
}
