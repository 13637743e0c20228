// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "box/check.h"
#include "support/box_writer.h"
#include "support/test.h"

#define RAM_BYTES (40U << 10)
#define BLOCK_BYTES 512
#define SAMPLES 400
#define STEP_US 2500

/* Sample N is taken at (N + 1) steps, so its time says which it is. */
struct truth {
	struct box_writer writer;
	u32 count;
	struct made_sample samples[4 * SAMPLES];
	u32 ends[4 * SAMPLES]; /* of their records */
	bool was_read[4 * SAMPLES];
};

static void draw_frames(struct box_frame *frames, u32 depth, u32 first_place)
{
	for (u32 i = 0; i < depth; i++)
		frames[i] = (struct box_frame){ first_place + random_below(3),
						random_below(4) ? random_below(3) : random_wide() };
}

static struct made_sample draw_sample(u32 nr_cpus, u64 time_us)
{
	struct made_sample sample = {
		.cpu = random_below(nr_cpus),
		.time_us = time_us,
		.events = random_below(8) ? 1000000 : random_below(1 << 30),
		.repeats = random_below(8) ? 0 : random_below(300),
		.context = random_below(FIELDPROF_CONTEXT_IDLE + 1),
		.tid = random_below(3) ? 7 : random_below(40),
		.kernel_end = random_below(FIELDPROF_WALK_ENDS),
		.user_end = random_below(FIELDPROF_WALK_ENDS),
	};

	if (sample.context)
		draw_frames(sample.kernel, 1 + random_below(6), FIELDPROF_BOX_AFTER_ANCHOR);
	draw_frames(sample.user, !sample.context + random_below(6), FIELDPROF_BOX_OBJECT);
	return sample;
}

static struct truth *fill_in(u8 *ram, u32 size, u32 block_bytes, u32 salt, u32 nr_cpus, u32 count)
{
	struct truth *truth = mem_new(struct truth);

	box_writer_init(&truth->writer, ram, size, block_bytes, salt);
	box_writer_put_header(&truth->writer, 0);
	for (; truth->count < count; truth->count++) {
		struct made_sample *sample = &truth->samples[truth->count];

		*sample = draw_sample(nr_cpus, (truth->count + 1ULL) * STEP_US);
		truth->ends[truth->count] = box_writer_add(&truth->writer, sample);
	}
	return truth;
}

static struct truth *fill(u32 count)
{
	return fill_in(NULL, RAM_BYTES, BLOCK_BYTES, 1, 4, count);
}

static void forget(struct truth *truth)
{
	box_writer_free(&truth->writer);
	free(truth);
}

static void assert_frames(const struct box_frame *frames, u32 count, const struct box_frame *made)
{
	assert_int_equal(count, made_depth(made));
	for (u32 i = 0; i < count; i++) {
		assert_int_equal(frames[i].place, made[i].place);
		assert_int_equal(frames[i].value, made[i].value);
	}
}

static void assert_true_and_new(struct truth *truth, const struct box_block *block)
{
	const struct box_sample *sample = &block->sample;
	u64 number = sample->time_us / STEP_US - 1;
	const struct made_sample *made;
	char name[24];

	assert_true(number < truth->count && !truth->was_read[number]);
	truth->was_read[number] = true;
	made = &truth->samples[number];
	assert_int_equal(sample->time_us, made->time_us);
	assert_int_equal(le32toh(block->header.cpu), made->cpu);
	assert_int_equal(sample->events, made->events);
	assert_int_equal(sample->count, made->repeats + 1);
	assert_int_equal(sample->context, made->context);
	assert_int_equal(sample->kernel_end, made->kernel_end);
	assert_int_equal(sample->user_end, made->user_end);
	assert_int_equal(sample->task->pid, made->tid / 2);
	assert_int_equal(sample->task->tid, made->tid);
	sprintf(name, "thread%u", made->tid);
	assert_string_equal(sample->task->comm, name);
	sprintf(name, "process%u", made->tid);
	assert_string_equal(sample->task->process, name);
	assert_frames(sample->frames, sample->nr_kernel, made->kernel);
	assert_frames(sample->frames + sample->nr_kernel, sample->nr_user, made->user);
}

struct outcome {
	size_t runs;
	u32 samples;
	u32 damaged;
	u64 start_us;
	u64 end_us;
};

/* Asserts that all that is read is true, and comes once. */
static struct outcome read_back(struct truth *truth)
{
	struct outcome outcome = {};
	box_header_vec headers = {};

	memset(truth->was_read, 0, sizeof(truth->was_read));
	box_image_find_runs(&truth->writer.image, &headers);
	vec_for_each(header, &headers) {
		struct box_run *run = box_run_open(&truth->writer.image, header);

		vec_for_each(extent, &run->extents) {
			assert_true(box_run_read_block(run, extent->index));
			for (; box_block_next(&run->block); outcome.samples++)
				assert_true_and_new(truth, &run->block);
		}
		outcome.runs++;
		outcome.damaged = run->nr_damaged;
		outcome.start_us = run->start_us;
		outcome.end_us = run->end_us;
		box_run_close(run);
	}
	vec_free(&headers);
	return outcome;
}

