/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/folded_writer.h: writes folded stacks: sorted lines of "comm;outer;inner COUNT". */
#ifndef EXCHANGE_FOLDED_WRITER_H
#define EXCHANGE_FOLDED_WRITER_H

#include <stdio.h>

#include "base/u128.h"
#include "symbol/symbolizer.h"

struct folded_writer;

/* With @inlined, inlined functions are frames. Borrows its arguments. */
struct folded_writer *folded_writer_new(struct dict *dict, struct symbolizer *symbolizer,
					bool inlined);
void folded_writer_free(struct folded_writer *writer);
/* Each root is then an ancestry, and becomes a frame for each of its names. */
void folded_writer_root_in_ancestry(struct folded_writer *writer);

/* @root is a string's ID, or ID_NONE. Stacks that read the same become one line. */
void folded_writer_add(struct folded_writer *writer, u32 root, struct stack stack,
		       struct u128 count);
/* A byte that would mean something else to a reader of the format shows as \xNN. */
void folded_writer_print(const struct folded_writer *writer, FILE *out);

#endif
