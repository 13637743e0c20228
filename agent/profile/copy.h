/* SPDX-License-Identifier: GPL-2.0 */
/* profile/copy.h: takes entries and windows from one dictionary to another. */
#ifndef PROFILE_COPY_H
#define PROFILE_COPY_H

#include "profile/window.h"

/* Translates IDs from one dictionary to another, which may be the same. Both may grow meanwhile. */
struct dict_copier {
	struct dict *to;
	const struct dict *from;
	u32_vec ids[DICT_TABLES]; /* by ID in @from; 0 until it is copied */
};

void dict_copier_init(struct dict_copier *copier, struct dict *to, const struct dict *from);
void dict_copier_free(struct dict_copier *copier);
u32 dict_copy(struct dict_copier *copier, enum dict_table table, u32 id);
struct window_event window_event_copy(const struct window_event *event, struct dict_copier *copier);
/* Initialises @copy. */
void window_copy(struct window *copy, const struct window *from, struct dict_copier *copier);
/* The same, without rows, leaves, waits and trace. */
void window_copy_head(struct window *copy, const struct window *from, struct dict_copier *copier);

/* What a table, a dictionary or a window takes, near enough. */
size_t id_table_memory_bytes(const struct id_table *table);
size_t dict_memory_bytes(const struct dict *dict);
size_t window_memory_bytes(const struct window *window);

/*
 * Replaces @dict with one that holds only what @window uses, and renumbers the window. That is how
 * thinning frees memory. Every other ID of @dict becomes meaningless.
 */
void window_renew_dict(struct window *window, struct dict *dict);

#endif
