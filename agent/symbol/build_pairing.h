/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/build_pairing.h: names under which several builds have the same function.
 *
 * A function that has a namesake in one build is named with its file in all. Where the builds tell
 * namesakes apart in ways that do not match, those count as one: a wrong pair would show a change.
 */
#ifndef SYMBOL_BUILD_PAIRING_H
#define SYMBOL_BUILD_PAIRING_H

#include "profile/dict.h"
#include "symbol/namesakes.h"

struct pairing {
	struct dict *dict;
	struct id_table functions;
	struct id_table counts;
};

/* A function of one build. */
struct build_function {
	u32 library; /* from dsos_library() */
	u32 identity; /* of the build; this and the next are strings' IDs */
	u32 name;
	struct namesake namesake;
	bool is_part; /* whose count is not that of the functions with @name */
	bool knows_files; /* the build's static functions have theirs */
};

void pairing_init(struct pairing *pairing, struct dict *dict);
void pairing_free(struct pairing *pairing);

/* Returns whether that has changed the name of any that was noted before. */
bool pairing_note(struct pairing *pairing, const struct build_function *function);
/* What the builds agree on, of a function that has been noted. */
struct namesake pairing_function(const struct pairing *pairing,
				 const struct build_function *function);

#endif
