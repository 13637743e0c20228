// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/hash.h"
#include "base/strtab.h"

/* Strings with the same hash take one @rival number each. */
struct hash_key {
	u32 hash;
	u32 rival;
};

void strtab_init(struct strtab *strtab)
{
	*strtab = (struct strtab){};
	id_table_init(&strtab->hashes, sizeof(struct hash_key), sizeof(struct hash_key));
}

void strtab_free(struct strtab *strtab)
{
	id_table_free(&strtab->hashes);
	string_vec_free(&strtab->texts);
}

u32 strtab_add(struct strtab *strtab, const char *text)
{
	size_t len = strlen(text);
	struct hash_key key = { .hash = hash_fnv(HASH_FNV_START, text, len) };

	for (;; key.rival++) {
		u32 number = id_table_add(&strtab->hashes, &key);

		if (number == strtab->texts.len) {
			vec_push(&strtab->texts, mem_strdup(text));
			strtab->text_bytes += len;
		} else if (strcmp(strtab_text(strtab, number), text) != 0) {
			continue;
		}
		return number;
	}
}

u32 strtab_find(const struct strtab *strtab, const char *text)
{
	struct hash_key key = { .hash = hash_fnv(HASH_FNV_START, text, strlen(text)) };

	for (;; key.rival++) {
		u32 number = id_table_find(&strtab->hashes, &key);

		if (number == ID_TABLE_ABSENT || !strcmp(strtab_text(strtab, number), text))
			return number;
	}
}
