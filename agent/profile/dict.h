/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profile/dict.h: the names, frames, stacks and tasks that rows refer to, each held once.
 *
 * In every table, ID_NONE is the empty entry and ID_DAMAGED stands for one that was lost.
 */
#ifndef PROFILE_DICT_H
#define PROFILE_DICT_H

#include "base/strtab.h"

#define ID_NONE 0
#define ID_DAMAGED 1
#define ID_FIRST_FREE 2

/* IDs are mostly met in rising order, so an array by ID grows by this many more than it must. */
#define DICT_IDS_AHEAD 64

#define DICT_MAX_STRING 65535 /* bytes that a recording keeps of one */
#define DICT_MAX_DEPTH 4096 /* of a stack or a list of properties, which are copied by recursion */

enum dict_table {
	DICT_STRING,
	DICT_BINARY,
	DICT_FRAME,
	DICT_STACK,
	DICT_TASK,
	DICT_PROPERTY,
	DICT_TABLES
};

struct binary {
	u32 path;
	u32 identity; /* as from elf_identity(); ID_NONE if the file could not be read */
};

/* Recordings store these values. */
enum frame_kind {
	FRAME_UNKNOWN,
	FRAME_DAMAGED,
	FRAME_OFFSET, /* a place in a binary's file, to be named when it is read */
	FRAME_NAMED,
	FRAME_TRUNCATED, /* the stack went on, but could not be walked */
	FRAME_OTHER, /* callers that release 0.1.0 cut off to save space */
};

struct frame {
	u32 kind;
	u32 binary;
	u32 name;
	u32 offset_high;
	u32 offset_low;
};

/* A node of the trie of stacks: the innermost frame, and the stack that called it. */
struct stack {
	u32 caller;
	u32 frame;
};

struct task {
	u32 comm;
	u32 process;
	u32 pid;
	u32 tid;
	u32 ancestry; /* see profile/ancestry.h */
	u32 command;
};

/*
 * A link of a list that says where a window came from. The keys are in
 * docs/reference/file-format.md.
 */
struct property {
	u32 next;
	u32 key;
	u32 value;
};

#define DICT_MAX_FIELDS 6
#define DICT_NUMBER DICT_TABLES

/* Every entry but a string is a row of u32: each an ID in some table, or a DICT_NUMBER. */
struct dict_schema {
	unsigned int nr_fields;
	enum dict_table fields[DICT_MAX_FIELDS];
};

extern const struct dict_schema dict_schemas[DICT_TABLES];

struct dict {
	struct strtab strings;
	struct id_table tables[DICT_TABLES]; /* but for DICT_STRING */
};

void dict_init(struct dict *dict);
void dict_free(struct dict *dict);
/* Not for DICT_STRING. No other entry may refer to one of @table. */
void dict_clear_table(struct dict *dict, enum dict_table table);

u32 dict_add_string(struct dict *dict, const char *text);
u32 dict_add_binary(struct dict *dict, const char *path, const char *identity);
u32 dict_add_offset_frame(struct dict *dict, u32 binary, u64 offset);
u32 dict_add_named_frame(struct dict *dict, u32 binary, const char *name);
u32 dict_add_stack(struct dict *dict, u32 caller, u32 frame);
/* dict_add_stack() of a dict_add_offset_frame(). */
u32 dict_add_offset_call(struct dict *dict, u32 caller, u32 binary, u32 offset);
u32 dict_add_task(struct dict *dict, const char *comm, const char *process, u32 pid, u32 tid);
u32 dict_add_property(struct dict *dict, u32 list, const char *key, const char *value);

/* The value that was added last under @key, as a string's ID; or ID_NONE, or ID_DAMAGED. */
u32 dict_find_property(const struct dict *dict, u32 list, const char *key);
/* The value of that property as a number, or 0. */
u64 dict_find_number(const struct dict *dict, u32 list, const char *key);

static inline const char *dict_string(const struct dict *dict, u32 id)
{
	return strtab_text(&dict->strings, id);
}

/* Adding to a table moves its entries, so these return copies. */
#define dict_entry(dict, table, type, id) (*(const type *)id_table_at(&(dict)->tables[table], id))
#define dict_binary(dict, id) dict_entry(dict, DICT_BINARY, struct binary, id)
#define dict_frame(dict, id) dict_entry(dict, DICT_FRAME, struct frame, id)
#define dict_stack(dict, id) dict_entry(dict, DICT_STACK, struct stack, id)
#define dict_task(dict, id) dict_entry(dict, DICT_TASK, struct task, id)
#define dict_property(dict, id) dict_entry(dict, DICT_PROPERTY, struct property, id)

/* Whether the frame stands for those that could not be walked. */
static inline bool dict_is_mark(const struct dict *dict, u32 frame)
{
	return dict_frame(dict, frame).kind == FRAME_TRUNCATED;
}

static inline u64 frame_offset(const struct frame *frame)
{
	return (u64)frame->offset_high << 32 | frame->offset_low;
}

#endif
