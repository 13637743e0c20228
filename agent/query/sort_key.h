/* SPDX-License-Identifier: GPL-2.0 */
/* query/sort_key.h: what rows can be sorted and selected by. A key's value is a string's ID. */
#ifndef QUERY_SORT_KEY_H
#define QUERY_SORT_KEY_H

#include "profile/window.h"
#include "symbol/symbolizer.h"

#define KEY_LABEL_PREFIX "label:"

/* A build with FIELD_ONLY=1 selects without a symbolizer, and so by no key of the frame. */
#ifdef FIELD_ONLY
#define HAS_FRAME_KEYS false
#else
#define HAS_FRAME_KEYS true
#endif

enum key_kind {
	KEY_COMM,
	KEY_PROCESS,
	KEY_PID,
	KEY_TID,
	KEY_ANCESTRY,
	KEY_COMMAND,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_SRCLINE,
	KEY_CONTEXT,
	KEY_CPU,
	KEY_PMU,
	KEY_TAG, /* that the sums' owner gives each window; it has no name to be asked for by */
	KEY_PROPERTY, /* of the window's origin, under the key's own name */
	KEY_IDENTITY, /* the same, unless the user has given a label of that name */
};

struct sort_key {
	enum key_kind kind;
	char *name;
	u32 needs; /* enum window_key */
};

typedef VEC(struct sort_key) sort_key_vec;

/* One frame of one row. Some keys need only the window. */
struct row_frame {
	struct dict *dict;
	struct symbolizer *symbolizer;
	const struct window *window;
	const struct row *row;
	u32 frame;
};

/* Fills in @key, whose name is then to free(). */
int key_parse(struct sort_key *key, const char *name, struct error *err);
/* Appends the keys of a list with commas between, each once. */
int keys_parse(sort_key_vec *keys, const char *list, struct error *err);
void keys_free(sort_key_vec *keys);
bool keys_have(const sort_key_vec *keys, enum key_kind kind);
bool keys_name_marks(const sort_key_vec *keys);

/* The other thing that its name may mean: a label, or what a label hides. Its name may be NULL. */
struct sort_key key_namesake(const struct sort_key *key);
bool key_is_identity(const char *name);
/* Ends a message that says that windows lack the key. It may be empty. */
const char *key_absence_reason(const struct sort_key *key);

static inline bool key_is_of_window(const struct sort_key *key)
{
	return key->kind == KEY_PROPERTY || key->kind == KEY_IDENTITY;
}

/* Whether its value differs from one frame of a stack to the next. */
static inline bool key_is_of_frame(const struct sort_key *key)
{
	return key->kind == KEY_DSO || key->kind == KEY_SYMBOL || key->kind == KEY_SRCLINE;
}

/* ID_NONE if the window does not have the key. */
u32 key_value(const struct sort_key *key, const struct row_frame *place);
/* Whether the row has lost its value of the key, as a rare one, to save space. */
bool key_is_pooled(const struct sort_key *key, const struct row_frame *place);
/* Whether a library or a function also goes by @name, as "init@spi.c" does by "init". */
bool key_answers_to(const struct sort_key *key, const struct row_frame *place, const char *name);
const char *context_name(enum context context);
/* The value of the KEY_IDENTITY called @name. */
u32 identity_of(const struct dict *dict, const struct window *window, const char *name);
/* ID_NONE if it is not known, as for an import. */
u32 boot_id_of(const struct dict *dict, const struct window *window);
/* The collector's number for the window's boot, or 0. */
u64 boot_number_of(const struct dict *dict, const struct window *window);
/* The innermost: that of an inlined function, if there is one. */
u32 key_srcline(struct symbolizer *symbolizer, u32 frame);

#endif
