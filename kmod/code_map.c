// SPDX-License-Identifier: GPL-2.0
#include "code_map.h"

static struct code_program *find_program(struct code_map *map, unsigned long id)
{
	struct code_program *program;

	for (program = map->programs; program <= map->last_program; program++)
		if (program->id == id && program->end)
			return program;
	program = map->newest = map->newest < map->last_program ? map->newest + 1 : map->programs;
	program->id = id;
	program->end = program->ranges;
	return program;
}

void code_map_change_program(struct code_map *map, unsigned long id)
{
	struct code_program *program = container_of(map->ranges, struct code_program, ranges[0]);

	program->end = map->end;
	/* When the count wraps, an old range could pass for checked. */
	for (program = map->programs; !map->sample && program <= map->last_program; program++)
		program->end = program->ranges;
	program = find_program(map, id);
	map->ranges = program->ranges;
	map->end = program->end;
	map->program = id;
	map->layout++;
	map->scans = map->next_word = map->next_outer_word = 0;
	map->is_starved = false;
}

/* Without its table, all that is known of a segment is the page. */
static void set_bounds(struct code_range *range, u32 offset)
{
	const struct fieldprof_table *table = unwind_tables_find(&range->file->tables, offset);
	u32 start = offset & PAGE_MASK;

	range->bytes = PAGE_SIZE;
	if (table && table != TABLE_WITHHELD && offset >= table->code_start &&
	    offset < table->code_end) {
		start = table->code_start;
		range->bytes = table->code_end - start;
	}
	range->start = range->known_address - (offset - start);
}

/* Reuses the range of the same mapping, or takes a free one, or the one that was checked longest ago. */
static struct code_range *make_room(struct code_map *map, u64 bias)
{
	struct code_range *range, *oldest = map->ranges;

	for (range = map->ranges; range < map->end; range++) {
		if (range->bias == bias)
			return range;
		if (range->sample < oldest->sample)
			oldest = range;
	}
	return range < map->ranges + CODE_MAP_RANGES ? map->end++ : oldest;
}

/* A range that was found before its table came may turn out to hold @address. */
static const struct code_range *widen_ranges(struct code_map *map, unsigned long address,
					     u64 *frame)
{
	struct code_range *range;

	for (range = map->ranges; range < map->end; range++) {
		if (range->sample != map->sample || range->bytes != PAGE_SIZE)
			continue;
		map->budget -= COST_RANGE_SEARCH;
		set_bounds(range, range->bias + range->known_address);
		if (address - range->start < range->bytes) {
			*frame = range->bias + address;
			return range;
		}
	}
	return NULL;
}

static bool recall_generated(const struct code_map *map, unsigned long address)
{
	const struct generated_range *range;

	for (range = map->generated; range < map->generated + CODE_MAP_GENERATED; range++)
		if (range->sample == map->sample && address - range->start < range->bytes)
			return true;
	return false;
}

/* While the mappings are being changed, all that is known is the page. */
static void note_generated(struct code_map *map, unsigned long address)
{
	struct generated_range *range = map->generated;
	const struct vm_area_struct *vma = NULL;

	while (range->sample == map->sample && range < map->generated + CODE_MAP_GENERATED - 1)
		range++;
	*range = (struct generated_range){ address & PAGE_MASK, PAGE_SIZE, map->sample };
	if (map->lookup.mappings == MAPPINGS_LOCKED)
		vma = compat_find_vma(current->mm, address);
	if (!vma || vma->vm_start > address)
		return;
	range->start = vma->vm_start;
	/* Its first pages may hold a file's BSS PLT. */
	if (IS_ENABLED(CONFIG_PPC32) && address - range->start >= FIELDPROF_BSS_PLT_BYTES)
		range->start += FIELDPROF_BSS_PLT_BYTES;
	range->bytes = vma->vm_end - range->start;
	map->budget -= COST_MAPPING_SEARCH / 2;
}

const struct code_range *code_map_look_up(struct code_map *map, struct code_range *stale,
					  unsigned long address, u64 *frame)
{
	struct file_ids *files = map->lookup.files;
	struct code_range *range;
	struct file_page page;

	if (!stale && recall_generated(map, address)) {
		*frame = FIELDPROF_FRAME_GENERATED | address;
		return NULL;
	}
	map->layout++;
	if (stale)
		*stale = *--map->end;
	map->budget -= COST_PAGE_LOOKUP;
	*frame = address_lookup_fast(files, address, &page);
	if (!*frame) {
		map->budget -= COST_MAPPING_SEARCH;
		page = (struct file_page){};
		*frame = address_lookup_slow(&map->lookup, address);
		if (*frame <= FIELDPROF_FRAME_ADDRESS && map->lookup.mappings == MAPPINGS_BUSY)
			return widen_ranges(map, address, frame);
		if (*frame == (FIELDPROF_FRAME_GENERATED | address))
			note_generated(map, address);
		if (!(*frame & FIELDPROF_FRAME_IN_FILE))
			return NULL;
	}

	range = make_room(map, *frame - address);
	range->highest = range->bias == *frame - address ? max(range->highest, address) : address;
	range->bias = *frame - address;
	range->sample = map->sample;
	range->known_address = address;
	range->page = page;
	range->file = file_of_frame(files, *frame);
	range->id = fieldprof_frame_file(*frame);
	set_bounds(range, *frame);
	file_note_use(range->file);
	return range;
}

bool code_map_check_again(struct code_map *map, struct code_range *range)
{
	const struct inode *inode = file_page_is_at(&range->page, range->known_address);
	struct code_file *file = range->file;

	map->budget -= COST_RANGE_CHECK;
	if (unlikely(!inode || !file_is(file, inode) || file->id != range->id ||
		     READ_ONCE(file->wants)))
		return false;
	range->sample = map->sample;
	file_note_use(file);
	return true;
}
