/* SPDX-License-Identifier: GPL-2.0 */
/* base/strtab.h: numbers distinct strings 0, 1, 2... The strings never move. */
#ifndef BASE_STRTAB_H
#define BASE_STRTAB_H

#include "base/id_table.h"
#include "base/vec.h"

struct strtab {
	struct id_table hashes;
	string_vec texts;
	size_t text_bytes;
};

void strtab_init(struct strtab *strtab);
void strtab_free(struct strtab *strtab);

u32 strtab_add(struct strtab *strtab, const char *text);
/* Its number, or ID_TABLE_ABSENT. */
u32 strtab_find(const struct strtab *strtab, const char *text);

static inline const char *strtab_text(const struct strtab *strtab, u32 number)
{
	return strtab->texts.at[number];
}

#endif
