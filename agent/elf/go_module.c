// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "base/search.h"
#include "elf/dynamic.h"
#include "elf/go_marks.h"
#include "elf/go_module.h"

#define STEP_BYTES 3072 /* whole words, and whole relocations */
#define MAX_SEARCHED_BYTES (64 << 20)
#define MAX_HEADER_BYTES 128
#define MAX_FUNCTIONS (1 << 22)
#define TRIED_FUNCTIONS 256U
#define EARLY_RECORD_BYTES 32
#define MAX_ADDRESS (1ULL << 62)
#define RELOCATION_BYTES sizeof(Elf64_Rela)

/* Where moduledata has its members, in words. A slice is an address, a length and a capacity. */
struct module_layout {
	u32 magic;
	enum go_format format;
	u8 names, file_offsets, file_names, programs, records, index;
	u8 code; /* its start and end, and then what offsets in it count from */
	u8 function_data;
};

static const struct module_layout layouts[] = {
	{ 0xfffffffb, GO_FORMAT_1_12, 0, 6, 0, 0, 0, 3, 10, 0 },
	{ 0xfffffffa, GO_FORMAT_1_16, 1, 4, 7, 10, 13, 16, 20, 0 },
	{ 0xfffffff0, GO_FORMAT_1_18, 1, 4, 7, 10, 13, 16, 20, 38 },
	{ 0xfffffff1, GO_FORMAT_1_20, 1, 4, 7, 10, 13, 16, 20, 40 },
};

/* A place that may be moduledata. */
struct candidate {
	struct go_module *module;
	struct code *code;
	u64 address;
};

struct relocation_table {
	struct code *code;
	u64 start;
};

/* Returns U64_MAX, which is no address, if it cannot be read. */
static u64 read_member(const struct relocation_table *table, size_t index, size_t offset)
{
	u64 at = table->start + (u64)index * RELOCATION_BYTES + offset, value;

	return code_number(table->code, at, sizeof(u64), &value) ? value : U64_MAX;
}

static u64 read_place(void *table, size_t index)
{
	return read_member(table, index, offsetof(Elf64_Rela, r_offset));
}

/* Linkers sort these by the address that they change. */
static u64 relocated(const struct go_module *module, struct code *code, u64 address)
{
	struct relocation_table table = { code, module->relocations.start };
	size_t all = (module->relocations.end - table.start) / RELOCATION_BYTES;
	size_t count = search_count_up_to(&table, all, read_place, address);

	if (!count || read_place(&table, count - 1) != address)
		return 0;
	return read_member(&table, count - 1, offsetof(Elf64_Rela, r_addend));
}

u64 go_module_pointer(const struct go_module *module, struct code *code, u64 address)
{
	u64 value = module->needs_relocations ? relocated(module, code, address) : 0;

	if (!value && !code_number(code, address, module->word_bytes, &value))
		return 0;
	return value < MAX_ADDRESS ? value : 0;
}

/* Where a relocation has the address, lld leaves 0 in the file, and gold for arm64 a wrong one. */
static u64 member(const struct candidate *candidate, u32 word)
{
	struct go_module *module = candidate->module;
	u64 address = candidate->address + word * module->word_bytes;
	u64 value = relocated(module, candidate->code, address);

	if (value && value != go_module_pointer(module, candidate->code, address))
		module->needs_relocations = true;
	return go_module_pointer(module, candidate->code, address);
}

/* Returns its length, or 0 if no slice is there. */
static u32 slice_len(const struct candidate *candidate, u32 word)
{
	u64 len = member(candidate, word + 1);

	return len <= U32_MAX && len == member(candidate, word + 2) ? len : 0;
}

static struct address_range slice(const struct candidate *candidate, u32 word, u32 item_bytes)
{
	u64 start = member(candidate, word);

	return (struct address_range){ start,
				       start + (u64)slice_len(candidate, word) * item_bytes };
}