static u32 first_block(const struct truth *truth)
{
	return le32toh(truth->writer.header.blocks.offset);
}

static u32 block_of(const struct truth *truth, u32 offset)
{
	return (offset - first_block(truth)) / BLOCK_BYTES;
}

TEST(the_check_is_the_usual_crc_32)
{
	assert_int_equal(box_crc32(0, "123456789", 9), 0xcbf43926);
	assert_int_equal(box_crc32(box_crc32(0, "1234", 4), "56789", 5), 0xcbf43926);
}

TEST(every_sample_comes_back_for_any_size_of_block_and_number_of_cpus)
{
	for (int round = 0; round < 12; round++) {
		struct truth *truth = fill_in(NULL, 256 << 10, 400 + random_below(12000), 1,
					      1 + random_below(MADE_CPUS), 2 * SAMPLES);
		struct outcome outcome = read_back(truth);

		assert_int_equal(outcome.runs, 1);
		assert_int_equal(outcome.samples, 2 * SAMPLES);
		assert_int_equal(outcome.damaged, 0);
		assert_int_equal(outcome.start_us, STEP_US);
		assert_int_equal(outcome.end_us, 2 * SAMPLES * STEP_US);
		forget(truth);
	}
}

TEST(a_box_that_has_wrapped_starts_where_all_cpus_are_whole)
{
	struct truth *truth = fill(4 * SAMPLES);
	struct outcome outcome = read_back(truth);
	u32 last_lost = 0;

	for (u32 i = 0; i < truth->count; i++)
		last_lost = truth->was_read[i] ? last_lost : i;
	assert_in_range(last_lost, SAMPLES, 4 * SAMPLES - SAMPLES / 2);
	assert_int_equal(outcome.start_us, truth->samples[last_lost].time_us);
	assert_int_equal(outcome.damaged, 0);
	forget(truth);
}

TEST(a_block_that_an_idle_cpu_has_kept_for_long_is_no_sign_of_damage)
{
	struct truth *truth = fill_in(NULL, RAM_BYTES, BLOCK_BYTES, 1, 1, 0);
	struct outcome outcome;

	/* After the first sample, the others take turns in the blocks that follow its own. */
	for (; truth->count < 3 * SAMPLES; truth->count++) {
		struct made_sample *sample = &truth->samples[truth->count];

		*sample = draw_sample(1, (truth->count + 1ULL) * STEP_US);
		sample->cpu = !truth->count;
		box_writer_add(&truth->writer, sample);
		if (!truth->count) {
			truth->writer.header.blocks.offset =
				htole32(first_block(truth) + BLOCK_BYTES);
			truth->writer.header.blocks.count = htole32(20);
		}
	}
	truth->writer.header.blocks.offset = htole32(first_block(truth) - BLOCK_BYTES);
	truth->writer.header.blocks.count = htole32(21);
	box_writer_put_header(&truth->writer, 0);
	outcome = read_back(truth);
	assert_true(truth->was_read[0]);
	assert_int_equal(outcome.damaged, 0);
	assert_int_equal(outcome.start_us, (3 * SAMPLES - outcome.samples + 1) * STEP_US);
	forget(truth);
}

TEST(noise_and_cleared_ram_hold_no_run)
{
	struct truth *truth = fill(0);

	for (int round = 0; round < 20; round++) {
		for (u32 i = 0; i < RAM_BYTES; i++)
			truth->writer.ram[i] = round < 2 ? -round : (int)random_below(256);
		assert_int_equal(read_back(truth).runs, 0);
	}
	forget(truth);
}

TEST(a_flipped_bit_costs_only_the_rest_of_its_block)
{
	struct truth *truth = fill(SAMPLES);

	for (int round = 0; round < 200; round++) {
		u32 at = random_below(truth->ends[SAMPLES - 1]), bit = 1 << random_below(8);
		u32 spared = 0;

		truth->writer.ram[at] ^= bit;
		read_back(truth);
		for (u32 i = 0; i < SAMPLES; i++) {
			bool is_hit = at >= first_block(truth) && at < truth->ends[i] &&
				      block_of(truth, at) == block_of(truth, truth->ends[i] - 1);

			spared += truth->was_read[i] == !is_hit;
		}
		assert_int_equal(spared, SAMPLES);
		truth->writer.ram[at] ^= bit;
	}
	forget(truth);
}

