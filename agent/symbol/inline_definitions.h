/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/inline_definitions.h: tells apart inlined static functions of one name, which have no
 * symbols.
 *
 * To find them all would take reading all of the DWARF, so only those that are noted count.
 */
#ifndef SYMBOL_INLINE_DEFINITIONS_H
#define SYMBOL_INLINE_DEFINITIONS_H

#include "profile/dict.h"

struct definition {
	u32 binary;
	u32 name; /* this and the next are strings' IDs */
	u32 file; /* without folders, which one header has in many spellings; ID_NONE if it is global */
	u32 line;
};

struct definitions {
	struct id_table files; /* by binary and name */
	struct id_table lines; /* by file too */
};

void definitions_init(struct definitions *definitions);
void definitions_free(struct definitions *definitions);

void definitions_note(struct definitions *definitions, const struct definition *definition);
/* Of one that has been noted: "name", or as needed "name@file.c" or "name@file.c:12". */
u32 definitions_name(const struct definitions *definitions, struct dict *dict,
		     const struct definition *definition);

#endif