static bool read_text_sections(const struct candidate *candidate,
			       const struct module_layout *layout)
{
	struct go_module *module = candidate->module;
	/* Go 1.26 has one more member before them. */
	u32 word =
		layout->function_data + (slice_len(candidate, layout->function_data + 1) ? 1 : 2);
	struct candidate map = { module, candidate->code, member(candidate, word) };

	module->nr_text_sections = slice_len(candidate, word);
	if (module->nr_text_sections - 1 >= GO_MAX_TEXT_SECTIONS)
		return false;
	for (u32 i = 0; i < module->nr_text_sections; i++)
		module->text_sections[i] =
			(struct go_text_section){ member(&map, 3 * i), member(&map, 3 * i + 2) };
	return module->text_sections[0].address == member(candidate, layout->code + 2);
}

static bool read_members(const struct candidate *candidate, const struct module_layout *layout)
{
	struct go_module *module = candidate->module;
	u64 count;

	module->names = slice(candidate, layout->names, 1);
	module->file_offsets = slice(candidate, layout->file_offsets, sizeof(u32));
	module->file_names = slice(candidate, layout->file_names, 1);
	module->programs = slice(candidate, layout->programs, 1);
	module->records = slice(candidate, layout->records, 1);
	module->index = member(candidate, layout->index);
	module->code = (struct address_range){ member(candidate, layout->code),
					       member(candidate, layout->code + 1) };
	module->nr_functions = slice_len(candidate, layout->index) - 1;
	if (!code_number(candidate->code, member(candidate, 0) + 8, module->word_bytes, &count) ||
	    count != module->nr_functions || count - 1 >= MAX_FUNCTIONS ||
	    module->code.start >= module->code.end)
		return false;
	if (!layout->function_data)
		return true;
	module->function_data = member(candidate, layout->function_data);
	return read_text_sections(candidate, layout);
}

/*
 * Go 1.2 to 1.15 have one magic number. From 1.12 on, the last byte of a function's record counts its
 * data, and before that it is 0. Those older releases are not supported.
 */
static enum go_format early_format(const struct go_module *module, struct code *code)
{
	u64 size = module->word_bytes, offset, count;

	if (go_has_build_info(code_elf(code)))
		return GO_FORMAT_1_13;
	for (u32 i = 0; i < MIN(module->nr_functions, TRIED_FUNCTIONS); i++)
		if (code_number(code, module->index + (2 * i + 1) * size, size, &offset) &&
		    code_number(code,
				module->records.start + offset + size + EARLY_RECORD_BYTES - 1, 1,
				&count) &&
		    count)
			return GO_FORMAT_1_12;
	return GO_FORMAT_NONE;
}

/* Its first member is the address of the table's header. */
static void try_module(struct go_module *module, struct code *code, u64 address)
{
	struct candidate candidate = { module, code, address };
	const struct elf *elf = code_elf(code);
	u8 header[8];

	if (!code_read(code, member(&candidate, 0), header, sizeof(header)) || header[4] ||
	    header[5] || header[6] - 1U >= 4 || header[7] != module->word_bytes)
		return;
	module->quantum = header[6];
	array_for_each(layout, layouts)
		if (elf_number(elf->big_endian, header, 4) == layout->magic &&
		    read_members(&candidate, layout))
			module->format = layout->format;
	if (module->format == GO_FORMAT_1_12)
		module->format = early_format(module, code);
}

/* In every format, the second address in moduledata is that of what follows the header. */
static bool follows_header(u64 first, u64 second)
{
	return second - first - 1 < MAX_HEADER_BYTES;
}

