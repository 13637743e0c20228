// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "profile/waits.h"

/* A typical symbol or path, of which half is the allocator's share. Command lines are longer. */
#define STRING_BYTES 48
/* From here on an array has pages of its own, and those that it has not reached take no memory. */
#define MAPPED_BYTES (32 << 10)

void dict_copier_init(struct dict_copier *copier, struct dict *to, const struct dict *from)
{
	*copier = (struct dict_copier){ .to = to, .from = from };
}

void dict_copier_free(struct dict_copier *copier)
{
	array_for_each(ids, copier->ids)
		vec_free(ids);
}

static u32 copy_entry(struct dict_copier *copier, enum dict_table table, u32 id)
{
	const struct dict_schema *schema = &dict_schemas[table];
	u32 entry[DICT_MAX_FIELDS];

	if (table == DICT_STRING)
		return dict_add_string(copier->to, dict_string(copier->from, id));
	/* Most entries are stacks, and they go twice as fast without the schema. */
	if (table == DICT_STACK && !BUILT_SMALL) {
		struct stack stack = dict_stack(copier->from, id);
		u32 caller = dict_copy(copier, DICT_STACK, stack.caller);

		return dict_add_stack(copier->to, caller,
				      dict_copy(copier, DICT_FRAME, stack.frame));
	}

	memcpy(entry, id_table_at(&copier->from->tables[table], id),
	       schema->nr_fields * sizeof(u32));
	for (unsigned int field = 0; field < schema->nr_fields; field++)
		if (schema->fields[field] != DICT_NUMBER)
			entry[field] = dict_copy(copier, schema->fields[field], entry[field]);
	return id_table_add(&copier->to->tables[table], entry);
}

/* Apart, so that an ID which is known takes no stack frame. */
static NOINLINE u32 copy_new(struct dict_copier *copier, enum dict_table table, u32 id)
{
	u32_vec *ids = &copier->ids[table];
	u32 copy = copy_entry(copier, table, id);

	if (id >= ids->len)
		vec_reach(ids, id + DICT_IDS_AHEAD);
	ids->at[id] = copy;
	return copy;
}

u32 dict_copy(struct dict_copier *copier, enum dict_table table, u32 id)
{
	const u32_vec *ids = &copier->ids[table];

	if (id < ID_FIRST_FREE || copier->to == copier->from)
		return id;
	return id < ids->len && ids->at[id] ? ids->at[id] : copy_new(copier, table, id);
}

size_t id_table_memory_bytes(const struct id_table *table)
{
	size_t allocated = (size_t)table->nr_slots / 2 * table->entry_size;
	size_t reached = (size_t)table->len * table->entry_size;

	return table->nr_slots * sizeof(*table->slots) + MIN(allocated, MAX(reached, MAPPED_BYTES));
}

size_t dict_memory_bytes(const struct dict *dict)
{
	size_t size = id_table_memory_bytes(&dict->strings.hashes) +
		      MAX(dict->strings.texts.len * STRING_BYTES,
			  dict->strings.text_bytes + dict->strings.texts.len * STRING_BYTES / 2);

	array_for_each(table, dict->tables)
		size += id_table_memory_bytes(table);
	return size;
}

size_t window_memory_bytes(const struct window *window)
{
	return id_table_memory_bytes(&window->rows) + id_table_memory_bytes(&window->leaves) +
	       (window->waits ? waits_memory_bytes(window->waits) : 0) +
	       (window->trace ? trace_memory_bytes(window->trace) : 0) +
	       window->totals.cap * sizeof(struct window_total);
}

void window_renew_dict(struct window *window, struct dict *dict)
{
	struct dict_copier copier;
	struct dict old = *dict;
	struct window renewed;

	dict_init(dict);
	dict_copier_init(&copier, dict, &old);
	window_copy(&renewed, window, &copier);
	dict_copier_free(&copier);
	dict_free(&old);
	window_free(window);
	*window = renewed;
}

struct window_event window_event_copy(const struct window_event *event, struct dict_copier *copier)
{
	struct window_event copy = { .name = dict_copy(copier, DICT_STRING, event->name) };

	copy.meaning = dict_copy(copier, DICT_STRING, event->meaning);
	copy.pmu = dict_copy(copier, DICT_STRING, event->pmu);
	copy.core = dict_copy(copier, DICT_STRING, event->core);
	return copy;
}

/* @places is the table of key.stack, which for a leaf is a frame. */
static void copy_rows(struct id_table *copy, const struct id_table *from,
		      struct dict_copier *copier, enum dict_table places)
{
	if (from->len)
		id_table_reserve(copy, from->len);
	for (u32 i = 0; i < from->len; i++) {
		struct row row = *rows_at(from, i);

		row.key.task = dict_copy(copier, DICT_TASK, row.key.task);
		row.key.stack = dict_copy(copier, places, row.key.stack);
		*rows_entry(copy, &row.key) = row;
	}
}

void window_copy_head(struct window *copy, const struct window *from, struct dict_copier *copier)
{
	window_init(copy);
	copy->id.stream = from->id.stream;
	copy->origin = dict_copy(copier, DICT_PROPERTY, from->origin);
	copy->keys = from->keys;
	copy->start_ns = from->start_ns;
	copy->end_ns = from->end_ns;
	vec_for_each(range, &from->id.ranges)
		vec_push(&copy->id.ranges, *range);
	vec_for_each(event, &from->events)
		vec_push(&copy->events, window_event_copy(event, copier));
	vec_for_each(total, &from->totals)
		vec_push(&copy->totals, *total);
	vec_for_each(counter, &from->counters) {
		u32 name = dict_copy(copier, DICT_STRING, counter->name);

		vec_push(&copy->counters, (struct window_counter){ name, counter->growth });
	}
}

void window_copy(struct window *copy, const struct window *from, struct dict_copier *copier)
{
	window_copy_head(copy, from, copier);
	copy_rows(&copy->rows, &from->rows, copier, DICT_STACK);
	copy_rows(&copy->leaves, &from->leaves, copier, DICT_FRAME);
	if (from->waits) {
		copy->waits = waits_new();
		waits_add(copy->waits, from->waits, copier, U32_MAX);
	}
	if (from->trace)
		copy->trace = trace_copy(from->trace, copier);
}
