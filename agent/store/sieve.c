// SPDX-License-Identifier: GPL-2.0
#include "profile/copy.h"
#include "store/sieve.h"

/* Typical costs. Whatever they get wrong is made up for by the next windows. */
#define ROW_BITS 10
#define PATH_BYTES 8
/* A quiet time saves up for a busy one. */
#define MAX_SAVINGS_BYTES (256LL << 10)
#define MAX_DEBT_BYTES (256LL << 10)
#define SIGHTING_BITS 18
#define MAX_SIGHTINGS 255

struct path {
	u32 hash; /* 0 until it has been looked up */
	u32 known_as; /* in the file's dictionary, or TABLE_ABSENT */
};

struct sifting {
	struct sieve *sieve;
	struct dict_copier *copier;
	struct path *paths; /* by the window's IDs */
	u32 least_sightings;
	u64 ties; /* how many with just that number still go in */
};

static u32 mix(u32 hash, u32 word)
{
	return ((hash << 13 | hash >> 19) ^ word) * 0x9e3779b1U;
}

/* Outlasts both dictionaries. */
static u32 hash_frame(u32 hash, const struct dict *dict, const struct frame *frame)
{
	hash = mix(hash, strtab_hash(&dict->strings, dict_binary(dict, frame->binary).path));
	hash = mix(hash, strtab_hash(&dict->strings, frame->name));
	return mix(hash, frame->offset_low) | 1;
}

static u32 find_callee(struct dict_copier *copier, u32 caller, struct frame frame)
{
	struct stack stack = { .caller = caller };

	if (caller == TABLE_ABSENT)
		return TABLE_ABSENT;
	frame.binary = dict_copy(copier, DICT_BINARY, frame.binary);
	frame.name = strtab_find(&copier->to->strings, dict_string(copier->from, frame.name));
	stack.frame = table_find(&copier->to->tables[DICT_FRAME], &frame);
	return table_find(&copier->to->tables[DICT_STACK], &stack);
}

static struct path look_up(struct sifting *sifting, u32 id)
{
	const struct dict *dict = sifting->copier->from;
	struct path *path = &sifting->paths[id];

	if (id < ID_FIRST_FREE)
		return (struct path){ .known_as = id };
	if (!path->hash) {
		struct path caller = look_up(sifting, dict_stack(dict, id).caller);
		struct frame frame = dict_frame(dict, dict_stack(dict, id).frame);

		path->hash = hash_frame(caller.hash, dict, &frame);
		path->known_as = find_callee(sifting->copier, caller.known_as, frame);
	}
	return *path;
}

/* Another place in a function whose callers are known costs no more than folding it would. */
static bool is_new(struct sifting *sifting, const struct row *row)
{
	u32 caller = dict_stack(sifting->copier->from, row->key.stack).caller;

	return look_up(sifting, caller).known_as == TABLE_ABSENT;
}

static u8 *sightings_of(struct sifting *sifting, const struct row *row)
{
	u32 caller = dict_stack(sifting->copier->from, row->key.stack).caller;

	return &sifting->sieve->sightings[look_up(sifting, caller).hash >> (32 - SIGHTING_BITS)];
}

static void set_threshold(struct sifting *sifting, const struct window *window, u64 room)
{
	u32 rows_with[MAX_SIGHTINGS + 1] = {}, new_rows = 0;

	for (u32 i = 0; i < window->rows.len; i++)
		new_rows += is_new(sifting, window_row(window, i));
	if (new_rows <= room)
		return;

	if (!sifting->sieve->sightings)
		sifting->sieve->sightings = mem_zalloc(1 << SIGHTING_BITS, sizeof(u8));
	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		u8 *sightings = sightings_of(sifting, row);

		if (is_new(sifting, row))
			*sightings += MIN(row->samples, (u64)MAX_SIGHTINGS - *sightings);
	}
	for (u32 i = 0; i < window->rows.len; i++)
		if (is_new(sifting, window_row(window, i)))
			rows_with[*sightings_of(sifting, window_row(window, i))]++;

	sifting->least_sightings = MAX_SIGHTINGS;
	while (rows_with[sifting->least_sightings] <= room)
		room -= rows_with[sifting->least_sightings--];
	sifting->ties = room;
}

static bool goes_in(struct sifting *sifting, const struct row *row)
{
	if (!sifting->least_sightings || !is_new(sifting, row))
		return true;
	if (*sightings_of(sifting, row) != sifting->least_sightings || !sifting->ties)
		return *sightings_of(sifting, row) > sifting->least_sightings;
	sifting->ties--;
	return true;
}

static void copy_row(struct sifting *sifting, struct window *copy, const struct row *row)
{
	struct dict_copier *copier = sifting->copier;
	struct row moved = *row;

	moved.key.task = dict_copy(copier, DICT_TASK, row->key.task);
	if (!goes_in(sifting, row)) {
		u32 frame = dict_stack(copier->from, row->key.stack).frame;

		frame = dict_copy(copier, DICT_FRAME, frame);
		moved.key.stack = dict_add_stack(copier->to, dict_other_stack(copier->to), frame);
		if (rows_add(&copy->rows, &moved))
			return;
	}
	moved.key.stack = dict_copy(copier, DICT_STACK, row->key.stack);
	rows_add(&copy->rows, &moved);
}

void sieve_copy(struct sieve *sieve, struct window *copy, const struct window *window,
		struct dict_copier *copier, u64 allowance_bytes)
{
	struct sifting sifting = { .sieve = sieve, .copier = copier };
	struct window without_rows = *window;
	s64 spare_bytes;

	sieve->spent_bytes = MAX(sieve->spent_bytes, -MAX_SAVINGS_BYTES) - (s64)allowance_bytes;
	spare_bytes = -sieve->spent_bytes - (s64)window->rows.len * ROW_BITS / 8;
	sifting.paths = mem_zalloc(copier->from->tables[DICT_STACK].len, sizeof(struct path));
	set_threshold(&sifting, window, MAX(spare_bytes, 0) / PATH_BYTES);

	without_rows.rows.len = 0;
	window_copy(copy, &without_rows, copier);
	for (u32 i = 0; i < window->rows.len; i++)
		copy_row(&sifting, copy, window_row(window, i));
	free(sifting.paths);
}

void sieve_pay(struct sieve *sieve, u64 size_bytes)
{
	sieve->spent_bytes = MIN(sieve->spent_bytes + (s64)size_bytes, MAX_DEBT_BYTES);
}

void sieve_forget(struct sieve *sieve)
{
	free(sieve->sightings);
	sieve->sightings = NULL;
}
