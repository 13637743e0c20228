// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/elf_object.h"
#include "symbol/unpack.h"

#define CRC32_POLYNOMIAL 0xedb88320U
#define MAX_CRC_BYTES (4ULL << 30)

static void survey(struct object *object)
{
	const struct elf *elf = &object->elf;
	const struct elf_section *dwarf = elf_section_named(elf, ".debug_info") ?:
						  elf_section_named(elf, ".zdebug_info");

	object->has_dwarf = dwarf && dwarf->type != SHT_NOBITS;
	object->has_code = true;
	vec_for_each(section, &elf->sections) {
		object->has_symtab |= section->type == SHT_SYMTAB;
		/* PowerPC's old PLT is filled in at run time, and is writable; a module's is empty. */
		if (section->type == SHT_NOBITS && section->bytes &&
		    (section->flags & (SHF_EXECINSTR | SHF_WRITE)) == SHF_EXECINSTR)
			object->has_code = false;
	}
}

bool object_is_packed(const char *path)
{
	return text_ends_with(path, ".ko.xz") || text_ends_with(path, ".ko.gz") ||
	       text_ends_with(path, ".ko.zst");
}

/* @status is that of the file as it is stored. */
static int open_contents(const char *path, struct stat *status)
{
	int fd = file_open_regular(path), unpacked = -1;

	if (fd < 0)
		return -1;
	if (!fstat(fd, status)) {
		if (!object_is_packed(path))
			return fd;
		if (&feature_unpack)
			unpacked = feature_unpack.unpack(fd);
	}
	close(fd);
	return unpacked;
}

struct object *object_open(const char *path)
{
	struct object *object = mem_new(struct object);
	int fd = open_contents(path, &object->status);

	if (fd >= 0 && elf_open(&object->elf, fd)) {
		object->path = mem_strdup(path);
		survey(object);
		return object;
	}
	if (fd >= 0)
		close(fd);
	free(object);
	return NULL;
}

void object_free(struct object *object)
{
	object_suspend(object);
	elf_close(&object->elf);
	free(object->path);
	free(object);
}

void object_suspend(struct object *object)
{
	if (object->elf.fd >= 0)
		close(object->elf.fd);
	object->elf.fd = -1;
}

bool object_resume(struct object *object)
{
	struct stat now;

	if (!object)
		return false;
	object->elf.fd = open_contents(object->path, &now);
	if (object->elf.fd >= 0 && now.st_ino == object->status.st_ino &&
	    now.st_size == object->status.st_size &&
	    now.st_mtim.tv_sec == object->status.st_mtim.tv_sec &&
	    now.st_mtim.tv_nsec == object->status.st_mtim.tv_nsec)
		return true;
	object_suspend(object);
	return false;
}

struct code *object_open_code(struct object *object)
{
	int fd;

	if (!object_resume(object))
		return NULL;
	fd = fcntl(object->elf.fd, F_DUPFD_CLOEXEC, 0);
	object_suspend(object);
	return fd < 0 ? NULL : code_open(fd);
}

/*
 * A debug file keeps its segments' addresses but not their offsets. Linkers put each segment at the
 * first offset that agrees with its address, which can be retraced from the start of the file up to
 * the first writable segment: how much of that one lay in the file is lost.
 */
static bool retrace_address(const struct elf *elf, u64 offset, u64 *address)
{
	u64 at = 0;

	vec_for_each(segment, &elf->segments) {
		if (segment->type != PT_LOAD)
			continue;
		if (!segment->align || (!at && segment->offset))
			return false;
		at += (segment->address - at) & (segment->align - 1);
		if (offset >= at && offset - at < segment->memory_bytes) {
			*address = segment->address + (offset - at);
			return segment->flags & PF_X;
		}
		if (segment->flags & PF_W)
			return false;
		at += segment->memory_bytes;
	}
	return false;
}

bool object_address(const struct object *object, u64 offset, u64 *address)
{
	return object->has_code ? elf_code_address(&object->elf, offset, address) :
				  retrace_address(&object->elf, offset, address);
}

const struct elf_segment *object_code_segment(const struct object *object, u64 address)
{
	vec_for_each(segment, &object->elf.segments)
		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    address >= segment->address && address - segment->address < segment->file_bytes)
			return segment;
	return NULL;
}

char *object_debuglink(const struct object *object, u32 *crc)
{
	const struct elf_section *section = elf_section_named(&object->elf, ".gnu_debuglink");
	char *link = elf_read_section(&object->elf, section);

	if (link && *link && !strchr(link, '/') && strlen(link) + sizeof(*crc) < section->bytes) {
		*crc = elf_number(object->elf.big_endian, link + section->bytes - sizeof(*crc),
				  sizeof(*crc));
		return link;
	}
	free(link);
	return NULL;
}

bool object_has_crc(const struct object *object, u32 crc)
{
	u32 table[256], sum = U32_MAX;
	u8 chunk[16384];

	if (object->elf.file_bytes > MAX_CRC_BYTES)
		return false;
	for (u32 i = 0; i < ARRAY_SIZE(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? CRC32_POLYNOMIAL : 0);
	}
	for (u64 at = 0; at < object->elf.file_bytes; at += sizeof(chunk)) {
		size_t len = MIN(object->elf.file_bytes - at, sizeof(chunk));

		if (!file_read_at(object->elf.fd, chunk, len, at))
			return false;
		for (size_t i = 0; i < len; i++)
			sum = sum >> 8 ^ table[(sum ^ chunk[i]) & 0xff];
	}
	return ~sum == crc;
}

static u8 *read_within(const struct elf *elf, u64 offset, u64 limit, u64 from, u64 bytes)
{
	return from < limit && bytes <= limit - from ? elf_read(elf, offset + from, bytes) : NULL;
}

u8 *object_code(const struct object *object, const char *section, u64 address, u64 bytes)
{
	const struct elf *elf = &object->elf;
	const struct elf_section *text = section ? elf_section_named(elf, section) : NULL;
	u8 *code = NULL;

	if (text)
		return read_within(elf, text->offset, text->bytes, address, bytes);
	vec_for_each(segment, &elf->segments)
		if (!code && segment->type == PT_LOAD)
			code = read_within(elf, segment->offset, segment->file_bytes,
					   address - segment->address, bytes);
	return code;
}
