// SPDX-License-Identifier: GPL-2.0
/*
 * The black box's RAM. Hardly a mutation would pass the checks, so each input is read a second time
 * with those of its first run mended. Whatever it holds, the slices leave no gap, no two have one
 * ID, and they hold no more samples than the blocks do.
 */
#include <endian.h>

#include "../unit/support/box_writer.h"
#include "box/recovery.h"
#include "fuzz.h"

#define SEED_BYTES (8U << 10)
#define STORED_STREAM 7

static void seal_records(u8 *block, u32 block_bytes)
{
	struct cursor in = { block + sizeof(struct fieldprof_box_block), block + block_bytes };
	u32 check;

	memcpy(&check, block, sizeof(check));
	while (in.at < in.end && *in.at) {
		size_t start = in.at - block;

		get_part(&in);
		if ((size_t)(in.end - in.at) < sizeof(check))
			break;
		check = htole32(made_crc32(le32toh(check), block + start, in.at - block - start));
		memcpy(block + (in.at - block), &check, sizeof(check));
		in.at += sizeof(check);
	}
}

static void seal_array(struct box_writer *box, const struct fieldprof_box_array *array,
		       u32 item_bytes, u32 checked_bytes)
{
	u64 at = le32toh(array->offset);

	for (u32 left = le32toh(array->count);
	     left-- && item_bytes >= checked_bytes && at + item_bytes <= box->bytes;
	     at += item_bytes) {
		made_seal(le32toh(box->header.salt), box->ram + at, checked_bytes);
		if (item_bytes > checked_bytes)
			seal_records(box->ram + at, item_bytes);
	}
}

static void seal(struct box_writer *box)
{
	struct fieldprof_box_run *header = &box->header;

	memcpy(header, box->ram, sizeof(*header));
	seal_array(box, &header->objects, sizeof(struct fieldprof_box_object),
		   sizeof(struct fieldprof_box_object));
	seal_array(box, &header->symbols, sizeof(struct fieldprof_box_symbol),
		   sizeof(struct fieldprof_box_symbol));
	seal_array(box, &header->blocks, le32toh(header->block_bytes),
		   sizeof(struct fieldprof_box_block));
	made_seal(0, box->ram, sizeof(*header));
}

static u64 count_samples(struct box_run *run)
{
	u64 count = 0;

	vec_for_each(extent, &run->extents) {
		fuzz_check(box_run_read_block(run, extent->index));
		while (box_block_next(&run->block))
			count += run->block.sample.is_panic ? 0 : run->block.sample.count;
	}
	return count;
}

static void check_slices(const struct box_recovery *recovery)
{
	const struct window *before = NULL;
	u64 samples = 0;

	fuzz_check(recovery->slices.len);
	vec_for_each(slice, &recovery->slices) {
		fuzz_check(!before || before->end_ns == slice->start_ns);
		fuzz_check(slice->start_ns <= slice->end_ns && slice->end_ns <= 1ULL << 62);
		fuzz_check(!before || before->id.stream != slice->id.stream ||
			   before->id.ranges.at->last < slice->id.ranges.at->first);
		fuzz_check(window_is_modest(slice));
		for (u32 i = 0; i < slice->rows.len; i++)
			fuzz_check(window_row(slice, i)->key.stack >= ID_FIRST_FREE &&
				   window_row(slice, i)->key.event < slice->events.len);
		if (slice->start_ns < slice->end_ns)
			samples += window_samples(slice, recovery->dict);
		before = slice;
	}
	fuzz_check(samples == recovery->nr_samples && samples <= count_samples(recovery->run));
}

