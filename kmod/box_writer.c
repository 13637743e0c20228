// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "box_blocks.h"
#include "box_memory.h"
#include "box_modules.h"
#include "box_writer.h"
#include "task_section.h"

/* An idle CPU would otherwise keep samples in its block that are far older than all others. */
#define MAX_BLOCK_US (4 * USEC_PER_SEC)
#define LENGTH_BYTES 2 /* at most */
/* In the history. No file has a high enough ID for a user's frame to look like these. */
#define KERNEL_FRAME (FIELDPROF_FRAME_IN_FILE | FIELDPROF_FRAME_GENERATED)
#define NO_FRAME U64_MAX

/* A step takes 11 bytes at most, and all else in a record less than 128. */
static_assert(sizeof(struct fieldprof_box_block) + 128 +
		      11 * (2 + FIELDPROF_MAX_KERNEL_FRAMES + FIELDPROF_MAX_USER_FRAMES) <=
	      BOX_BLOCK_BYTES);

static void put_byte(struct box_writer *writer, u8 byte)
{
	*writer->at++ = byte;
}

static noinline void put_varint(struct box_writer *writer, u64 value)
{
	u8 *at = writer->at;

	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	writer->at = at;
}

static void put_name(struct box_writer *writer, const char *name)
{
	size_t bytes = strnlen(name, FIELDPROF_COMM_BYTES);

	put_byte(writer, bytes);
	memcpy(writer->at, name, bytes);
	writer->at += bytes;
}

/* Returns whether it had to, as the task is not that of the sample before. */
static bool put_task(struct box_writer *writer)
{
	const unsigned int slot = (u32)current->pid % FIELDPROF_BOX_TASK_SLOTS;
	const struct task_struct *leader = main_thread(current);
	struct box_task *task = &writer->tasks[slot];
	const struct box_task *last = writer->task;

	writer->task = task;
	if (writer->known_tasks & BIT(slot) && task->tid == current->pid &&
	    task->pid == current->tgid && same_comm(task->comm, current->comm) &&
	    same_comm(task->process, leader->comm)) {
		if (task != last)
			put_byte(writer, slot);
		return task != last;
	}
	writer->known_tasks |= BIT(slot);
	task->pid = current->tgid;
	task->tid = current->pid;
	memcpy(task->comm, current->comm, sizeof(task->comm));
	memcpy(task->process, leader->comm, sizeof(task->process));
	put_byte(writer, slot | FIELDPROF_BOX_NEW_TASK);
	put_varint(writer, task->pid);
	put_varint(writer, task->tid);
	put_name(writer, task->comm);
	put_name(writer, task->process);
	return true;
}

static __always_inline u16 *recent_of(struct box_writer *writer, u64 frame)
{
	return &writer->recent[hash_32(frame, BOX_RECENT_BITS)];
}

static __always_inline u64 *history_at(struct box_writer *writer, u32 position)
{
	return &writer->history[position % FIELDPROF_BOX_HISTORY];
}

/* Refers to where the first frame last was, for as long as the same follow. Returns how many do. */
static u32 put_repeat(struct box_writer *writer, const u64 *frames, u32 count, u64 tag)
{
	const u32 distance = (u16)(writer->position - *recent_of(writer, *frames));
	u32 position = writer->position, end = position + count;
	u64 frame;

	if (!distance || distance > min_t(u32, position, FIELDPROF_BOX_HISTORY))
		return 0;
	do {
		frame = *frames++ | tag;
		if (*history_at(writer, position - distance) != frame)
			break;
		*recent_of(writer, frame) = position;
		*history_at(writer, position++) = frame;
	} while (position != end);
	count = position - writer->position;
	if (!count)
		return 0;
	writer->position = position;
	put_varint(writer, count << 1 | 1);
	put_varint(writer, distance);
	return count;
}

static void put_frame(struct box_writer *writer, const struct box_source *source, u64 frame,
		      u64 tag)
{
	const struct box_place found =
		tag ? box_names_kernel(frame, &writer->symbol_budget) :
		      box_names_user(frame, source->files, source->feed, writer->scratch);

	put_varint(writer, (found.place == writer->place ? FIELDPROF_BOX_SAME_PLACE : found.place)
				   << 1);
	put_varint(writer, found.value);
	writer->place = found.place;
	*recent_of(writer, frame) = writer->position;
	/* If nothing can repeat it, its next sample looks for the name again. */
	*history_at(writer, writer->position++) = found.lacks_name ? NO_FRAME : frame | tag;
}

