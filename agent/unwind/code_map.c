// SPDX-License-Identifier: GPL-2.0
#include "unwind/code_map.h"

#define SPARE_CELLS 4

void code_map_init(struct code_map *map, const struct insn_set *set, struct code *code,
		   struct address_range range)
{
	struct frame frame;

	*map = (struct code_map){ .set = set, .shift = set->align_shift };
	code_window_load(&map->window, code, range);
	map->window.len &= ~(BIT(map->shift) - 1);
	if (set->inline_veneers)
		set->inline_veneers(code, &map->window);
	map->cells = mem_zalloc((map->window.len >> map->shift) + SPARE_CELLS, sizeof(*map->cells));
	table_init(&map->frames, sizeof(frame), sizeof(frame));
	/* Number 0 goes to a frame that no code can have. */
	memset(&frame, 0, sizeof(frame));
	frame.sp = FRAME_UNKNOWN + 1;
	table_add(&map->frames, &frame);
	for (int is_thumb = 0; is_thumb < 2; is_thumb++) {
		frame_init_entry(&frame, set, is_thumb);
		map->entry_frames[is_thumb] = code_map_add_frame(map, &frame);
	}
}

void code_map_free(struct code_map *map)
{
	code_window_free(&map->window);
	free(map->cells);
	table_free(&map->frames);
	vec_free(&map->changes);
}

u32 code_map_add_frame(struct code_map *map, const struct frame *frame)
{
	u32 number;

	if (map->frames.len <= CELL_FRAME)
		return table_add(&map->frames, frame);
	number = table_find(&map->frames, frame);
	return number == TABLE_ABSENT ? 0 : number;
}

static void add_change(struct code_map *map, u32 first, u32 end, u32 added)
{
	if (map->changes.len == map->changes.cap)
		vec_reserve(&map->changes, map->changes.len + 1);
	map->changes.at[map->changes.len++] = (struct map_change){ first, end, added };
}

void code_map_mark(struct code_map *map, u32 at, u32 flags)
{
	u32 index = at >> map->shift;

	if (at >= map->window.len || !(flags & ~map->cells[index]))
		return;
	add_change(map, index, index, flags & ~map->cells[index]);
	map->cells[index] |= flags;
}

void code_map_note_code(struct code_map *map, u32 start, u32 end)
{
	add_change(map, start >> map->shift, end >> map->shift, 0);
}

bool code_map_is_new(const struct code_map *map, u32 at)
{
	vec_for_each(change, &map->changes)
		if ((at >> map->shift) - change->first < change->end - change->first)
			return true;
	return false;
}

void code_map_commit(struct code_map *map)
{
	map->changes.len = 0;
}

void code_map_undo_after(struct code_map *map, size_t kept)
{
	while (map->changes.len > kept) {
		const struct map_change *change = &map->changes.at[--map->changes.len];

		map->cells[change->first] &= ~change->added;
		for (u32 index = change->first; index < change->end; index++)
			map->cells[index] &= ~CELL_OF_CODE;
	}
}