static void search_data(struct go_module *module, struct code *code, u64 address, u32 len)
{
	bool is_big = code_elf(code)->big_endian;
	u32 size = module->word_bytes;
	u8 bytes[STEP_BYTES + 3 * sizeof(u64)];
	u64 words[4] = {};

	if (!code_read(code, address, bytes, len))
		return;
	for (u32 at = 0; at + size <= len && !module->format; at += size) {
		for (int i = 0; i < 3; i++)
			words[i] = words[i + 1];
		words[3] = elf_number(is_big, bytes + at, size);
		if (words[0] && words[2] &&
		    ((words[2] == words[3] && follows_header(words[0], words[1])) ||
		     (words[1] == words[2] && follows_header(words[0], words[3]))))
			try_module(module, code, address + at - 3 * size);
	}
}

static void search_relocations(struct go_module *module, struct code *code, u64 address, u32 len)
{
	const struct elf *elf = code_elf(code);
	u8 bytes[STEP_BYTES + RELOCATION_BYTES];

	if (!code_read(code, address, bytes, len))
		return;
	for (const u8 *at = bytes; at + 2 * RELOCATION_BYTES <= bytes + len && !module->format;
	     at += RELOCATION_BYTES)
		if (follows_header(elf_member(elf, at, Elf64_Rela, r_addend),
				   elf_member(elf, at + RELOCATION_BYTES, Elf64_Rela, r_addend)))
			try_module(module, code, elf_member(elf, at, Elf64_Rela, r_offset));
}

static bool begin(struct go_search *search, struct code *code)
{
	const struct elf *elf = code_elf(code);
	u64 start;

	if (!go_has_build_id(elf) && !go_has_build_info(elf))
		return false;
	search->module.word_bytes = elf->is_64 ? sizeof(u64) : sizeof(u32);
	start = dynamic_value(code, DT_RELA);
	if (elf->is_64 && start < MAX_ADDRESS)
		search->module.relocations =
			(struct address_range){ start,
						start + (u32)dynamic_value(code, DT_RELACOUNT) *
								(u64)RELOCATION_BYTES };
	return true;
}

/* What the runtime writes to. The constants that the loader relocates may be many times as much. */
static struct address_range variables_in(struct code *code, const struct elf_segment *segment)
{
	const struct elf_segment *constants = code_segment(code, PT_GNU_RELRO);
	struct address_range range = { segment->address, segment->address + segment->file_bytes };

	if (segment->type != PT_LOAD || !(segment->flags & PF_W) || range.start > range.end ||
	    range.end >= MAX_ADDRESS)
		return (struct address_range){};
	if (constants && range.start - constants->address < constants->memory_bytes)
		range.start = constants->address + constants->memory_bytes;
	range.start = MIN(range.start + -range.start % sizeof(u64), range.end);
	return range;
}

bool go_search_step(struct go_search *search, struct code *code)
{
	struct go_module *module = &search->module;
	const struct elf *elf = code_elf(code);
	bool is_in_data = search->segment < elf->segments.len;
	struct address_range range;
	u64 left;

	if (!search->has_begun && !begin(search, code))
		search->total_bytes = MAX_SEARCHED_BYTES;
	search->has_begun = true;
	if (module->format || search->segment > elf->segments.len ||
	    search->total_bytes >= MAX_SEARCHED_BYTES)
		return false;

	range = is_in_data ? variables_in(code, &elf->segments.at[search->segment]) :
			     module->relocations;
	range.start += search->done_bytes;
	left = range.end - range.start;
	/* Each piece overlaps the next by what a candidate spans. */
	if (is_in_data)
		search_data(module, code, range.start,
			    MIN(left, STEP_BYTES + 3U * module->word_bytes));
	else
		search_relocations(module, code, range.start,
				   MIN(left, STEP_BYTES + RELOCATION_BYTES));
	search->total_bytes += STEP_BYTES;
	search->done_bytes = left > STEP_BYTES ? search->done_bytes + STEP_BYTES : 0;
	search->segment += !search->done_bytes;
	return true;
}

struct go_module go_module_find(struct code *code)
{
	struct go_search search = {};

	while (go_search_step(&search, code))
		;
	return search.module;
}
