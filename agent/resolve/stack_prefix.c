// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "resolve/sample_sections.h"
#include "resolve/stack_prefix.h"

/* Returns NULL unless the last section is of whole user frames. */
static const struct fieldprof_frames *whole_frames(const struct fieldprof_sample *sample)
{
	const struct fieldprof_frames *frames = NULL;
	size_t at = sizeof(*sample);

	for (; at < sample->size; at += frames->section.bytes) {
		frames = (const void *)((const u8 *)sample + at);
		if (!frames->section.bytes || frames->section.bytes % sizeof(u64))
			return NULL;
	}
	if (!frames || at != sample->size || frames->section.kind != FIELDPROF_SECTION_USER_FRAMES)
		return NULL;
	return frames->end == FIELDPROF_WALK_WHOLE ? frames : NULL;
}

static const struct fieldprof_sample *complete(const struct stack_prefix *prefix,
					       const struct fieldprof_sample *sample,
					       const struct fieldprof_frames *frames, u64 *room)
{
	struct fieldprof_frames *all =
		(void *)((u8 *)room + ((const u8 *)frames - (const u8 *)sample));
	size_t shared_bytes = frames->shared * sizeof(*prefix->frames);
	struct fieldprof_sample *copy = (void *)room;

	if (frames->shared > prefix->len ||
	    sample->size + shared_bytes > STACK_PREFIX_MAX_SAMPLE_BYTES)
		return NULL;
	memcpy(copy, sample, sample->size);
	memcpy((u8 *)copy + sample->size, prefix->frames + prefix->len - frames->shared,
	       shared_bytes);
	copy->size += shared_bytes;
	all->section.bytes += shared_bytes;
	all->shared = 0;
	return copy;
}

const struct fieldprof_sample *stack_prefix_follow(struct stack_prefix *prefix,
						   const struct fieldprof_sample *sample, u64 *room)
{
	const struct fieldprof_frames *frames = whole_frames(sample);

	if (frames && frames->shared)
		return complete(prefix, sample, frames, room);
	if (frames && frames->is_prefix && frames_count(frames) <= ARRAY_SIZE(prefix->frames)) {
		prefix->len = frames_count(frames);
		prefix->nr_stacks = 0;
		memcpy(prefix->frames, frames->at, prefix->len * sizeof(*prefix->frames));
	}
	return sample;
}

bool stack_prefix_resolve(struct stack_prefix *prefix, struct frame_interner *interner,
			  size_t count)
{
	if (count > prefix->len)
		return false;
	for (size_t i = prefix->nr_stacks; i < count; prefix->nr_stacks = ++i) {
		prefix->stacks[i + 1] = frame_interner_user_call(
			interner, prefix->stacks[i], prefix->frames[prefix->len - 1 - i]);
		if (!prefix->stacks[i + 1])
			return false;
	}
	return true;
}
