// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "resolve/sections.h"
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

static const struct fieldprof_sample *complete(const struct trail *trail,
					       const struct fieldprof_sample *sample,
					       const struct fieldprof_frames *frames, u64 *room)
{
	struct fieldprof_frames *all =
		(void *)((u8 *)room + ((const u8 *)frames - (const u8 *)sample));
	size_t shared_bytes = frames->shared * sizeof(*trail->frames);
	struct fieldprof_sample *copy = (void *)room;

	if (frames->shared > trail->len || sample->size + shared_bytes > TRAIL_MAX_SAMPLE_BYTES)
		return NULL;
	memcpy(copy, sample, sample->size);
	memcpy((u8 *)copy + sample->size, trail->frames + trail->len - frames->shared,
	       shared_bytes);
	copy->size += shared_bytes;
	all->section.bytes += shared_bytes;
	all->shared = 0;
	return copy;
}

const struct fieldprof_sample *trail_follow(struct trail *trail,
					    const struct fieldprof_sample *sample, u64 *room)
{
	const struct fieldprof_frames *frames = whole_frames(sample);

	if (frames && frames->shared)
		return complete(trail, sample, frames, room);
	if (frames && frames->is_trail && frames_count(frames) <= ARRAY_SIZE(trail->frames)) {
		trail->len = frames_count(frames);
		trail->nr_stacks = 0;
		memcpy(trail->frames, frames->at, trail->len * sizeof(*trail->frames));
	}
	return sample;
}

bool trail_resolve(struct trail *trail, struct framer *framer, size_t count)
{
	if (count > trail->len)
		return false;
	for (size_t i = trail->nr_stacks; i < count; trail->nr_stacks = ++i) {
		trail->stacks[i + 1] = framer_user_call(framer, trail->stacks[i],
							trail->frames[trail->len - 1 - i]);
		if (!trail->stacks[i + 1])
			return false;
	}
	return true;
}
