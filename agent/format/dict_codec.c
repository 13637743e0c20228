// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "base/sort.h"
#include "format/dict_codec.h"

#define MAX_FIELD_BYTES 5
#define STACK_CALLER 0
#define STACK_FRAME 1
#define RANK_KEYS 5
/* A task's further fields end the payload, where readers that lack them never look. */
#define TASK_FIELDS_IN_PLACE 4

static unsigned int fields_in_place(enum dict_table table)
{
	return table == DICT_TASK ? TASK_FIELDS_IN_PLACE : dict_schemas[table].nr_fields;
}

void dict_encoder_init(struct dict_encoder *encoder, const struct dict *dict)
{
	*encoder = (struct dict_encoder){ .dict = dict };
}

void dict_encoder_free(struct dict_encoder *encoder)
{
	for (int table = 0; table < DICT_TABLES; table++) {
		vec_free(&encoder->file_ids[table]);
		vec_free(&encoder->pending[table]);
	}
}

static u32 export_field(struct dict_encoder *encoder, enum dict_table table, u32 id,
			unsigned int field)
{
	const u32 *entry = id_table_at(&encoder->dict->tables[table], id);
	enum dict_table target = dict_schemas[table].fields[field];

	return target == DICT_NUMBER ? entry[field] :
				       dict_encoder_export(encoder, target, entry[field]);
}

/* Apart, so that an ID which is known takes no stack frame. */
static NOINLINE u32 export_new(struct dict_encoder *encoder, enum dict_table table, u32 id)
{
	u32_vec *file_ids = &encoder->file_ids[table], *pending = &encoder->pending[table];

	if (id >= file_ids->len)
		vec_reach(file_ids, id + DICT_IDS_AHEAD);
	for (unsigned int field = 0; field < dict_schemas[table].nr_fields; field++)
		export_field(encoder, table, id, field);
	file_ids->at[id] = ID_FIRST_FREE + encoder->written[table] + pending->len;
	vec_push(pending, id);

	encoder->pending_bytes += (size_t)DICT_MAX_FIELDS * MAX_FIELD_BYTES;
	if (table == DICT_STRING)
		encoder->pending_bytes += strlen(dict_string(encoder->dict, id));
	return file_ids->at[id];
}

u32 dict_encoder_export(struct dict_encoder *encoder, enum dict_table table, u32 id)
{
	const u32_vec *file_ids = &encoder->file_ids[table];

	if (id < ID_FIRST_FREE)
		return id;
	return id < file_ids->len && file_ids->at[id] ? file_ids->at[id] :
							export_new(encoder, table, id);
}

static void encode_columns(struct dict_encoder *encoder, enum dict_table table, unsigned int field,
			   unsigned int end, bytes *out)
{
	for (; field < end; field++) {
		u64 previous = 0;

		vec_for_each(id, &encoder->pending[table])
			put_delta(out, &previous, export_field(encoder, table, *id, field));
	}
}

static void encode_table(struct dict_encoder *encoder, enum dict_table table, bytes *out)
{
	const u32_vec *pending = &encoder->pending[table];

	put_varint(out, ID_FIRST_FREE + encoder->written[table]);
	put_varint(out, pending->len);
	if (table == DICT_STRING)
		vec_for_each(id, pending)
			put_string(out, dict_string(encoder->dict, *id));
	encode_columns(encoder, table, 0, fields_in_place(table), out);
}

static bool tasks_have_further_fields(const struct dict_encoder *encoder)
{
	vec_for_each(id, &encoder->pending[DICT_TASK])
		if (dict_task(encoder->dict, *id).ancestry || dict_task(encoder->dict, *id).command)
			return true;
	return false;
}

struct ranked {
	u32 key[RANK_KEYS];
	u32 id;
};

static void sort_ranked(struct ranked *entries, size_t count)
{
	static const struct sort_member keys[RANK_KEYS] = {
		SORT_MEMBER(struct ranked, key[0]), SORT_MEMBER(struct ranked, key[1]),
		SORT_MEMBER(struct ranked, key[2]), SORT_MEMBER(struct ranked, key[3]),
		SORT_MEMBER(struct ranked, key[4]),
	};

	sort_by_members(entries, count, sizeof(*entries), keys, ARRAY_SIZE(keys));
}

