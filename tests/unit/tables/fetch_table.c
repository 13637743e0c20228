// SPDX-License-Identifier: GPL-2.0
/*
 * fetch_table FILE: gets the table of the file's first code as a recording would, and prints how:
 * "loaded", "kept" or "not kept". Fails if a loaded one differs from what this machine makes.
 */
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "tables/table_cache.h"
#include "unwind/table_maker.h"

static struct fieldprof_table *make_first(struct code *code, u32 *part)
{
	for (*part = 0; *part < FIELDPROF_MAX_PARTS; ++*part) {
		struct fieldprof_table *table = table_make(code, *part, NULL);

		if (table)
			return table;
	}
	return NULL;
}

static bool fetch(const struct table_key *key, u32 part, const struct fieldprof_table *made)
{
	char *folder = table_cache_default_folder();
	struct table_cache *cache = table_cache_open(folder, TABLE_CACHE_BYTES);
	struct fieldprof_table *loaded =
		table_cache_load(cache, key, part, &(struct table_origin){});
	bool same = !loaded || (fieldprof_table_bytes(loaded) == fieldprof_table_bytes(made) &&
				!memcmp(loaded, made, fieldprof_table_bytes(made)));

	if (loaded)
		puts(same ? "loaded" : "different");
	else
		puts(table_cache_store(cache, key, part, made, (struct table_origin){}) ?
			     "kept" :
			     "not kept");
	free(loaded);
	table_cache_close(cache);
	free(folder);
	return same;
}

int main(int argc, char **argv)
{
	int fd = argc == 2 ? file_open_regular(argv[1]) : -1;
	struct code *code = fd < 0 ? NULL : code_open(fd);
	char identity[IDENTITY_BYTES];
	struct fieldprof_table *made;
	struct table_key key;
	bool sound;
	u32 part;

	if (!code)
		return 2;
	elf_identity(code_elf(code), identity);
	table_key_init(&key, code_elf(code), identity);
	made = make_first(code, &part);
	sound = made && fetch(&key, part, made);
	free(made);
	code_close(code);
	return !sound;
}
