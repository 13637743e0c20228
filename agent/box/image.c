// SPDX-License-Identifier: GPL-2.0
#include "base/cpuset.h"
#include "base/search.h"
#include "box/check.h"
#include "box/image.h"
#include "box/little_endian.h"

#define MAX_BLOCK_BYTES (64U << 10)
/* The most blocks that are passed over at the start, where not every CPU has its samples. */
#define RAGGED_SHARE 8

static bool array_fits(const struct fieldprof_box_array *array, u32 item_bytes)
{
	return from_le32(array->offset) + (u64)from_le32(array->count) * item_bytes <=
	       FIELDPROF_BOX_MAX_BYTES;
}

static bool read_header(struct box_image *image, u32 index, struct fieldprof_box_run *header)
{
	u32 block_bytes;

	if (!image->read(image, index * sizeof(*header), header, sizeof(*header)))
		return false;
	block_bytes = from_le32(header->block_bytes);
	return from_le32(header->magic) == FIELDPROF_BOX_MAGIC &&
	       from_le32(header->version) == FIELDPROF_BOX_VERSION &&
	       box_part_is_sound(0, header, sizeof(*header)) &&
	       block_bytes > sizeof(struct fieldprof_box_block) && block_bytes <= MAX_BLOCK_BYTES &&
	       array_fits(&header->objects, sizeof(struct fieldprof_box_object)) &&
	       array_fits(&header->symbols, sizeof(struct fieldprof_box_symbol)) &&
	       array_fits(&header->blocks, block_bytes) &&
	       from_le16(header->notes_bytes) <= sizeof(header->notes) &&
	       from_le64(header->started_us) <= BOX_MAX_US &&
	       from_le64(header->ended_us) <= BOX_MAX_US;
}

static int compare_numbers(const void *left, const void *right)
{
	const struct fieldprof_box_run *a = left, *b = right;

	return COMPARE(from_le32(a->number), from_le32(b->number));
}

void box_image_find_runs(struct box_image *image, box_header_vec *headers)
{
	for (u32 pair = 0; pair < FIELDPROF_BOX_RUNS; pair++) {
		struct fieldprof_box_run *header = vec_append(headers, sizeof(*header));
		bool is_new = read_header(image, 2 * pair, header) ||
			      read_header(image, 2 * pair + 1, header);

		/* A fault of an address line can show one part of the RAM in two places. */
		for (size_t i = 0; i + 1 < headers->len; i++)
			is_new = is_new && headers->at[i].salt != header->salt;
		headers->len -= !is_new;
	}
	vec_sort(headers, compare_numbers);
}

static bool read_item(const struct box_run *run, const struct fieldprof_box_array *array, u32 index,
		      void *item, u32 item_bytes)
{
	return run->image->read(run->image, from_le32(array->offset) + index * item_bytes, item,
				item_bytes);
}

static bool read_sound_item(const struct box_run *run, const struct fieldprof_box_array *array,
			    u32 index, void *item, u32 item_bytes)
{
	return read_item(run, array, index, item, item_bytes) &&
	       box_part_is_sound(from_le32(run->header->salt), item, item_bytes);
}

static void read_objects(struct box_run *run)
{
	const struct fieldprof_box_array *array = &run->header->objects;
	struct fieldprof_box_object stored;

	id_table_init(&run->objects, 2 * sizeof(u32), sizeof(struct box_object));
	for (u32 i = 0; i < from_le32(array->count); i++) {
		struct box_object *object;

		if (!read_sound_item(run, array, i, &stored, sizeof(stored)) ||
		    stored.build_id_bytes > sizeof(stored.build_id))
			continue;
		object = id_table_entry(&run->objects,
					(u32[]){ from_le32(stored.feed), from_le32(stored.id) });
		if (!*object->stored.name || !(stored.flags & FIELDPROF_BOX_UNMOUNTED))
			object->stored = stored;
	}
}

const struct box_object *box_run_object(const struct box_run *run, u32 feed, u32 id)
{
	u32 number = id_table_find(&run->objects, (u32[]){ feed, id });

	return number == ID_TABLE_ABSENT ? NULL : id_table_at(&run->objects, number);
}

static u64 symbol_key(u32 module, int offset)
{
	return (u64)module << 32 | ((u32)offset ^ 1U << 31);
}