/* Sorts @count entries, and makes them the pending ones from @place on. */
static void renumber(struct dict_encoder *encoder, enum dict_table table, struct ranked *entries,
		     size_t count, size_t place)
{
	sort_ranked(entries, count);
	for (size_t i = 0; i < count; i++, place++) {
		encoder->pending[table].at[place] = entries[i].id;
		encoder->file_ids[table].at[entries[i].id] =
			ID_FIRST_FREE + encoder->written[table] + place;
	}
}

/* In the order of their offsets, which then differ little. */
static void sort_frames(struct dict_encoder *encoder)
{
	const u32_vec *pending = &encoder->pending[DICT_FRAME];
	struct ranked *entries = mem_zalloc(pending->len + 1, sizeof(*entries));

	for (size_t i = 0; i < pending->len; i++) {
		struct frame frame = dict_frame(encoder->dict, pending->at[i]);

		entries[i] = (struct ranked){
			{ frame.kind, frame.binary, frame.offset_high, frame.offset_low,
			  frame.name },
			pending->at[i],
		};
	}
	renumber(encoder, DICT_FRAME, entries, pending->len, 0);
	free(entries);
}

/*
 * Callers must come first, so new stacks go by how many of their callers are new too. Within that
 * they go by frame: neighbouring frames are in one function, and tend to have neighbouring callers.
 */
static void sort_stacks(struct dict_encoder *encoder)
{
	const u32_vec *pending = &encoder->pending[DICT_STACK];
	struct ranked *entries = mem_zalloc(pending->len + 1, sizeof(*entries));
	u32 first = ID_FIRST_FREE + encoder->written[DICT_STACK];

	for (size_t i = 0; i < pending->len; i++) {
		u32 caller = export_field(encoder, DICT_STACK, pending->at[i], STACK_CALLER);

		entries[i].id = pending->at[i];
		entries[i].key[0] = caller < first ? 0 : entries[caller - first].key[0] + 1;
	}
	sort_ranked(entries, pending->len);

	for (size_t start = 0, end = 0; start < pending->len; start = end) {
		for (; end < pending->len && entries[end].key[0] == entries[start].key[0]; end++) {
			struct ranked *entry = &entries[end];

			entry->key[1] = export_field(encoder, DICT_STACK, entry->id, STACK_FRAME);
			entry->key[2] = export_field(encoder, DICT_STACK, entry->id, STACK_CALLER);
		}
		renumber(encoder, DICT_STACK, entries + start, end - start, start);
	}
	free(entries);
}

void dict_encode(struct dict_encoder *encoder, bytes *out)
{
	sort_frames(encoder);
	sort_stacks(encoder);
	for (int table = 0; table < DICT_TABLES; table++)
		encode_table(encoder, table, out);
	if (tasks_have_further_fields(encoder))
		encode_columns(encoder, DICT_TASK, TASK_FIELDS_IN_PLACE,
			       dict_schemas[DICT_TASK].nr_fields, out);
	for (int table = 0; table < DICT_TABLES; table++) {
		encoder->written[table] += encoder->pending[table].len;
		encoder->pending[table].len = 0;
	}
	encoder->pending_bytes = 0;
}

void dict_encoder_rewind(struct dict_encoder *encoder, const u32 written[DICT_TABLES])
{
	for (int table = 0; table < DICT_TABLES; table++) {
		vec_for_each(file_id, &encoder->file_ids[table])
			if (*file_id >= ID_FIRST_FREE + written[table])
				*file_id = 0;
		encoder->written[table] = written[table];
		encoder->pending[table].len = 0;
	}
	encoder->pending_bytes = 0;
}

void dict_encoder_follow(struct dict_encoder *encoder, const u32_vec new_ids[DICT_TABLES])
{
	for (int table = 0; table < DICT_TABLES; table++) {
		u32_vec old = encoder->file_ids[table];

		encoder->file_ids[table] = (u32_vec){};
		for (size_t id = 0; id < MIN(old.len, new_ids[table].len); id++)
			if (new_ids[table].at[id])
				*vec_reach(&encoder->file_ids[table], new_ids[table].at[id]) =
					old.at[id];
		vec_free(&old);
	}
}

void dict_decoder_init(struct dict_decoder *decoder, struct dict *dict)
{
	*decoder = (struct dict_decoder){ .dict = dict };
}

