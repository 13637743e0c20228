// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "elf/go_marks.h"
#include "elf/identity.h"

#define MAX_NOTES_BYTES (64 << 10)
#define MAX_NOTE_AREAS 32 /* of each kind, since they may all overlap */
#define MAX_HASHED_BYTES (64 << 20)
#define NOTE_HEADER_BYTES 12

static u64 round_up(u64 value, u64 align)
{
	return (value + align - 1) & ~(align - 1);
}

/* sprintf() would be a tenth of what opening a file costs. */
static void put_hex(char *text, u8 byte)
{
	static const char digits[] = "0123456789abcdef";

	text[0] = digits[byte >> 4];
	text[1] = digits[byte & 15];
	text[2] = '\0';
}

bool identity_from_notes(const u8 *notes, size_t len, bool big_endian, size_t align,
			 char identity[IDENTITY_BYTES])
{
	for (u64 at = 0; at + NOTE_HEADER_BYTES <= len;) {
		u64 name_bytes = elf_number(big_endian, notes + at, 4);
		u64 id_bytes = elf_number(big_endian, notes + at + 4, 4);
		u64 id = round_up(at + NOTE_HEADER_BYTES + name_bytes, align);

		if (id + id_bytes > len)
			return false;
		if (elf_number(big_endian, notes + at + 8, 4) == NT_GNU_BUILD_ID && id_bytes &&
		    name_bytes == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes + at + NOTE_HEADER_BYTES, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			for (size_t i = 0; i < MIN(id_bytes, (IDENTITY_BYTES - 1) / 2); i++)
				put_hex(identity + 2 * i, notes[id + i]);
			return true;
		}
		at = round_up(id + id_bytes, align);
	}
	return false;
}

static bool read_notes(const struct elf *elf, u64 offset, u64 bytes, size_t align,
		       char identity[IDENTITY_BYTES])
{
	u8 *notes = bytes <= MAX_NOTES_BYTES ? elf_read(elf, offset, bytes) : NULL;
	bool found = notes && identity_from_notes(notes, bytes, elf->big_endian, align, identity);

	free(notes);
	return found;
}

/* Go's linker has a segment for its own note alone, and puts GNU's right after that. */
static bool read_go_notes(const struct elf *elf, char identity[IDENTITY_BYTES])
{
	u64 end = elf_unstable_bytes(elf);

	vec_for_each(segment, &elf->segments)
		if (segment->type == PT_NOTE && segment->offset >= elf->headers_end &&
		    segment->offset < end)
			return read_notes(elf, segment->offset, end - segment->offset, 4, identity);
	return false;
}

bool elf_build_id(const struct elf *elf, char identity[IDENTITY_BYTES])
{
	size_t segments = 0, sections = 0;

	identity[0] = '\0';
	vec_for_each(segment, &elf->segments)
		if (segment->type == PT_NOTE && segments++ < MAX_NOTE_AREAS &&
		    read_notes(elf, segment->offset, segment->file_bytes,
			       segment->align == 8 ? 8 : 4, identity))
			return true;
	/* A kernel module has no segments, and those of a debug file may point anywhere. */
	vec_for_each(section, &elf->sections)
		if (section->type == SHT_NOTE && sections++ < MAX_NOTE_AREAS &&
		    read_notes(elf, section->offset, section->bytes, 4, identity))
			return true;
	return read_go_notes(elf, identity);
}

struct code_hash {
	u64 value;
	u64 bytes;
};

static bool hash_range(struct code_hash *hash, const struct elf *elf, u64 at, u64 end)
{
	u8 chunk[16384];

	while (at < end && hash->bytes < MAX_HASHED_BYTES) {
		size_t len = MIN(end - at, sizeof(chunk));

		if (!file_read_at(elf->fd, chunk, len, at))
			return false;
		hash->value = hash_fnv(hash->value, chunk, len);
		hash->bytes += len;
		at += len;
	}
	return true;
}

/* Of the first @skipped bytes only notes count, and Go's build ID is one. */
static void hash_code(const struct elf *elf, u64 skipped, char identity[IDENTITY_BYTES])
{
	struct code_hash hash = { HASH_FNV_START, 0 };

	vec_for_each(segment, &elf->segments) {
		u64 end = segment->offset + segment->file_bytes;

		if (segment->type == PT_NOTE &&
		    !hash_range(&hash, elf, MAX(segment->offset, elf->headers_end),
				MIN(end, skipped)))
			return;
		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    !hash_range(&hash, elf, MAX(segment->offset, skipped), end))
			return;
	}
	if (hash.bytes)
		sprintf(identity, IDENTITY_HASH_PREFIX "%016llx%08llx", hash.value, hash.bytes);
}

void elf_identity(const struct elf *elf, char identity[IDENTITY_BYTES])
{
	if (!elf_build_id(elf, identity))
		hash_code(elf, elf_unstable_bytes(elf), identity);
}

void elf_second_identity(const struct elf *elf, char identity[IDENTITY_BYTES])
{
	identity[0] = '\0';
	if (elf_unstable_bytes(elf) != elf->headers_end)
		hash_code(elf, elf->headers_end, identity);
}
