// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/search.h"
#include "elf/go_function.h"

#define FLAG_SETS_SP 2
#define INLINING_PROGRAM 2
#define MAX_FUNCTION_BYTES (4 << 20)
#define TEXT_PIECE_BYTES 32

/* The 32-bit members of a function's record, which follow its start. */
enum record_member {
	RECORD_NAME,
	RECORD_ARGUMENT_BYTES,
	RECORD_DEFER_CALL,
	RECORD_FRAME_PROGRAM,
	RECORD_FILE_PROGRAM,
	RECORD_LINE_PROGRAM,
	RECORD_NR_PROGRAMS,
	RECORD_FIRST_FILE, /* from Go 1.16 on */
	RECORD_MAX_MEMBERS = 10
};

struct format_layout {
	u8 nr_members; /* of a record. The last is four bytes: a kind, flags, and a count at its end */
	u8 inlining_data; /* which of a function's data lists its inlined calls; 0 if unknown */
	u8 call_bytes, call_name, call_site;
};

static const struct format_layout layouts[] = {
	[GO_FORMAT_1_12] = { 8, 0, 0, 0, 0 },	 [GO_FORMAT_1_13] = { 8, 4, 20, 12, 16 },
	[GO_FORMAT_1_16] = { 9, 3, 20, 12, 16 }, [GO_FORMAT_1_18] = { 9, 3, 20, 12, 16 },
	[GO_FORMAT_1_20] = { 10, 3, 16, 4, 8 },
};

/* From Go 1.18 on, the tables have 32-bit offsets in place of addresses. */
static u32 place_bytes(const struct go_module *module)
{
	return module->format >= GO_FORMAT_1_18 ? sizeof(u32) : module->word_bytes;
}

static bool read_in(struct code *code, struct address_range range, u64 offset, void *buffer,
		    size_t len)
{
	u64 bytes = range.end - range.start;

	return offset <= bytes && len <= bytes - offset &&
	       code_read(code, range.start + offset, buffer, len);
}

/* Returns 0 if it cannot be read. */
static u64 code_address_at(const struct go_module *module, struct code *code, u64 address)
{
	const struct go_text_section *section = module->text_sections;
	u64 offset;

	if (module->format < GO_FORMAT_1_18)
		return go_module_pointer(module, code, address);
	if (!code_number(code, address, sizeof(u32), &offset))
		return 0;
	while (section + 1 < module->text_sections + module->nr_text_sections &&
	       section[1].offset <= offset)
		section++;
	return section->address + (offset - section->offset);
}

static u64 index_entry(const struct go_module *module, u32 index)
{
	return module->index + 2ULL * index * place_bytes(module);
}

struct function_index {
	const struct go_module *module;
	struct code *code;
};

static u64 read_start(void *items, size_t index)
{
	const struct function_index *in = items;

	return code_address_at(in->module, in->code, index_entry(in->module, index));
}

u32 go_function_find(const struct go_module *module, struct code *code, u64 address)
{
	struct function_index index = { module, code };
	u32 count = search_count_up_to(&index, module->nr_functions, read_start, address);

	return count ? count - 1 : 0;
}

static void unpack_record(const struct go_module *module, bool is_big, const u8 *record,
			  struct go_function *function)
{
	const u8 *last = record + (layouts[module->format].nr_members - 1) * sizeof(u32);
	u32 members[RECORD_FIRST_FILE + 1];

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		members[i] = elf_number(is_big, record + i * sizeof(u32), sizeof(u32));
	function->name = members[RECORD_NAME];
	function->defer_call = members[RECORD_DEFER_CALL];
	function->frame_program = members[RECORD_FRAME_PROGRAM];
	function->file_program = members[RECORD_FILE_PROGRAM];
	function->line_program = members[RECORD_LINE_PROGRAM];
	function->nr_programs = members[RECORD_NR_PROGRAMS];
	function->nr_data = last[3];
	if (module->format < GO_FORMAT_1_16)
		return;
	function->first_file = members[RECORD_FIRST_FILE];
	function->sets_sp = last[1] & FLAG_SETS_SP;
}

bool go_function_read(const struct go_module *module, struct code *code, u32 index,
		      struct go_function *function)
{
	u32 size = place_bytes(module), len = layouts[module->format].nr_members * sizeof(u32);
	struct address_range range = { code_address_at(module, code, index_entry(module, index)),
				       code_address_at(module, code,
						       index_entry(module, index + 1)) };
	u8 record[RECORD_MAX_MEMBERS * sizeof(u32)];
	u64 offset;

