// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "elf/code.h"

#define PAGE_BYTES 1024
#define PAGES 128

/* Not mmap(): a file that somebody shortens would raise SIGBUS. */
struct page {
	u64 owner;
	u64 number;
	u8 bytes[PAGE_BYTES];
};

struct code {
	struct elf elf;
	u64 serial;
	void *memo;
};

/* One cache for all binaries, so that memory does not follow their number. */
static struct page pages[PAGES];
static u64 last_serial;

struct code *code_open(int fd)
{
	struct code *code = mem_new(struct code);

	code->serial = ++last_serial;
	if (elf_open_partly(&code->elf, fd, CODE_MAX_SECTIONS))
		return code;
	close(fd);
	free(code);
	return NULL;
}

void code_close(struct code *code)
{
	if (!code)
		return;
	close(code->elf.fd);
	elf_close(&code->elf);
	free(code->memo);
	free(code);
}

const struct elf *code_elf(const struct code *code)
{
	return &code->elf;
}

void **code_memo(struct code *code)
{
	return &code->memo;
}

const struct elf_segment *code_segment(const struct code *code, u32 type)
{
	vec_for_each(segment, &code->elf.segments)
		if (segment->type == type)
			return segment;
	return NULL;
}

static const struct elf_segment *segment_with(const struct code *code, u64 address, size_t len)
{
	vec_for_each(segment, &code->elf.segments)
		if (segment->type == PT_LOAD && address >= segment->address &&
		    len <= segment->file_bytes &&
		    address - segment->address <= segment->file_bytes - len)
			return segment;
	return NULL;
}

bool code_is_executable(const struct code *code, u64 address)
{
	const struct elf_segment *segment = segment_with(code, address, 1);

	return segment && segment->flags & PF_X;
}

static const u8 *read_page(const struct code *code, u64 number)
{
	struct page *page = &pages[(number + code->serial * 37) % PAGES];
	u64 offset = number * PAGE_BYTES;

	if (page->owner == code->serial && page->number == number)
		return page->bytes;
	page->owner = 0;
	if (!file_read_at(code->elf.fd, page->bytes, MIN(code->elf.file_bytes - offset, PAGE_BYTES),
			  offset))
		return NULL;
	page->owner = code->serial;
	page->number = number;
	return page->bytes;
}

bool code_read(struct code *code, u64 address, void *buffer, size_t len)
{
	const struct elf_segment *segment = segment_with(code, address, len);
	u64 offset = segment ? segment->offset + (address - segment->address) : U64_MAX;

	if (offset > code->elf.file_bytes || len > code->elf.file_bytes - offset)
		return false;
	for (size_t done = 0, part; done < len; done += part, offset += part) {
		const u8 *page = read_page(code, offset / PAGE_BYTES);

		if (!page)
			return false;
		part = MIN(len - done, PAGE_BYTES - offset % PAGE_BYTES);
		memcpy((u8 *)buffer + done, page + offset % PAGE_BYTES, part);
	}
	return true;
}

bool code_number(struct code *code, u64 address, size_t len, u64 *value)
{
	u8 bytes[sizeof(*value)];

	if (!code_read(code, address, bytes, len))
		return false;
	*value = elf_number(code->elf.big_endian, bytes, len);
	return true;
}
