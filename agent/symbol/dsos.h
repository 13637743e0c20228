/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/dsos.h: what rows call each binary. Names are the IDs of strings in the dictionary. */
#ifndef SYMBOL_DSOS_H
#define SYMBOL_DSOS_H

#include "profile/window.h"

struct dso {
	u32 file; /* the name without folders */
	u32 name; /* ID_NONE until asked for */
	u32 library;
	u32 noted_origin; /* plus one */
};

struct dsos {
	struct dict *dict;
	bool drops_versions; /* set before the first question */
	VEC(struct dso) binaries;
	struct id_table libraries;
	struct id_table uses; /* of this side of a comparison */
	VEC(bool) noted_stacks;
};

void dsos_init(struct dsos *dsos, struct dict *dict);
void dsos_free(struct dsos *dsos);

/* See symbolizer_note_window(). */
void dsos_begin_side(struct dsos *dsos);
/* Returns whether a library has turned out to have several builds. */
bool dsos_note_window(struct dsos *dsos, const struct window *window);
/* Whether the windows so far have code of several builds of that library. */
bool dsos_has_several_builds(struct dsos *dsos, u32 binary);

/* ID_NONE if the binary has no path. */
u32 dsos_name(struct dsos *dsos, u32 binary);
/* Whether it is @name with more or less of its version. */
bool dsos_answers_to(struct dsos *dsos, u32 binary, const char *name);
/* A small number, the same for binaries whose names differ only in their versions. */
u32 dsos_library(struct dsos *dsos, u32 binary);

#endif
