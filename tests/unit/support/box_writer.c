// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "box_writer.h"

#define NO_SLOT U32_MAX

u32 made_crc32(u32 seed, const void *data, size_t len)
{
	static u32 table[256];
	u32 crc = ~seed;

	for (u32 i = 0; !table[255]; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] & 1 ? table[i] >> 1 ^ 0xedb88320 : table[i] >> 1;
	}
	for (size_t i = 0; i < len; i++)
		crc = table[(crc ^ ((const u8 *)data)[i]) & 255] ^ crc >> 8;
	return ~crc;
}

void made_seal(u32 seed, void *part, size_t len)
{
	u32 check = htole32(made_crc32(seed, part + sizeof(check), len - sizeof(check)));

	memcpy(part, &check, sizeof(check));
}

size_t made_depth(const struct box_frame frames[MADE_MAX_FRAMES])
{
	size_t depth = 0;

	while (depth < MADE_MAX_FRAMES && frames[depth].place)
		depth++;
	return depth;
}

static bool read_ram(struct box_image *image, u32 offset, void *to, size_t len)
{
	const struct box_writer *writer = container_of(image, struct box_writer, image);

	if ((u64)offset + len > writer->bytes)
		return false;
	memcpy(to, writer->ram + offset, len);
	return true;
}

void box_writer_init(struct box_writer *writer, u8 *ram, u32 size, u32 block_bytes, u32 salt)
{
	u32 objects = sizeof(struct fieldprof_box_run) * 2 * FIELDPROF_BOX_RUNS;
	u32 symbols = objects + MADE_OBJECTS * sizeof(struct fieldprof_box_object);
	u32 blocks = symbols + MADE_SYMBOLS * sizeof(struct fieldprof_box_symbol);

	*writer = (struct box_writer){ .image.read = read_ram, .bytes = size };
	writer->ram = ram;
	if (!ram)
		writer->ram = mem_zalloc(size, 1);
	writer->header = (struct fieldprof_box_run){
		.magic = htole32(FIELDPROF_BOX_MAGIC),
		.version = htole32(1),
		.salt = htole32(salt),
		.number = htole32(salt),
		.block_bytes = htole32(block_bytes),
		.objects = { htole32(objects), htole32(MADE_OBJECTS) },
		.symbols = { htole32(symbols), htole32(MADE_SYMBOLS) },
		.blocks = { htole32(blocks), htole32((size - blocks) / block_bytes) },
		.id = { salt, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
		.anchor = htole64(MADE_ANCHOR),
		.word_bytes = 8,
		.release = "6.1.0-old",
	};
	writer->block.feed = htole32(1);
	writer->block.event_type = htole32(PERF_TYPE_HARDWARE);
}

void box_writer_free(struct box_writer *writer)
{
	array_for_each(cpu, writer->cpus)
		vec_free(&cpu->history);
	free(writer->ram);
}

void box_writer_put_header(struct box_writer *writer, u32 pair)
{
	made_seal(0, &writer->header, sizeof(writer->header));
	for (size_t i = 0; i < 2; i++)
		memcpy(writer->ram + (2 * (size_t)pair + i) * sizeof(writer->header),
		       &writer->header, sizeof(writer->header));
}

void box_writer_set_notes(struct box_writer *writer, const char *pairs)
{
	size_t len = strlen(pairs);

	for (size_t i = 0; i < len; i++)
		writer->header.notes[i] = strchr("=\n", pairs[i]) ? 0 : pairs[i];
	writer->header.notes_bytes = htole16(len);
}

static void put_item(struct box_writer *writer, const struct fieldprof_box_array *array, u32 index,
		     void *item, size_t len)
{
	made_seal(le32toh(writer->header.salt), item, len);
	memcpy(writer->ram + le32toh(array->offset) + index % le32toh(array->count) * len, item,
	       len);
}

void box_writer_add_object(struct box_writer *writer, struct fieldprof_box_object object)
{
	put_item(writer, &writer->header.objects, writer->nr_objects++, &object, sizeof(object));
}

void box_writer_add_file(struct box_writer *writer, u32 id, const char *path)
{
	struct fieldprof_box_object object = { .feed = writer->block.feed,
					       .id = htole32(id),
					       .build_id_bytes = 2,
					       .build_id = { id, id } };

	snprintf(object.name, sizeof(object.name), "%s", path);
	box_writer_add_object(writer, object);
}

void box_writer_add_symbol(struct box_writer *writer, u32 module, int offset, u32 size,
			   const char *name)
{
	struct fieldprof_box_symbol symbol = { .module = htole32(module),
					       .offset = htole32(offset),
					       .bytes = htole32(size) };

	memcpy(symbol.name, name, MIN(strlen(name), sizeof(symbol.name)));
	put_item(writer, &writer->header.symbols, writer->nr_symbols++, &symbol, sizeof(symbol));
}

static void open_block(struct box_writer *writer, u32 cpu, u64 time_us)
{
	u32 block_bytes = le32toh(writer->header.block_bytes);
	struct fieldprof_box_block header = writer->block;
	struct made_block *block = &writer->cpus[cpu];
	u32 offset = le32toh(writer->header.blocks.offset) +
		     writer->nr_blocks % le32toh(writer->header.blocks.count) * block_bytes;

	header.sequence = htole32(writer->nr_blocks);
	header.cpu = htole32(cpu);
	header.time_us = htole64(time_us);
	header.previous_us = htole64(block->time_us);
	header.realtime_us = writer->header.realtime_us;
	made_seal(le32toh(writer->header.salt), &header, sizeof(header));
	memcpy(writer->ram + offset, &header, sizeof(header));

	array_for_each(other, writer->cpus)
		if (other->offset == offset)
			other->used = 0;
	vec_free(&block->history);
	*block = (struct made_block){ .offset = offset,
				      .used = sizeof(header),
				      .sequence = writer->nr_blocks++,
				      .check = le32toh(header.check),
				      .time_us = time_us,
				      .slot = NO_SLOT };
}

static void put_name(bytes *out, const char *kind, u32 tid)
{
	char name[24];
	int len = sprintf(name, "%s%u", kind, tid);

	vec_push(out, len);
	put_raw(out, name, len);
}

static void put_task(bytes *out, struct made_block *block, u32 tid)
{
	bool is_new;

	block->slot = tid % FIELDPROF_BOX_TASK_SLOTS;
	is_new = block->tids[block->slot] != tid + 1;
	block->tids[block->slot] = tid + 1;
	vec_push(out, block->slot | (is_new ? FIELDPROF_BOX_NEW_TASK : 0));
	if (!is_new)
		return;
	put_varint(out, tid / 2);
	put_varint(out, tid);
	put_name(out, "thread", tid);
	put_name(out, "process", tid);
}

/* How many of @frames repeat what lies @distance back, which may run into themselves. */
static size_t match(const struct made_block *block, size_t distance, const struct box_frame *frames,
		    size_t count)
{
	size_t len = 0;

	for (; len < count; len++) {
		const struct box_frame *old =
			len < distance ? &block->history.at[block->history.len - distance + len] :
					 &frames[len - distance];

		if (old->place != frames[len].place || old->value != frames[len].value)
			break;
	}
	return len;
}

static void put_steps(bytes *out, struct made_block *block, u32 *place,
		      const struct box_frame *frames)
{
	for (size_t left = made_depth(frames), taken; left; left -= taken) {
		size_t best = 0;

		taken = 0;
		for (size_t back = MIN(block->history.len, FIELDPROF_BOX_HISTORY); back; back--) {
			size_t len = match(block, back, frames, left);

			best = len > taken ? back : best;
			taken = MAX(taken, len);
		}
		put_varint(out, taken			? taken << 1 | 1 :
				frames->place == *place ? FIELDPROF_BOX_SAME_PLACE :
							  frames->place << 1);
		put_varint(out, taken ? best : frames->value);
		*place = taken ? *place : frames->place;
		taken = MAX(taken, 1U);
		for (size_t i = 0; i < taken; i++)
			vec_push(&block->history, *frames++);
	}
}

static bytes encode(struct made_block *block, const struct made_sample *sample)
{
	bool has_task = block->slot == NO_SLOT || block->tids[block->slot] != sample->tid + 1;
	bool has_period = sample->events != block->events;
	bytes out = {}, record = {};
	u32 place = 0, check;

	vec_push(&out, sample->context | (has_period ? FIELDPROF_BOX_PERIOD : 0) |
			       (sample->repeats ? FIELDPROF_BOX_COUNT : 0) |
			       (has_task ? FIELDPROF_BOX_TASK : 0) |
			       (sample->is_panic ? FIELDPROF_BOX_PANIC : 0));
	put_varint(&out, sample->time_us - block->time_us);
	if (has_period)
		put_varint(&out, block->events = sample->events);
	if (sample->repeats)
		put_varint(&out, sample->repeats + 1);
	if (has_task)
		put_task(&out, block, sample->tid);
	vec_push(&out, sample->kernel_end | sample->user_end << 4);
	put_varint(&out, made_depth(sample->kernel));
	put_varint(&out, made_depth(sample->user));
	put_steps(&out, block, &place, sample->kernel);
	put_steps(&out, block, &place, sample->user);

	put_part(&record, &out);
	block->check = made_crc32(block->check, record.at, record.len);
	check = htole32(block->check);
	put_raw(&record, &check, sizeof(check));
	vec_free(&out);
	return record;
}

u32 box_writer_add(struct box_writer *writer, const struct made_sample *sample)
{
	u32 block_bytes = le32toh(writer->header.block_bytes);
	struct made_block *block = &writer->cpus[sample->cpu];
	bytes record = block->used ? encode(block, sample) : (bytes){};

	if (!block->used || block->used + record.len > block_bytes) {
		vec_free(&record);
		open_block(writer, sample->cpu, sample->time_us);
		record = encode(block, sample);
	}
	memcpy(writer->ram + block->offset + block->used, record.at, record.len);
	block->used += record.len;
	block->time_us = sample->time_us;
	if (block->used < block_bytes)
		writer->ram[block->offset + block->used] = 0;
	vec_free(&record);
	return block->offset + block->used;
}

void box_writer_next_feed(struct box_writer *writer)
{
	writer->block.feed = htole32(le32toh(writer->block.feed) + 1);
	array_for_each(cpu, writer->cpus)
		cpu->used = 0;
}
