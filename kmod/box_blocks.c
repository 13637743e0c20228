// SPDX-License-Identifier: GPL-2.0
#include <linux/atomic.h>
#include <linux/bitmap.h>
#include <linux/init.h>

#include "box_blocks.h"
#include "box_memory.h"

#define MAX_BLOCKS (FIELDPROF_BOX_MAX_BYTES / BOX_BLOCK_BYTES)
/* An earlier run keeps this fraction of the blocks until it has been saved. */
#define EARLIER_SHARE 16

static DECLARE_BITMAP(taken, MAX_BLOCKS); /* by a CPU */
static DECLARE_BITMAP(kept, MAX_BLOCKS);
static atomic_t turn, sequence;

static u32 offset_of_block(u32 index)
{
	return box_run.blocks.offset + index * BOX_BLOCK_BYTES;
}

/* Returns 0 if the block, as it was found, is not of that run. */
static u32 __init sequence_in_run(u32 index, u32 salt)
{
	const struct fieldprof_box_block *block = box_run.found + offset_of_block(index);

	return box_part_passes(block, sizeof(*block), salt) ? le32_to_cpu(block->sequence) : 0;
}

static u32 __init find_last_block(u32 salt)
{
	u32 index, last = 0;

	for (index = 1; index < box_run.blocks.count; index++)
		if (sequence_in_run(index, salt) > sequence_in_run(last, salt))
			last = index;
	return last;
}

static void __init keep_last_blocks(u32 salt)
{
	const u32 last = sequence_in_run(find_last_block(salt), salt);
	u32 index, number;

	for (index = 0; index < box_run.blocks.count; index++) {
		number = sequence_in_run(index, salt);
		if (number && last - number < box_run.blocks.count / EARLIER_SHARE)
			set_bit(index, kept);
	}
}

void __init box_blocks_init(void)
{
	unsigned int run;

	for (run = 0; run < box_run.nr_earlier; run++)
		keep_last_blocks(box_run.earlier_salts[run]);
	if (box_run.found)
		atomic_set(&turn, find_last_block(box_run.latest_salt));
}

void box_blocks_drop_earlier(void)
{
	memset(kept, 0, sizeof(kept));
}

static u32 take_block(void)
{
	u32 tries, index;

	for (tries = 0; tries < box_run.blocks.count; tries++) {
		index = (u32)atomic_inc_return(&turn) % box_run.blocks.count;
		if (!test_bit(index, kept) && !test_and_set_bit(index, taken))
			return offset_of_block(index);
	}
	return 0;
}

u32 box_blocks_next(u32 offset, struct fieldprof_box_block *header)
{
	if (offset)
		clear_bit((offset - box_run.blocks.offset) / BOX_BLOCK_BYTES, taken);
	offset = take_block();
	if (!offset)
		return 0;
	header->sequence = cpu_to_le32(atomic_inc_return(&sequence));
	box_memory_write_part(offset, header, sizeof(*header), box_run.salt);
	return offset;
}
