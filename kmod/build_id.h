/* SPDX-License-Identifier: GPL-2.0 */
/* build_id.h: finds a build ID by the look of its note. The kernel's parser is not exported. */
#ifndef FIELDPROF_BUILD_ID_H
#define FIELDPROF_BUILD_ID_H

#include <linux/elf.h>
#include <linux/string.h>

#define BUILD_ID_MAX_BYTES 32
#define NOTE_BUILD_ID 3

/* Returns the first in the aligned memory at @start, and its length; or NULL. */
static inline const u8 *build_id_find(const void *start, size_t bytes, u32 *id_bytes)
{
	const void *end = start + bytes;
	const struct {
		struct elf_note header;
		char name[4];
		u8 id[];
	} * note;

	for (; start + sizeof(*note) <= end; start += sizeof(u32)) {
		note = start;
		if (note->header.n_namesz != sizeof(note->name) ||
		    note->header.n_type != NOTE_BUILD_ID ||
		    memcmp(note->name, "GNU", sizeof(note->name)) ||
		    note->header.n_descsz >
			    min_t(size_t, BUILD_ID_MAX_BYTES, end - (void *)note->id))
			continue;
		*id_bytes = note->header.n_descsz;
		return note->id;
	}
	return NULL;
}

#endif
