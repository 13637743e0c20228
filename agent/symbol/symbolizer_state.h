/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/symbolizer_state.h: what the files behind symbol/symbolizer.h share. */
#ifndef SYMBOL_SYMBOLIZER_STATE_H
#define SYMBOL_SYMBOLIZER_STATE_H

#include "symbol/inline_definitions.h"
#include "symbol/dsos.h"
#include "symbol/image.h"
#include "symbol/symbolizer.h"
#include "symbol/build_pairing.h"

struct frame_chain {
	u32 depth;
	u32 named_at; /* the number of frames that the dictionary had then */
	struct source_frame *chain;
	struct definition *definitions;
};

/* The dictionary's frames that have yet to be looked at, by their binary or library. */
struct frame_queues {
	u32 queued;
	VEC(u32_vec) frames;
};

struct known_aliases {
	const struct elf_symbol *symbol;
	struct aliases *aliases;
};

struct symbolizer {
	struct library library;
	struct dict *dict;
	VEC(struct image *) images; /* by binary; NULL until asked for */
	u32_vec symbols; /* these three are by frame, and zero until asked for */
	VEC(const struct aliases *) aliases;
	VEC(struct frame_chain) chains;
	struct id_table known_aliases;
	struct dsos dsos;
	u32_vec demangled; /* by string */
	struct frame_queues unchained;
	struct definitions definitions;

	bool match_builds;
	struct frame_queues unpaired;
	struct pairing pairing;
};

static inline bool frame_has_offset(const struct frame *frame)
{
	return frame->kind == FRAME_OFFSET || (frame->kind == FRAME_NAMED && frame_offset(frame));
}

struct image *symbolizer_image(struct symbolizer *symbolizer, u32 binary);
/* The image that can tell of @frame, and its address there; or NULL. */
struct image *symbolizer_locate(struct symbolizer *symbolizer, const struct frame *frame,
				u64 *address);
/* The symbol that names @frame, or NULL. */
const struct elf_symbol *symbolizer_symbol_of(struct symbolizer *symbolizer,
					      const struct frame *frame);
void symbolizer_free_aliases(struct symbolizer *symbolizer);
/* Returns the queue of @binary's frames or, @by_library, of those of all its builds. */
u32_vec *symbolizer_queue(struct symbolizer *symbolizer, struct frame_queues *queues, u32 binary,
			  bool by_library);

/* These return the ID of a string. The first frees @text. */
u32 symbolizer_take_string(struct symbolizer *symbolizer, char *text);
u32 symbolizer_demangled(struct symbolizer *symbolizer, const char *name);
/* The name of @symbol alone; and its @name with those of the functions that were folded with it. */
u32 symbolizer_plain_name(struct symbolizer *symbolizer, struct image *image,
			  const struct elf_symbol *symbol);
u32 symbolizer_add_folded(struct symbolizer *symbolizer, struct image *image,
			  const struct elf_symbol *symbol, u32 name);
/* "dso+0xoffset", for the frame @id. */
u32 symbolizer_place(struct symbolizer *symbolizer, u32 id, const struct frame *frame);
/* The name and extent of the real function at @address, or ID_NONE. */
u32 symbolizer_function_at(struct symbolizer *symbolizer, struct image *image, u64 address,
			   u64 *start, u64 *end);

#endif