static void put_frames(struct box_writer *writer, const struct box_source *source,
		       const u64 *frames, u32 count, u64 tag)
{
	u32 done;

	for (; count; frames += done, count -= done) {
		done = put_repeat(writer, frames, count, tag);
		if (!done) {
			put_frame(writer, source, *frames, tag);
			done = 1;
		}
	}
}

/* Leaves room for the length before it. */
static void put_sample(struct box_writer *writer, const struct box_source *source,
		       const struct box_sample *sample, u64 time_us)
{
	u8 *flags = writer->record + LENGTH_BYTES;

	writer->at = flags;
	writer->place = FIELDPROF_BOX_SAME_PLACE;
	put_byte(writer, sample->context);
	put_varint(writer, time_us - writer->time_us);
	if (sample->period != writer->period) {
		*flags |= FIELDPROF_BOX_PERIOD;
		put_varint(writer, sample->period);
	}
	if (sample->count != 1) {
		*flags |= FIELDPROF_BOX_COUNT;
		put_varint(writer, sample->count);
	}
	if (put_task(writer))
		*flags |= FIELDPROF_BOX_TASK;
	put_byte(writer, sample->kernel_end | sample->user_end << 4);
	put_varint(writer, sample->nr_kernel);
	put_varint(writer, sample->nr_user);
	put_frames(writer, source, sample->kernel, sample->nr_kernel, KERNEL_FRAME);
	put_frames(writer, source, sample->user, sample->nr_user, 0);
}

/* Frames what put_sample() has made, and writes it. Returns false if the block has no room. */
static bool write_record(struct box_writer *writer)
{
	u8 *start = writer->record + LENGTH_BYTES, *end = writer->at;
	const u32 length = end - start;
	__le32 check;
	u32 bytes;

	start -= length < 0x80 ? 1 : LENGTH_BYTES;
	bytes = end - start + sizeof(check);
	if (writer->used + bytes >= BOX_BLOCK_BYTES)
		return false;
	writer->at = start;
	put_varint(writer, length);
	writer->check = box_crc(writer->check, start, end - start);
	check = cpu_to_le32(writer->check);
	memcpy(end, &check, sizeof(check));
	/* This ends the block, until the next record takes its place. */
	start[bytes] = 0;
	box_memory_write(writer->block + writer->used, start, bytes + 1);
	writer->used += bytes;
	return true;
}

static noinline bool begin_block(struct box_writer *writer, const struct box_source *source,
				 u64 time_us)
{
	struct fieldprof_box_block header = {
		.feed = cpu_to_le32(source->feed),
		.cpu = cpu_to_le32(raw_smp_processor_id()),
		.time_us = cpu_to_le64(time_us),
		.previous_us = cpu_to_le64(writer->time_us),
		.realtime_us = box_realtime_us(),
		.event_config = cpu_to_le64(source->event_config),
		.event_type = cpu_to_le32(source->event_type),
		.event_flags = cpu_to_le32(source->event_flags),
	};

	writer->block = box_blocks_next(writer->block, &header);
	writer->used = sizeof(header);
	writer->feed = source->feed;
	writer->block_us = writer->time_us = time_us;
	writer->check = le32_to_cpu(header.check);
	writer->period = 0;
	writer->known_tasks = 0;
	writer->position = 0;
	return writer->block;
}

void box_writer_add(struct box_writer *writer, const struct box_source *source,
		    const struct box_sample *sample)
{
	/* The clock that an NMI can read may step back a little. */
	const u64 time_us = max(sample->time_us, writer->time_us);
	const u32 generation = box_modules_generation();
	bool is_open = writer->block && writer->feed == source->feed &&
		       time_us - writer->block_us < MAX_BLOCK_US;

	/* Distances count back from the latest frame, so the reader need not know of this. */
	if (writer->modules_generation != generation)
		writer->position = 0;
	writer->modules_generation = generation;
	writer->symbol_budget = sample->context & FIELDPROF_BOX_PANIC ? INT_MAX : BOX_SYMBOL_BUDGET;
	do {
		if (!is_open && !begin_block(writer, source, time_us))
			return;
		put_sample(writer, source, sample, time_us);
		is_open = false;
	} while (!write_record(writer));
	writer->time_us = time_us;
	writer->period = sample->period;
}
