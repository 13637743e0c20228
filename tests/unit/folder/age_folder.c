// SPDX-License-Identifier: GPL-2.0
/*
 * age_folder FOLDER: merges each file into the next grade, as a collector with the default
 * settings does in time: minutes into hours, hours into days, and so on.
 */
#include <malloc.h>
#include <stdio.h>

#include "folder/compaction.h"

#define QUOTA_BYTES (64ULL << 20)
#define MEMORY_BYTES ((11 << 20) / 4)

static bool merge(struct shelf *shelf, file_name_vec *run, struct error *err)
{
	struct block_packer *packer = block_packer_new();
	struct compaction *compaction =
		compaction_new(shelf, run, QUOTA_BYTES, true, MEMORY_BYTES, packer);
	enum compaction_state state;

	error_describe(err, -EINVAL, "a file cannot be merged");
	while ((state = compaction_step(compaction, err)) == COMPACTION_GOING)
		;
	compaction_free(compaction);
	block_packer_free(packer);
	return state == COMPACTION_DONE;
}

static bool merge_all(struct shelf *shelf, struct error *err)
{
	VEC(struct shelf_file) files = {};
	file_name_vec run = {};
	bool ok = true;
	u64 size = 0;

	vec_for_each(file, &shelf->files)
		if (file->name.grade != GRADE_MARK)
			vec_push(&files, *file);
	for (size_t i = 0; ok && i < files.len; i++) {
		vec_push(&run, files.at[i].name);
		size += files.at[i].size;
		if (i + 1 == files.len || files.at[i + 1].name.grade != files.at[i].name.grade ||
		    size + files.at[i + 1].size > retention_file_bytes(QUOTA_BYTES)) {
			ok = merge(shelf, &run, err);
			size = 0;
		}
	}
	vec_free(&files);
	return ok;
}

int main(int argc, char **argv)
{
	struct shelf shelf;
	struct error err;
	bool ok;

	if (argc != 2)
		return 2;
	mallopt(M_MMAP_THRESHOLD, 32 << 10);
	shelf_init(&shelf, argv[1]);
	ok = !shelf_refresh(&shelf, &err) && merge_all(&shelf, &err);
	if (!ok)
		fprintf(stderr, "%s\n", err.cause);
	shelf_free(&shelf);
	return !ok;
}