TEST(ram_that_has_decayed_gives_nothing_false)
{
	for (int round = 0; round < 60; round++) {
		struct truth *truth = fill(SAMPLES);
		u8 *ram = truth->writer.ram;
		u32 room = RAM_BYTES - first_block(truth);

		for (u32 flips = 1 << random_below(10); flips--;)
			ram[first_block(truth) + random_below(room)] ^= 1 << random_below(8);
		/* Lines of a cache that were never written back, and ones that went astray. */
		for (u32 lines = random_below(8); lines--;) {
			u8 *line = ram + first_block(truth) + (random_below(room) & ~63U);

			if (random_below(2))
				memset(line, 0, 64);
			else
				memmove(line, ram + (random_below(RAM_BYTES) & ~63U), 64);
		}
		assert_int_equal(read_back(truth).runs, 1);
		forget(truth);
	}
}

TEST(a_record_that_is_torn_anywhere_is_left_out_and_counted)
{
	struct truth *truth = fill_in(NULL, RAM_BYTES, 4096, 1, 1, 20);
	u32 start = truth->ends[18], end = truth->ends[19];

	for (u32 at = end - 1; at > start; at--) {
		struct outcome outcome;

		truth->writer.ram[at] ^= 0x5a;
		outcome = read_back(truth);
		assert_int_equal(outcome.samples, 19);
		assert_int_equal(outcome.damaged, 1);
		assert_int_equal(outcome.end_us, 19 * STEP_US);
	}
	forget(truth);
}

TEST(blocks_that_are_gone_are_counted)
{
	struct truth *truth = fill(SAMPLES);

	truth->writer.ram[first_block(truth) + 9 * BLOCK_BYTES] ^= 1;
	truth->writer.ram[first_block(truth) + 12 * BLOCK_BYTES + 20] ^= 1;
	truth->writer.ram[first_block(truth) + 15 * BLOCK_BYTES + 100] ^= 1;
	assert_int_equal(read_back(truth).damaged, 3);
	forget(truth);
}

TEST(what_an_earlier_run_has_left_is_not_this_ones)
{
	struct truth *old = fill(4 * SAMPLES);
	struct truth *truth = fill_in(old->writer.ram, RAM_BYTES, BLOCK_BYTES, 2, 2, 30);
	struct outcome outcome = read_back(truth);

	assert_int_equal(outcome.samples, 30);
	assert_int_equal(outcome.damaged, 0);
	old->writer.ram = NULL;
	forget(old);
	forget(truth);
}

TEST(records_from_before_a_block_was_reused_do_not_follow_its_new_header)
{
	struct truth *truth = fill_in(NULL, RAM_BYTES, BLOCK_BYTES, 1, 1, 5);
	struct fieldprof_box_block *header = (void *)truth->writer.ram + first_block(truth);

	header->sequence = htole32(99);
	header->time_us = htole64(77);
	made_seal(1, header, sizeof(*header));
	assert_int_equal(read_back(truth).samples, 0);
	forget(truth);
}

TEST(ram_that_shows_in_two_places_counts_once)
{
	struct truth *truth = fill(SAMPLES / 2);
	u8 *blocks = truth->writer.ram + first_block(truth);
	size_t used = (size_t)truth->writer.nr_blocks * BLOCK_BYTES;
	struct outcome outcome;

	assert_true(first_block(truth) + 2 * used <= RAM_BYTES);
	memcpy(blocks + used, blocks, used);
	box_writer_put_header(&truth->writer, 2);
	outcome = read_back(truth);
	assert_int_equal(outcome.runs, 1);
	assert_int_equal(outcome.samples, SAMPLES / 2);
	assert_int_equal(outcome.damaged, 0);
	forget(truth);
}

TEST(a_box_that_has_shrunk_gives_the_blocks_that_are_left)
{
	struct truth *truth = fill(SAMPLES);
	u32 expected = 0;

	truth->writer.bytes = first_block(truth) + 10 * BLOCK_BYTES + 17;
	for (u32 i = 0; i < SAMPLES; i++)
		expected += block_of(truth, truth->ends[i] - 1) < 10;
	assert_int_equal(read_back(truth).samples, expected);
	forget(truth);
}

TEST(either_header_of_a_pair_will_do)
{
	struct truth *truth = fill(10);

	truth->writer.ram[100] ^= 1;
	assert_int_equal(read_back(truth).samples, 10);
	truth->writer.ram[sizeof(struct fieldprof_box_run) + 100] ^= 1;
	assert_int_equal(read_back(truth).runs, 0);
	truth->writer.ram[100] ^= 1;
	assert_int_equal(read_back(truth).samples, 10);
	forget(truth);
}

TEST(another_version_and_an_impossible_layout_are_not_read)
{
	struct truth *truth = fill(10);
	struct fieldprof_box_run *header = &truth->writer.header, sound = *header;
	__le32 *fields[] = { &header->version, &header->block_bytes, &header->blocks.count,
			     &header->objects.offset, &header->symbols.count };

	array_for_each(field, fields) {
		*header = sound;
		**field = htole32(field == fields ? 2 : 1 << 30);
		box_writer_put_header(&truth->writer, 0);
		assert_int_equal(read_back(truth).runs, 0);
	}
	forget(truth);
}
