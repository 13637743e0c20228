// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "base/file.h"
#include "elf/go_marks.h"

#define NT_GO_BUILD_ID 4
#define MAX_NOTES 16
#define HEADERS_BYTES 4096
#define BUILD_INFO_MAGIC "\xff Go buildinf:"

static bool has_note(const struct elf *elf, const struct elf_segment *segment, u32 *notes)
{
	u8 note[16];

	for (u64 at = 0; at + sizeof(note) <= segment->file_bytes && (*notes)++ < MAX_NOTES;) {
		if (!file_read_at(elf->fd, note, sizeof(note), segment->offset + at))
			return false;
		if (elf_number(elf->big_endian, note + 8, 4) == NT_GO_BUILD_ID &&
		    !memcmp(note + 12, "Go\0", 4))
			return true;
		at += 12 + (elf_number(elf->big_endian, note, 4) + 3) / 4 * 4 +
		      (elf_number(elf->big_endian, note + 4, 4) + 3) / 4 * 4;
	}
	return false;
}

bool go_has_build_id(const struct elf *elf)
{
	u32 notes = 0;

	vec_for_each(segment, &elf->segments)
		if (segment->type == PT_NOTE && has_note(elf, segment, &notes))
			return true;
	return false;
}

/* Go's own linker begins the last writable segment with it. */
static bool begins_with_build_info(const struct elf *elf)
{
	char magic[sizeof(BUILD_INFO_MAGIC) - 1];
	u64 offset = 0;

	vec_for_each(segment, &elf->segments)
		if (segment->type == PT_LOAD && segment->flags & PF_W)
			offset = segment->offset;
	return offset && file_read_at(elf->fd, magic, sizeof(magic), offset) &&
	       !memcmp(magic, BUILD_INFO_MAGIC, sizeof(magic));
}

bool go_has_build_info(const struct elf *elf)
{
	return begins_with_build_info(elf) || elf_section_named(elf, ".go.buildinfo");
}

/* It must not go by the sections, which a copy may lack. */
u64 elf_unstable_bytes(const struct elf *elf)
{
	vec_for_each(segment, &elf->segments)
		if (segment->type == PT_LOAD && segment->flags & PF_X && !segment->offset)
			return go_has_build_id(elf) || begins_with_build_info(elf) ?
				       MAX(elf->headers_end, HEADERS_BYTES) :
				       elf->headers_end;
	return elf->headers_end;
}
