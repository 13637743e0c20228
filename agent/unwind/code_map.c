// SPDX-License-Identifier: GPL-2.0
#include "unwind/code_map.h"

#define SPARE_CELLS 4

void code_map_init(struct code_map *map, const struct insn_set *set, struct code *code,
		   struct address_range range)
{
	struct frame_layout frame;

	*map = (struct code_map){ .set = set, .shift = set->align_shift };
	code_window_load(&map->window, code, range);
	map->window.len &= ~(BIT(map->shift) - 1);
	if (set->find_got_blrl)
		map->window.got_blrl = set->find_got_blrl(code);
	if (set->inline_veneers)
		set->inline_veneers(code, &map->window);
	map->cells = mem_zalloc((map->window.len >> map->shift) + SPARE_CELLS, sizeof(*map->cells));
	for (int i = 0; i < SPARE_CELLS; i++)
		code_map_cell(map, map->window.len)[i] = CELL_DATA | CELL_FUNCTION;
	id_table_init(&map->frames, sizeof(frame), sizeof(frame));
	/* Number 0 goes to a frame that no code can have. */
	memset(&frame, 0, sizeof(frame));
	frame.sp = NO_OFFSET + 1;
	id_table_add(&map->frames, &frame);
	for (int is_thumb = 0; is_thumb < 2; is_thumb++) {
		frame_init_entry(&frame, set, is_thumb);
		map->entry_frames[is_thumb] = code_map_add_frame(map, &frame);
	}
}

void code_map_free(struct code_map *map)
{
	code_window_free(&map->window);
	free(map->cells);
	id_table_free(&map->frames);
	vec_free(&map->changes);
}

u32 code_map_add_frame(struct code_map *map, const struct frame_layout *frame)
{
	u32 number;

	if (map->frames.len <= CELL_FRAME)
		return id_table_add_inline(&map->frames, frame, sizeof(*frame), sizeof(*frame));
	number = id_table_find(&map->frames, frame);
	return number == ID_TABLE_ABSENT ? 0 : number;
}

void code_map_reopen(struct code_map *map, u32 at)
{
	u32 index = at >> map->shift;

	do {
		code_map_log(map,
			     (struct map_change){ index, index, map->cells[index] & CELL_OF_CODE });
		map->cells[index++] &= ~CELL_OF_CODE;
	} while (map->cells[index] & CELL_INSIDE);
}

void code_map_undo_after(struct code_map *map, size_t kept)
{
	while (map->changes.len > kept) {
		const struct map_change *change = &map->changes.at[--map->changes.len];

		map->cells[change->first] ^= change->flipped;
		for (u32 index = change->first; index < change->end; index++)
			map->cells[index] &= ~CELL_OF_CODE;
	}
}