static void recover(struct box_image *image, const struct fieldprof_box_run *header)
{
	struct stored_span span = { NS_PER_S, 2 * NS_PER_S, STORED_STREAM, { 10, 19 } };
	struct box_notes notes;
	struct dict dict;
	struct box_recovery recovery = {
		.run = box_run_open(image, header),
		.notes = &notes,
		.kinship = &(struct box_kinship){ .kernel_identity = "" },
		.stored = &(struct box_stored){ .spans = { &span, 1, 1 } },
		.dict = &dict,
		.max_bytes = header->word_bytes ? 1 << 20 : 1 << 10,
	};

	dict_init(&dict);
	notes = box_notes_read(&dict, header);
	box_recover(&recovery);
	check_slices(&recovery);
	box_slices_free(&recovery.slices);
	box_run_close(recovery.run);
	dict_free(&dict);
}

static void read_runs(struct box_image *image)
{
	box_header_vec headers = {};

	box_image_find_runs(image, &headers);
	fuzz_check(headers.len <= FIELDPROF_BOX_RUNS);
	vec_for_each(header, &headers)
		recover(image, header);
	vec_free(&headers);
}

void fuzz_one(const u8 *data, size_t len)
{
	struct box_writer box;

	if (len < sizeof(box.header))
		return;
	box_writer_init(&box, NULL, len, 1, 1);
	memcpy(box.ram, data, len);
	read_runs(&box.image);
	seal(&box);
	read_runs(&box.image);
	box_writer_free(&box);
}

static void add_samples(struct box_writer *box, u64 first_us)
{
	for (u32 i = 0; i < 60; i++) {
		struct made_sample sample = {
			.cpu = i % 3,
			.time_us = first_us + i * 30000ULL,
			.events = 1000 + i / 20,
			.repeats = i % 7 ? 0 : 3,
			.context = i % (FIELDPROF_CONTEXT_IDLE + 1),
			.is_panic = i == 56,
			.tid = i % 4,
			.kernel_end = i % 4,
			.user_end = i % FIELDPROF_WALK_ENDS,
			.kernel = { IN_OBJECT(1, i),
				    { FIELDPROF_BOX_ADDRESS, 1 + i % 3 },
				    IN_KERNEL(20),
				    IN_KERNEL(-8) },
			.user = { IN_OBJECT(1 + i % 5, i),
				  { FIELDPROF_BOX_GENERATED, 64 },
				  IN_OBJECT(3, 32) },
		};

		if (!sample.context)
			sample.kernel[0].place = 0;
		box_writer_add(box, &sample);
	}
}

/* The arrays lie where later runs' headers would, so that a seed is small. */
static void make_seed(u32 block_bytes, u64 first_us)
{
	struct fieldprof_box_run *header;
	struct box_writer box;

	box_writer_init(&box, NULL, SEED_BYTES, block_bytes, 1);
	header = &box.header;
	header->objects = (struct fieldprof_box_array){ htole32(4096), htole32(3) };
	header->symbols = (struct fieldprof_box_array){ htole32(4864), htole32(4) };
	header->blocks = (struct fieldprof_box_array){ htole32(5120), htole32(3072 / block_bytes) };
	box_writer_set_notes(&box, "boot=old\n@kernel=ab\n@event 0 0 0 0=a\n@event 0 0 0 1=b\n");
	box_writer_put_header(&box, 0);
	box_writer_add_file(&box, 3, "/bin/app");
	box_writer_add_object(&box, (struct fieldprof_box_object){ .feed = htole32(1),
								   .id = htole32(4),
								   .flags = FIELDPROF_BOX_HAS_HEAD,
								   .name = "/lib/plain" });
	box_writer_add_object(&box, (struct fieldprof_box_object){ .id = htole32(1),
								   .flags = FIELDPROF_BOX_MODULE,
								   .bytes = htole64(4096),
								   .address = htole64(1 << 20),
								   .name = "driver" });
	box_writer_add_symbol(&box, 0, -16, 16, "ret_from_fork");
	box_writer_add_symbol(&box, 0, 0, 32, "schedule");
	box_writer_add_symbol(&box, 1, 0, 32, "spin");
	add_samples(&box, first_us);
	fuzz_seed(box.ram, box.bytes);
	box_writer_free(&box);
}

void fuzz_make_seeds(void)
{
	make_seed(256, 500000);
	make_seed(1024, 90000000);
}
