// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "profile/dict.h"

const struct dict_schema dict_schemas[DICT_TABLES] = {
	[DICT_BINARY] = { 2, { DICT_STRING, DICT_STRING } },
	[DICT_FRAME] = { 5, { DICT_NUMBER, DICT_BINARY, DICT_STRING, DICT_NUMBER, DICT_NUMBER } },
	[DICT_STACK] = { 2, { DICT_STACK, DICT_FRAME } },
	[DICT_TASK] = { 6,
			{ DICT_STRING, DICT_STRING, DICT_NUMBER, DICT_NUMBER, DICT_STRING,
			  DICT_STRING } },
	[DICT_PROPERTY] = { 3, { DICT_PROPERTY, DICT_STRING, DICT_STRING } },
};

_Static_assert(sizeof(struct task) == DICT_MAX_FIELDS * sizeof(u32), "the largest entry");

static void init_table(struct id_table *table, const void *damaged, size_t size)
{
	static const struct task zeroes; /* the largest entry */

	id_table_init(table, size, size);
	id_table_add(table, &zeroes);
	id_table_add(table, damaged);
}

void dict_init(struct dict *dict)
{
	static const struct binary binary = { .path = ID_DAMAGED };
	static const struct frame frame = { .kind = FRAME_DAMAGED, .binary = ID_DAMAGED };
	static const struct stack stack = { .frame = ID_DAMAGED };
	static const struct task task = { ID_DAMAGED, ID_DAMAGED, 0, 0, ID_DAMAGED, ID_DAMAGED };
	static const struct property property = { .key = ID_DAMAGED };

	*dict = (struct dict){};
	strtab_init(&dict->strings);
	dict_add_string(dict, "");
	dict_add_string(dict, "[damaged]");
	init_table(&dict->tables[DICT_BINARY], &binary, sizeof(binary));
	init_table(&dict->tables[DICT_FRAME], &frame, sizeof(frame));
	init_table(&dict->tables[DICT_STACK], &stack, sizeof(stack));
	init_table(&dict->tables[DICT_TASK], &task, sizeof(task));
	init_table(&dict->tables[DICT_PROPERTY], &property, sizeof(property));
}

void dict_free(struct dict *dict)
{
	strtab_free(&dict->strings);
	array_for_each(table, dict->tables)
		id_table_free(table);
}

void dict_clear_table(struct dict *dict, enum dict_table table)
{
	struct id_table old = dict->tables[table];

	init_table(&dict->tables[table], id_table_at(&old, ID_DAMAGED), old.entry_size);
	id_table_free(&old);
}

u32 dict_add_string(struct dict *dict, const char *text)
{
	return strtab_add(&dict->strings, text);
}

u32 dict_add_binary(struct dict *dict, const char *path, const char *identity)
{
	struct binary binary = { .path = dict_add_string(dict, path) };

	binary.identity = dict_add_string(dict, identity);
	return id_table_add(&dict->tables[DICT_BINARY], &binary);
}

u32 dict_add_offset_frame(struct dict *dict, u32 binary, u64 offset)
{
	struct frame frame = { FRAME_OFFSET, binary, ID_NONE, offset >> 32, (u32)offset };

	return id_table_add(&dict->tables[DICT_FRAME], &frame);
}

u32 dict_add_named_frame(struct dict *dict, u32 binary, const char *name)
{
	struct frame frame = { FRAME_NAMED, binary, dict_add_string(dict, name), 0, 0 };

	return id_table_add(&dict->tables[DICT_FRAME], &frame);
}

u32 dict_add_stack(struct dict *dict, u32 caller, u32 frame)
{
	struct stack stack = { caller, frame };

	return id_table_add_inline(&dict->tables[DICT_STACK], &stack, sizeof(stack), sizeof(stack));
}

u32 dict_add_offset_call(struct dict *dict, u32 caller, u32 binary, u32 offset)
{
	const struct frame frame = { FRAME_OFFSET, binary, ID_NONE, 0, offset };
	const struct stack stack = { caller, id_table_add_inline(&dict->tables[DICT_FRAME], &frame,
								 sizeof(frame), sizeof(frame)) };

	return id_table_add_inline(&dict->tables[DICT_STACK], &stack, sizeof(stack), sizeof(stack));
}

u32 dict_add_task(struct dict *dict, const char *comm, const char *process, u32 pid, u32 tid)
{
	struct task task = { .comm = dict_add_string(dict, comm), .pid = pid, .tid = tid };

	task.process = dict_add_string(dict, process);
	return id_table_add(&dict->tables[DICT_TASK], &task);
}

u32 dict_add_property(struct dict *dict, u32 list, const char *key, const char *value)
{
	struct property property = { .next = list, .key = dict_add_string(dict, key) };

	property.value = dict_add_string(dict, value);
	return id_table_add(&dict->tables[DICT_PROPERTY], &property);
}

u32 dict_find_property(const struct dict *dict, u32 list, const char *key)
{
	bool lost_key = false;

	while (list >= ID_FIRST_FREE) {
		struct property property = dict_property(dict, list);

		if (!strcmp(dict_string(dict, property.key), key))
			return property.value;
		lost_key |= property.key == ID_DAMAGED;
		list = property.next;
	}
	return lost_key ? ID_DAMAGED : list;
}

u64 dict_find_number(const struct dict *dict, u32 list, const char *key)
{
	u64 number;

	return parse_u64(dict_string(dict, dict_find_property(dict, list, key)), &number) ? number :
											    0;
}
