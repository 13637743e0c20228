// SPDX-License-Identifier: GPL-2.0
/*
 * age_folder FOLDER: merges each file into the next kind, as a collector with the default
 * settings does in time: minutes into hours, hours into days, and so on.
 */
#include <malloc.h>
#include <stdio.h>

#include "folder/compaction.h"

#define QUOTA_BYTES (64ULL << 20)
#define MEMORY_BYTES ((11 << 20) / 4)

static bool merge(struct directory *dir, file_name_vec *run, struct error *err)
{
	struct block_packer *packer = block_packer_new();
	struct compaction *compaction =
		compaction_new(dir, run, QUOTA_BYTES, true, MEMORY_BYTES, packer);
	enum compaction_state state;

	error_describe(err, -EINVAL, "a file cannot be merged");
	while ((state = compaction_step(compaction, err)) == COMPACTION_GOING)
		;
	compaction_free(compaction);
	block_packer_free(packer);
	return state == COMPACTION_DONE;
}

static bool merge_all(struct directory *dir, struct error *err)
{
	VEC(struct directory_file) files = {};
	file_name_vec run = {};
	bool ok = true;
	u64 size = 0;

	vec_for_each(file, &dir->files)
		if (!file_kind_is_mark(file->name.kind))
			vec_push(&files, *file);
	for (size_t i = 0; ok && i < files.len; i++) {
		vec_push(&run, files.at[i].name);
		size += files.at[i].size;
		if (i + 1 == files.len || files.at[i + 1].name.kind != files.at[i].name.kind ||
		    size + files.at[i + 1].size > retention_file_bytes(QUOTA_BYTES)) {
			ok = merge(dir, &run, err);
			size = 0;
		}
	}
	vec_free(&files);
	return ok;
}

int main(int argc, char **argv)
{
	struct directory dir;
	struct error err;
	bool ok;

	if (argc != 2)
		return 2;
	mallopt(M_MMAP_THRESHOLD, 32 << 10);
	directory_init(&dir, argv[1]);
	ok = !directory_refresh(&dir, &err) && merge_all(&dir, &err);
	if (!ok)
		fprintf(stderr, "%s\n", err.cause);
	directory_free(&dir);
	return !ok;
}