void dict_decoder_reset(struct dict_decoder *decoder)
{
	array_for_each(map, decoder->maps) {
		vec_free(&map->runs);
		vec_free(&map->ids);
		vec_free(&map->depths);
		vec_free(&map->outermost);
	}
}

static int compare_to_run(const void *key, const void *item)
{
	const struct id_run *run = item;
	const u64 *id = key;

	return *id < run->first ? -1 : *id - run->first >= run->count;
}

/* Where the map has @file_id, or SIZE_MAX. */
static size_t find_index(const struct id_map *map, u64 file_id)
{
	const struct id_run *run = NULL;

	if (map->runs.len)
		run = bsearch(&file_id, map->runs.at, map->runs.len, sizeof(*run), compare_to_run);
	return run ? run->index + (file_id - run->first) : SIZE_MAX;
}

/* For a stack's outermost end, once it is in the dictionary and the map has its ID there. */
#define ENDS_JOINED U32_MAX

u32 dict_decoder_import(struct dict_decoder *decoder, enum dict_table table, u64 file_id)
{
	struct id_map *map = &decoder->maps[table];
	size_t index;

	if (file_id < ID_FIRST_FREE)
		return file_id;
	index = find_index(map, file_id);
	if (index == SIZE_MAX)
		return ID_DAMAGED;
	if (index < map->outermost.len && map->outermost.at[index] != ENDS_JOINED) {
		map->ids.at[index] =
			dict_add_stack(decoder->dict, map->outermost.at[index], map->ids.at[index]);
		map->outermost.at[index] = ENDS_JOINED;
	}
	return map->ids.at[index];
}

/* IDs only ever rise, so no entry can be redefined, and no stack can call itself. */
static bool open_run(struct id_map *map, u32 first)
{
	u64 next = ID_FIRST_FREE;

	if (map->runs.len)
		next = (u64)vec_last(&map->runs)->first + vec_last(&map->runs)->count;
	if (first < next)
		return false;
	if (first > next || !map->runs.len)
		vec_push(&map->runs, (struct id_run){ .first = first, .index = map->ids.len });
	return true;
}

static void define_next(struct id_map *map, u32 id)
{
	vec_push(&map->ids, id);
	vec_last(&map->runs)->count++;
}

static void decode_strings(struct dict_decoder *decoder, size_t count, struct cursor *in)
{
	while (count-- && !in->bad) {
		char *text = get_string(in);

		if (!in->bad)
			define_next(&decoder->maps[DICT_STRING],
				    dict_add_string(decoder->dict, text));
		free(text);
	}
}

/* For the next stack or property, which has the file's ID @link as its first field. */
static bool add_depth(struct id_map *map, u64 link)
{
	size_t index = find_index(map, link);
	u16 depth = index == SIZE_MAX ? 1 : map->depths.at[index] + 1;

	if (depth <= DICT_MAX_DEPTH)
		vec_push(&map->depths, depth);
	return depth <= DICT_MAX_DEPTH;
}

/* Most of a file's stacks are only the callers of others, and so never reach the dictionary. */
static void define_ends(struct dict_decoder *decoder, u64 caller, u64 frame)
{
	struct id_map *map = &decoder->maps[DICT_STACK];
	size_t index = find_index(map, caller);
	u32 outermost = index == SIZE_MAX ? ID_NONE : map->outermost.at[index];
	u32 innermost = dict_decoder_import(decoder, DICT_FRAME, frame);
	struct dict *dict = decoder->dict;

	if (outermost == ENDS_JOINED)
		outermost = dict_stack(dict, map->ids.at[index]).caller;
	outermost = outermost ?: dict_decoder_import(decoder, DICT_STACK, caller);
	/* A gap further in makes it a truncated stack all the same. */
	if (outermost && dict_is_mark(dict, innermost) &&
	    !dict_is_mark(dict, dict_stack(dict, outermost).frame))
		outermost = dict_add_stack(dict, ID_NONE, innermost);
	vec_push(&map->outermost, outermost);
	define_next(map, innermost);
}

/* Finding an entry in a large table waits on memory, so several are asked for at once. */
struct pending {
	u32 entries[16][DICT_MAX_FIELDS];
	size_t len;
};

