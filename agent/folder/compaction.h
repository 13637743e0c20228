/* SPDX-License-Identifier: GPL-2.0 */
/* folder/compaction.h: merges a run of files into one of the next kind, a window at a time. */
#ifndef FOLDER_COMPACTION_H
#define FOLDER_COMPACTION_H

#include "format/block.h"
#include "folder/retention.h"

struct compaction;

/* Takes over @sources, and borrows @dir and @packer. If it @frees_room, it halves them at least. */
struct compaction *compaction_new(struct directory *dir, file_name_vec *sources, u64 quota_bytes,
				  bool frees_room, size_t memory_bytes,
				  struct block_packer *packer);
/* Abandons it if it is unfinished, which leaves the sources as they were. Takes NULL. */
void compaction_free(struct compaction *compaction);

enum compaction_state {
	COMPACTION_GOING,
	COMPACTION_DONE,
	COMPACTION_DECLINED, /* a source cannot be merged, and the directory now says so */
	COMPACTION_FAILED, /* to write; @err says why */
};

enum compaction_state compaction_step(struct compaction *compaction, struct error *err);
const struct file_name *compaction_result(const struct compaction *compaction);

#endif