	if (index >= module->nr_functions || range.start < module->code.start ||
	    range.start > range.end || range.end > module->code.end ||
	    range.end - range.start > MAX_FUNCTION_BYTES ||
	    !code_number(code, index_entry(module, index) + size, size, &offset) ||
	    offset > U32_MAX || !read_in(code, module->records, offset + size, record, len))
		return false;
	*function = (struct go_function){ .code = range,
					  .lists = module->records.start + offset + size + len };
	unpack_record(module, code_elf(code)->big_endian, record, function);
	/* The record has the function's start too. */
	return code_address_at(module, code, module->records.start + offset) == range.start;
}

static void read_text(struct code *code, struct address_range range, u64 offset, char *text,
		      size_t size)
{
	u64 left = range.end - range.start - MIN(offset, range.end - range.start);
	size_t done = 0, len;

	for (size = MIN(size - 1, left); done < size; done += len) {
		len = MIN(size - done, TEXT_PIECE_BYTES);
		if (!read_in(code, range, offset + done, text + done, len)) {
			done = 0;
			break;
		}
		if (memchr(text + done, '\0', len))
			return;
	}
	text[done] = '\0';
}

void go_name(const struct go_module *module, struct code *code, u32 name, char *text, size_t size)
{
	read_text(code, module->names, name, text, size);
}

void go_file_name(const struct go_module *module, struct code *code,
		  const struct go_function *function, int file, char *text, size_t size)
{
	u8 offset[sizeof(u32)];

	text[0] = '\0';
	if (file >= 0 &&
	    read_in(code, module->file_offsets, ((u64)function->first_file + file) * sizeof(u32),
		    offset, sizeof(offset)))
		read_text(code, module->file_names,
			  elf_number(code_elf(code)->big_endian, offset, sizeof(offset)), text,
			  size);
}

struct go_program go_program_start(const struct go_module *module,
				   const struct go_function *function, u32 offset)
{
	return (struct go_program){ offset ? module->programs.start + offset : module->programs.end,
				    function->code.start, -1, false };
}

static bool read_varint(struct go_program *program, const struct go_module *module,
			struct code *code, u32 *value)
{
	u64 byte = 0x80;

	*value = 0;
	for (u32 shift = 0; byte & 0x80; shift += 7) {
		if (shift >= 32 || program->next >= module->programs.end ||
		    !code_number(code, program->next++, 1, &byte))
			return false;
		*value |= (byte & 0x7f) << shift;
	}
	return true;
}

/* A step is a change of the value, with its sign in the lowest bit, and how far that holds. */
bool go_program_seek(struct go_program *program, const struct go_module *module, struct code *code,
		     u64 address)
{
	u32 change, quanta;

	while (program->end <= address) {
		if (!read_varint(program, module, code, &change) ||
		    (!change && program->has_begun) ||
		    !read_varint(program, module, code, &quanta) ||
		    (!quanta && program->has_begun)) {
			program->next = module->programs.end;
			return false;
		}
		program->value = (u32)program->value + (-(change & 1) ^ change >> 1);
		program->end += (u64)quanta * module->quantum;
		program->has_begun = true;
	}
	return true;
}

u32 go_inlining_program(const struct go_module *module, struct code *code,
			const struct go_function *function)
{
	u64 offset;

	if (!layouts[module->format].inlining_data || function->nr_programs <= INLINING_PROGRAM ||
	    !code_number(code, function->lists + INLINING_PROGRAM * sizeof(u32), sizeof(u32),
			 &offset))
		return 0;
	return offset;
}

/* Returns 0 if there is none. */
static u64 data_address(const struct go_module *module, struct code *code,
			const struct go_function *function, u32 number)
{
	u64 list = function->lists + (u64)function->nr_programs * sizeof(u32), offset;
	u32 size = place_bytes(module);

	if (number >= function->nr_data)
		return 0;
	list += -list % size + number * size;
	if (module->format < GO_FORMAT_1_18)
		return go_module_pointer(module, code, list);
	if (!code_number(code, list, size, &offset) || offset == U32_MAX)
		return 0;
	return module->function_data + offset;
}

bool go_inlined_call_read(const struct go_module *module, struct code *code,
			  const struct go_function *function, u32 number,
			  struct go_inlined_call *call)
{
	const struct format_layout *layout = &layouts[module->format];
	u64 list = data_address(module, code, function, layout->inlining_data), name, site;
	u64 at = list + (u64)number * layout->call_bytes;

	if (!list || !code_number(code, at + layout->call_name, sizeof(u32), &name) ||
	    !code_number(code, at + layout->call_site, sizeof(u32), &site) ||
	    site >= function->code.end - function->code.start)
		return false;
	*call = (struct go_inlined_call){ name, function->code.start + site };
	return true;
}