static void define_pending(struct dict_decoder *decoder, enum dict_table table,
			   struct pending *pending)
{
	for (size_t i = 0; i < pending->len; i++)
		define_next(&decoder->maps[table],
			    id_table_add(&decoder->dict->tables[table], pending->entries[i]));
	pending->len = 0;
}

static void define_entry(struct dict_decoder *decoder, enum dict_table table, const u64 *values,
			 struct pending *pending)
{
	const struct dict_schema *schema = &dict_schemas[table];
	u32 *entry = pending->entries[pending->len++];

	for (unsigned int field = 0; field < schema->nr_fields; field++) {
		enum dict_table target = schema->fields[field];

		entry[field] = target == DICT_NUMBER ?
				       values[field] :
				       dict_decoder_import(decoder, target, values[field]);
	}
	/* Where entries link to each other, the next may need this one. */
	if (schema->fields[0] == table || pending->len == ARRAY_SIZE(pending->entries))
		define_pending(decoder, table, pending);
	else
		id_table_prefetch(&decoder->dict->tables[table], entry);
}

/* Moves @in past @nr columns of @count items, and notes where each begins. */
static void find_columns(struct cursor *columns, unsigned int nr, size_t count, struct cursor *in)
{
	for (unsigned int i = 0; i < nr; i++) {
		columns[i] = *in;
		for (size_t item = 0; item < count; item++)
			get_varint(in);
	}
}

/*
 * @rest begins with the properties. If the payload ends there, @columns stay empty and so read as 0.
 * Returns false if it ends within them.
 */
static bool find_further_task_columns(struct cursor *columns, size_t count, struct cursor rest)
{
	struct cursor properties[DICT_MAX_FIELDS];

	_Static_assert(DICT_TASK + 1 == DICT_PROPERTY && DICT_PROPERTY + 1 == DICT_TABLES,
		       "one table lies between");
	get_varint(&rest);
	find_columns(properties, dict_schemas[DICT_PROPERTY].nr_fields, get_count(&rest, 1), &rest);
	if (rest.bad || rest.at == rest.end)
		return true;
	find_columns(columns, dict_schemas[DICT_TASK].nr_fields - TASK_FIELDS_IN_PLACE, count,
		     &rest);
	return !rest.bad;
}

static void decode_entries(struct dict_decoder *decoder, enum dict_table table, size_t count,
			   struct cursor *in)
{
	const struct dict_schema *schema = &dict_schemas[table];
	struct id_map *map = &decoder->maps[table];
	struct cursor columns[DICT_MAX_FIELDS] = {};
	u64 values[DICT_MAX_FIELDS] = {};
	struct pending pending = {};

	find_columns(columns, fields_in_place(table), count, in);
	if (table == DICT_TASK &&
	    !find_further_task_columns(columns + TASK_FIELDS_IN_PLACE, count, *in))
		in->bad = true;
	if (decoder->only_origins && table != DICT_PROPERTY)
		return;

	while (count-- && !in->bad) {
		for (unsigned int field = 0; field < schema->nr_fields; field++)
			get_delta(&columns[field], &values[field]);
		if (schema->fields[0] == table && !add_depth(map, values[0]))
			in->bad = true;
		else if (table == DICT_STACK && decoder->only_ends)
			define_ends(decoder, values[STACK_CALLER], values[STACK_FRAME]);
		else
			define_entry(decoder, table, values, &pending);
	}
	define_pending(decoder, table, &pending);
}

bool dict_decode(struct dict_decoder *decoder, struct cursor *in)
{
	struct cursor further[DICT_MAX_FIELDS - TASK_FIELDS_IN_PLACE];
	size_t nr_tasks = 0;

	for (int table = 0; table < DICT_TABLES && !in->bad; table++) {
		u32 first = get_bounded(in, U32_MAX / 2);
		size_t count = get_count(in, fields_in_place(table) ?: 1);

		if (in->bad || !open_run(&decoder->maps[table], first))
			return false;
		if (table == DICT_STRING)
			decode_strings(decoder, count, in);
		else
			decode_entries(decoder, table, count, in);
		nr_tasks = table == DICT_TASK ? count : nr_tasks;
	}
	/* Those have been read, and a caller may ask whether anything is left. */
	if (in->at < in->end)
		find_columns(further, ARRAY_SIZE(further), nr_tasks, in);
	return !in->bad;
}
