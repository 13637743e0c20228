/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/namer.h: gives frames their library's and function's names, on any machine. */
#ifndef SYMBOL_NAMER_H
#define SYMBOL_NAMER_H

#include "base/error.h"
#include "profile/dict.h"

/* Both are strings' IDs. What has no name is called "dso+0xoffset". */
struct frame_names {
	u32 dso;
	u32 symbol;
};

struct namer;

/*
 * Looks for each binary below each of @sysroots and then on this machine, and uses only a file
 * with the recorded identity. Borrows its arguments.
 */
struct namer *namer_new(struct dict *dict, const name_vec *sysroots, struct warnings *warnings);
void namer_free(struct namer *namer);

/* Both take the ID of a frame. The first reads no file. */
u32 namer_dso(struct namer *namer, u32 id);
u32 namer_symbol(struct namer *namer, u32 id);

#endif