/* Symbols and extents both begin with what they are sorted by. */
static int compare_keys(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

static void read_symbols(struct box_run *run)
{
	const struct fieldprof_box_array *array = &run->header->symbols;
	struct box_symbol symbol;

	for (u32 i = 0; i < from_le32(array->count); i++) {
		if (!read_sound_item(run, array, i, &symbol.stored, sizeof(symbol.stored)))
			continue;
		symbol.key = symbol_key(from_le32(symbol.stored.module),
					(int)from_le32(symbol.stored.offset));
		vec_push(&run->symbols, symbol);
	}
	vec_sort(&run->symbols, compare_keys);
}

const struct fieldprof_box_symbol *box_run_symbol(const struct box_run *run, u32 module, s64 offset)
{
	u64 key = symbol_key(module, (int)offset);
	size_t count = offset == (int)offset ? vec_count_up_to(&run->symbols, key, key) : 0;
	const struct box_symbol *symbol = count ? &run->symbols.at[count - 1] : NULL;

	return symbol && from_le32(symbol->stored.module) == module &&
			       key - symbol->key < from_le32(symbol->stored.bytes) ?
		       &symbol->stored :
		       NULL;
}

bool box_run_read_block(struct box_run *run, u32 index)
{
	u32 block_bytes = from_le32(run->header->block_bytes);

	return read_item(run, &run->header->blocks, index, run->data, block_bytes) &&
	       box_block_open(&run->block, from_le32(run->header->salt), run->data, block_bytes);
}

static void survey_block(struct box_run *run, u32 index)
{
	const struct fieldprof_box_block *header = &run->block.header;
	const struct box_sample *sample = &run->block.sample;
	u64 last_us = sample->time_us;

	run->start_us = MIN(run->start_us, last_us);
	while (box_block_next(&run->block)) {
		last_us = sample->time_us;
		run->has_stacks |=
			sample->nr_kernel + sample->nr_user > 1 ||
			(sample->nr_user && sample->user_end != FIELDPROF_BOX_NOT_WALKED);
	}
	if (last_us > run->end_us) {
		run->end_us = last_us;
		run->realtime_us = (s64)from_le64(header->realtime_us);
	}
	vec_push(&run->extents, (struct box_extent){ from_le32(header->sequence), index,
						     (int)(from_le32(header->cpu) % CPUSET_MAX),
						     from_le64(header->previous_us), last_us,
						     run->block.is_broken });
}

static void drop_copies(struct box_run *run)
{
	size_t kept = 0;

	vec_for_each(extent, &run->extents) {
		if (!kept || run->extents.at[kept - 1].sequence != extent->sequence)
			run->extents.at[kept++] = *extent;
		else if (extent->last_us > run->extents.at[kept - 1].last_us)
			run->extents.at[kept - 1] = *extent;
	}
	run->extents.len = kept;
}

/*
 * Shares would be skewed for as long as only some CPUs have their samples. And a CPU that takes none
 * keeps its block while the others' are overwritten, which leaves a gap in the sequence but is no
 * damage.
 */
static void judge_extents(struct box_run *run)
{
	const struct box_extent *all = run->extents.at;
	size_t count = run->extents.len, ragged = count / RAGGED_SHARE;
	bool may_straggle = true;
	struct cpuset seen = {};

	for (size_t i = 0; i < count; i++) {
		u32 missing = i + 1 < count ? all[i + 1].sequence - all[i].sequence - 1 : 0;
		bool is_first = !cpuset_has(&seen, all[i].cpu);

		cpuset_add(&seen, all[i].cpu);
		may_straggle &= is_first && all[count - 1].sequence - all[i].sequence >
						    from_le32(run->header->blocks.count) / 2;
		ragged += may_straggle;
		if (is_first && i < ragged)
			run->start_us = MAX(run->start_us, all[i].previous_us);
		run->nr_damaged += all[i].is_broken + (may_straggle ? 0 : missing);
	}
	run->nr_cpus = cpuset_count(&seen);
}

struct box_run *box_run_open(struct box_image *image, const struct fieldprof_box_run *header)
{
	struct box_run *run = mem_new(struct box_run);

	run->image = image;
	run->header = header;
	run->data = mem_zalloc(from_le32(header->block_bytes), 1);
	run->start_us = U64_MAX;
	run->end_us = MAX(from_le64(header->started_us), from_le64(header->ended_us));
	run->realtime_us = (s64)from_le64(header->realtime_us);
	read_objects(run);
	read_symbols(run);
	for (u32 i = 0; i < from_le32(header->blocks.count); i++)
		if (box_run_read_block(run, i))
			survey_block(run, i);
	vec_sort(&run->extents, compare_keys);
	drop_copies(run);
	judge_extents(run);
	run->start_us = MIN(run->start_us, run->end_us);
	return run;
}

void box_run_close(struct box_run *run)
{
	id_table_free(&run->objects);
	vec_free(&run->symbols);
	vec_free(&run->extents);
	free(run->data);
	free(run);
}
