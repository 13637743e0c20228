/* SPDX-License-Identifier: GPL-2.0 */
/*
 * format/dict_codec.h: dictionary blocks. A file numbers its entries for itself and holds only
 * those that its rows use, so IDs are translated both ways.
 */
#ifndef FORMAT_DICT_CODEC_H
#define FORMAT_DICT_CODEC_H

#include "profile/dict.h"
#include "format/bytes.h"

struct dict_encoder {
	const struct dict *dict;
	u32_vec file_ids[DICT_TABLES]; /* by ID in memory; 0 until it has one */
	u32_vec pending[DICT_TABLES]; /* IDs in memory that have yet to be written */
	u32 written[DICT_TABLES];
	size_t pending_bytes; /* at most */
};

void dict_encoder_init(struct dict_encoder *encoder, const struct dict *dict);
void dict_encoder_free(struct dict_encoder *encoder);
/* Returns an entry's ID in the file, making it and all that it refers to pending if they are new. */
u32 dict_encoder_export(struct dict_encoder *encoder, enum dict_table table, u32 id);
/* Appends the pending entries, as a block's payload. It reorders them: ask for their IDs again. */
void dict_encode(struct dict_encoder *encoder, bytes *out);
/* Forgets what was encoded since encoder->written was @written. */
void dict_encoder_rewind(struct dict_encoder *encoder, const u32 written[DICT_TABLES]);
/* The dictionary has been rebuilt: @new_ids gives each old entry's ID, or 0 if it is gone. */
void dict_encoder_follow(struct dict_encoder *encoder, const u32_vec new_ids[DICT_TABLES]);

/* A run of a file's IDs. Where a block was lost there is a gap between two runs. */
struct id_run {
	u32 first;
	u32 count;
	size_t index;
};

struct id_map {
	VEC(struct id_run) runs;
	u32_vec ids;
	VEC(u16) depths; /* as @ids, if entries refer to their own table */
	u32_vec outermost; /* as @ids, for stacks with @only_ends; an ID is then at first a frame's */
};

struct dict_decoder {
	struct dict *dict;
	struct id_map maps[DICT_TABLES];
	bool only_origins; /* tasks and stacks take no memory, and read as ID_DAMAGED */
	bool only_ends; /* a stack is its innermost frame, below its mark or its outermost */
};

void dict_decoder_init(struct dict_decoder *decoder, struct dict *dict);
/* Forgets the file's IDs. The decoder may be used again. */
void dict_decoder_reset(struct dict_decoder *decoder);
/* Returns false if the payload is malformed. */
bool dict_decode(struct dict_decoder *decoder, struct cursor *in);
/* Returns the ID in memory, or ID_DAMAGED if the file never defined @file_id. */
u32 dict_decoder_import(struct dict_decoder *decoder, enum dict_table table, u64 file_id);

#endif
