// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "box/block.h"
#include "box/check.h"
#include "box/little_endian.h"

/* Far more than the module writes, and so little that no sum of a whole box can wrap. */
#define MAX_COUNT (1U << 24)
#define MAX_EVENTS (1ULL << 38)
#define KNOWN_FLAGS (2 * FIELDPROF_BOX_PANIC - 1)

bool box_block_open(struct box_block *block, u32 salt, const u8 *data, size_t len)
{
	struct fieldprof_box_block *header = &block->header;

	if (!box_part_is_sound(salt, data, sizeof(*header)))
		return false;
	memset(block, 0, offsetof(struct box_block, history));
	memcpy(header, data, sizeof(*header));
	block->records = (struct cursor){ data + sizeof(*header), data + len, false };
	block->check = from_le32(header->check);
	block->sample.time_us = from_le64(header->time_us);
	return block->sample.time_us <= BOX_MAX_US;
}

static bool get_raw(struct cursor *in, void *to, size_t len)
{
	in->bad |= len > (size_t)(in->end - in->at);
	if (in->bad)
		return false;
	memcpy(to, in->at, len);
	in->at += len;
	return true;
}

static u8 get_byte(struct cursor *in)
{
	u8 byte = 0;

	get_raw(in, &byte, 1);
	return byte;
}

static void get_name(struct cursor *in, char name[FIELDPROF_COMM_BYTES + 1])
{
	size_t len = get_bounded(in, FIELDPROF_COMM_BYTES);

	get_raw(in, name, len);
	name[len] = '\0';
}

static void get_task(struct box_block *block, struct cursor *in)
{
	u8 byte = get_byte(in), slot = byte & ~FIELDPROF_BOX_NEW_TASK;
	struct box_task *task = &block->tasks[slot % FIELDPROF_BOX_TASK_SLOTS];

	if (byte & FIELDPROF_BOX_NEW_TASK) {
		task->is_known = true;
		task->pid = get_bounded(in, U32_MAX);
		task->tid = get_bounded(in, U32_MAX);
		get_name(in, task->comm);
		get_name(in, task->process);
	}
	in->bad |= slot >= FIELDPROF_BOX_TASK_SLOTS || !task->is_known;
	block->sample.task = task;
}

static bool get_frames(struct box_block *block, struct cursor *in, struct box_frame *frame,
		       u32 left)
{
	while (left) {
		u32 step = get_bounded(in, U32_MAX), count = step & 1 ? step >> 1 : 1;
		u64 value = get_varint(in);

		if (!(step & 1) && step >> 1 != FIELDPROF_BOX_SAME_PLACE)
			block->place = step >> 1;
		if (in->bad || !count || count > left ||
		    (step & 1 ? !value || value > MIN(block->nr_frames, FIELDPROF_BOX_HISTORY) :
				!block->place))
			return false;
		for (left -= count; count--; frame++) {
			*frame = step & 1 ? block->history[(block->nr_frames - (u32)value) %
							   FIELDPROF_BOX_HISTORY] :
					    (struct box_frame){ block->place, value };
			block->history[block->nr_frames++ % FIELDPROF_BOX_HISTORY] = *frame;
		}
	}
	return true;
}

static bool is_end(u8 end)
{
	return end < FIELDPROF_WALK_ENDS || end == FIELDPROF_BOX_NOT_WALKED;
}

static bool get_sample(struct box_block *block, struct cursor *in)
{
	struct box_sample *sample = &block->sample;
	u8 flags = get_byte(in), ends;

	sample->context = flags & FIELDPROF_BOX_CONTEXT_MASK;
	sample->is_panic = flags & FIELDPROF_BOX_PANIC;
	sample->time_us += get_bounded(in, BOX_MAX_US - sample->time_us);
	if (flags & FIELDPROF_BOX_PERIOD)
		sample->events = get_bounded(in, MAX_EVENTS);
	sample->count = flags & FIELDPROF_BOX_COUNT ? get_bounded(in, MAX_COUNT) : 1;
	if (flags & FIELDPROF_BOX_TASK)
		get_task(block, in);
	ends = get_byte(in);
	sample->kernel_end = ends & 15;
	sample->user_end = ends >> 4;
	sample->nr_kernel = get_bounded(in, BOX_MAX_KERNEL_FRAMES);
	sample->nr_user = get_bounded(in, BOX_MAX_USER_FRAMES);
	block->place = FIELDPROF_BOX_SAME_PLACE;

	return !in->bad && flags <= KNOWN_FLAGS && sample->context <= FIELDPROF_CONTEXT_IDLE &&
	       (sample->count || sample->is_panic) && is_end(sample->kernel_end) &&
	       is_end(sample->user_end) &&
	       (sample->context == FIELDPROF_CONTEXT_USER ? sample->nr_user && !sample->nr_kernel :
							    sample->nr_kernel) &&
	       get_frames(block, in, sample->frames, sample->nr_kernel) &&
	       get_frames(block, in, sample->frames + sample->nr_kernel, sample->nr_user);
}

bool box_block_next(struct box_block *block)
{
	struct cursor *in = &block->records, sample;
	const u8 *start = in->at;
	__le32 check;

	if (block->is_broken || start == in->end || !*start)
		return false;
	sample = get_part(in);
	block->check = box_crc32(block->check, start, in->at - start);
	block->is_broken = !get_raw(in, &check, sizeof(check)) ||
			   from_le32(check) != block->check || !get_sample(block, &sample);
	return !block->is_broken;
}
