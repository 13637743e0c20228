// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "elf/code.h"

#define PAGE_BYTES 1024
#define PAGES 32

/* Not mmap(): a file that somebody shortens would raise SIGBUS. */
struct cached_page {
	u64 owner;
	u64 number;
	u8 bytes[PAGE_BYTES];
};

/* The part of a segment that lies in one page. */
struct view {
	u64 address;
	size_t len;
	const u8 *bytes;
	const struct cached_page *page;
	u64 number; /* of that page, whose place another may have taken */
};

struct code {
	struct elf elf;
	struct view view; /* of the last read, which the next is mostly beside */
	u64 serial;
};

/* One cache for all binaries, so that memory does not follow their number. */
static struct cached_page pages[PAGES];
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
	free(code);
}

const struct elf *code_elf(const struct code *code)
{
	return &code->elf;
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

static bool page_holds(const struct cached_page *page, const struct code *code, u64 number)
{
	return page->owner == code->serial && page->number == number;
}

static const struct cached_page *read_page(const struct code *code, u64 number)
{
	struct cached_page *page = &pages[(number + code->serial * 37) % PAGES];
	u64 offset = number * PAGE_BYTES;

	if (page_holds(page, code, number))
		return page;
	page->owner = 0;
	if (!file_read_at(code->elf.fd, page->bytes, MIN(code->elf.file_bytes - offset, PAGE_BYTES),
			  offset))
		return NULL;
	page->owner = code->serial;
	page->number = number;
	return page;
}

static void keep_view(struct code *code, const struct elf_segment *segment,
		      const struct cached_page *page)
{
	u64 start = MAX(page->number * PAGE_BYTES, segment->offset);
	u64 in_page = MIN((page->number + 1) * PAGE_BYTES, code->elf.file_bytes) - start;

	code->view = (struct view){
		.address = segment->address + (start - segment->offset),
		.len = MIN(in_page, segment->file_bytes - (start - segment->offset)),
		.bytes = page->bytes + start % PAGE_BYTES,
		.page = page,
		.number = page->number,
	};
}

static inline const u8 *in_view(const struct code *code, u64 address, size_t len)
{
	const struct view *view = &code->view;
	u64 offset = address - view->address;

	if (offset >= view->len || len > view->len - offset ||
	    !page_holds(view->page, code, view->number))
		return NULL;
	return view->bytes + offset;
}

bool code_read(struct code *code, u64 address, void *buffer, size_t len)
{
	const u8 *viewed = in_view(code, address, len);
	const struct elf_segment *segment;
	u64 offset;

	if (viewed) {
		memcpy(buffer, viewed, len);
		return true;
	}
	segment = segment_with(code, address, len);
	if (!segment ||
	    __builtin_add_overflow(segment->offset, address - segment->address, &offset) ||
	    offset > code->elf.file_bytes || len > code->elf.file_bytes - offset)
		return false;
	if (len > PAGE_BYTES)
		return file_read_at(code->elf.fd, buffer, len, offset);
	for (size_t done = 0, part; done < len; done += part, offset += part) {
		const struct cached_page *page = read_page(code, offset / PAGE_BYTES);

		if (!page)
			return false;
		keep_view(code, segment, page);
		part = MIN(len - done, PAGE_BYTES - offset % PAGE_BYTES);
		memcpy((u8 *)buffer + done, page->bytes + offset % PAGE_BYTES, part);
	}
	return true;
}

bool code_number(struct code *code, u64 address, size_t len, u64 *value)
{
	const u8 *at = in_view(code, address, len);
	u8 bytes[sizeof(*value)];

	if (!at && !code_read(code, address, bytes, len))
		return false;
	*value = elf_number(code->elf.big_endian, at ?: bytes, len);
	return true;
}
