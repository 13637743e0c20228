// SPDX-License-Identifier: GPL-2.0
#include "format/dedup.h"
#include "support/test.h"

#define MAX_BLOCKS 10

/* Here a block is the set of its windows' numbers, as bits. */
struct choice {
	u32 windows;
	u32 nr_blocks;
};

static void add_block(struct dedup *dedup, u64 stream, u32 windows, u64 offset)
{
	struct window_id id = { .stream = stream };

	for (u32 number = 0; number < 32; number++) {
		if (!(windows >> number & 1))
			continue;
		if (id.ranges.len && vec_last(&id.ranges)->last + 1 == number)
			vec_last(&id.ranges)->last++;
		else
			vec_push(&id.ranges, (struct range){ number, number });
	}
	dedup_add(dedup, &id, 0, offset, false);
	vec_free(&id.ranges);
}

/* Checks that no window is chosen twice, and that each is chosen or reported. */
static struct choice choose(const u32 *blocks)
{
	struct choice choice = {};
	struct dedup dedup = {};
	u32 all = 0;

	for (int i = 0; i < MAX_BLOCKS; i++) {
		add_block(&dedup, 1, blocks[i], i);
		all |= blocks[i];
	}
	dedup_choose(&dedup);
	vec_for_each(candidate, &dedup.candidates) {
		assert_int_equal(choice.windows & blocks[candidate->offset], 0);
		assert_true(!choice.nr_blocks++ || candidate[-1].offset < candidate->offset);
		choice.windows |= blocks[candidate->offset];
	}
	assert_int_equal(dedup.left_out, __builtin_popcount(all & ~choice.windows));
	dedup_free(&dedup);
	return choice;
}

/* Of all sets of blocks that do not overlap: the most windows, and then the most blocks. */
static struct choice best_choice(const u32 *blocks, int left, struct choice so_far)
{
	struct choice without, with = { so_far.windows, so_far.nr_blocks + 1 };
	int gain;

	if (!left)
		return so_far;
	without = best_choice(blocks + 1, left - 1, so_far);
	if (so_far.windows & *blocks)
		return without;
	with.windows |= *blocks;
	with = best_choice(blocks + 1, left - 1, with);
	gain = __builtin_popcount(with.windows) - __builtin_popcount(without.windows);
	return gain > 0 || (!gain && with.nr_blocks > without.nr_blocks) ? with : without;
}

TEST(any_mix_of_minutes_hours_and_days_gives_the_finest_full_dedup)
{
	for (int round = 0; round < 500; round++) {
		struct choice chosen, best;
		u32 blocks[MAX_BLOCKS];

		array_for_each(block, blocks) {
			u32 length = 1 << random_below(1 + random_below(4));

			*block = ((1 << length) - 1) << random_below(8 / length) * length;
		}
		chosen = choose(blocks);
		best = best_choice(blocks, MAX_BLOCKS, (struct choice){});
		assert_int_equal(chosen.windows, best.windows);
		assert_int_equal(chosen.nr_blocks, best.nr_blocks);
	}
}

TEST(blocks_that_overlap_anyhow_never_count_a_window_twice)
{
	for (int round = 0; round < 500; round++) {
		u32 blocks[MAX_BLOCKS];
		int largest = 0;

		array_for_each(block, blocks) {
			*block = 1 + random_below(31);
			*block <<= random_below(20);
			largest = MAX(largest, __builtin_popcount(*block));
		}
		assert_true(__builtin_popcount(choose(blocks).windows) >= largest);
	}
}

TEST(streams_do_not_hide_each_other)
{
	struct dedup dedup = {};

	add_block(&dedup, 1, 1, 0);
	add_block(&dedup, 1 + (1ULL << 32), 1, 1);
	dedup_choose(&dedup);
	assert_int_equal(dedup.candidates.len, 2);
	dedup_free(&dedup);
}
