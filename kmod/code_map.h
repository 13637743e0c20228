/* SPDX-License-Identifier: GPL-2.0 */
/*
 * code_map.h: a per-CPU cache of the address ranges in which the running program has its code. It
 * also holds what is left of the sample's budget.
 *
 * A loader maps each segment in one piece, and the unwind table gives the segment's bounds. So one
 * address whose page is present, the range's known address, locates the whole segment, even while
 * the mappings are locked. A later sample trusts the range only if that page is still mapped there.
 *
 * Context: as for address_lookup.h.
 */
#ifndef FIELDPROF_CODE_MAP_H
#define FIELDPROF_CODE_MAP_H

#include "walk_budget.h"
#include "address_lookup.h"

#define CODE_MAP_RANGES 16
#define CODE_MAP_GENERATED 4
/* At switches the program changes all the time, so the ranges of this many are kept. */
#define CODE_MAP_PROGRAMS 16

struct code_range {
	unsigned long start;
	unsigned long bytes;
	u64 bias; /* an address plus this is its frame */
	unsigned long sample; /* the number of the last sample that checked it */

	unsigned long known_address;
	unsigned long highest; /* of the known addresses that this mapping of the file has had */
	struct file_page page; /* zero if it was found by its mapping */
	struct code_file *file;
	u32 id; /* of that file, whose slot may pass to another */
};

/* A mapping of generated code, which holds for one sample alone. */
struct generated_range {
	unsigned long start;
	unsigned long bytes;
	unsigned long sample;
};

struct code_program {
	unsigned long id; /* as in struct code_map */
	struct code_range *end; /* when it was last left */
	struct code_range ranges[CODE_MAP_RANGES];
};

struct code_map {
	struct address_lookup lookup;
	int budget;
	unsigned long sample; /* the number of the current one */
	unsigned long program; /* tells one run of a program, with its forks, from most others */
	unsigned long layout; /* changes whenever the ranges do */
	/* One sample can scan only part of a copied stack for code. The next resumes from these. */
	unsigned int scans;
	unsigned int next_word;
	unsigned int next_outer_word;
	bool is_starved, had_gap;
	const struct task_struct *scanned_task; /* only ever compared */
	struct code_range *ranges, *end; /* of one of @programs */
	struct generated_range generated[CODE_MAP_GENERATED];
	struct code_program *programs, *last_program;
	struct code_program *newest; /* they are replaced in turn */
};

/* @map and @programs are zeroed. */
static inline void code_map_init(struct code_map *map, struct file_ids *files,
				 struct code_program *programs, unsigned int nr_programs)
{
	map->lookup.files = files;
	map->programs = map->newest = programs;
	map->last_program = programs + nr_programs - 1;
	map->end = map->ranges = programs->ranges;
}

void code_map_change_program(struct code_map *map, unsigned long id);

static __always_inline unsigned long code_map_program(void)
{
	return current->mm->start_code ^ current->mm->start_stack;
}

static __always_inline void code_map_begin(struct code_map *map, bool may_wake)
{
	unsigned long program = code_map_program();

	map->lookup.may_wake = may_wake;
	map->lookup.mappings = MAPPINGS_UNTRIED;
	if (unlikely(!++map->sample || map->program != program))
		code_map_change_program(map, program);
}

/*
 * Looks @address up afresh, and drops @stale if that is not NULL. Returns as code_map_find() does,
 * with the frame in @frame.
 */
const struct code_range *code_map_look_up(struct code_map *map, struct code_range *stale,
					  unsigned long address, u64 *frame);

bool code_map_check_again(struct code_map *map, struct code_range *range);

/* Whether @range holds for this sample. */
static __always_inline bool code_map_check(struct code_map *map, struct code_range *range)
{
	return range->sample == map->sample || likely(code_map_check_again(map, range));
}

/* Returns the range that was known to hold @address, or NULL. @holds says whether it still does. */
static __always_inline struct code_range *code_map_recall(struct code_map *map,
							  unsigned long address, bool *holds)
{
	struct code_range *range;

	*holds = false;
	for (range = map->ranges; range < map->end; range++) {
		if (address - range->start >= range->bytes)
			continue;
		*holds = code_map_check(map, range);
		return range;
	}
	return NULL;
}

/* Returns the range that holds @address or, if it is in no file, NULL with its frame in @frame. */
static inline const struct code_range *code_map_find(struct code_map *map, unsigned long address,
						     u64 *frame)
{
	bool holds;
	struct code_range *range = code_map_recall(map, address, &holds);

	return likely(holds) ? range : code_map_look_up(map, range, address, frame);
}

#endif
