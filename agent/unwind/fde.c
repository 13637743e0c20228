// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "base/search.h"
#include "unwind/fde.h"

#define MAX_ENTRY_BYTES (64U << 10)
#define MAX_LISTED 65536
#define MAX_SCANNED (1U << 20)
#define X86_64_UNWIND_SECTION (SHT_LOPROC + 1) /* which musl's <elf.h> has no name for */

enum {
	DW_EH_PE_absptr = 0x00,
	DW_EH_PE_uleb128 = 0x01,
	DW_EH_PE_udata2 = 0x02,
	DW_EH_PE_udata4 = 0x03,
	DW_EH_PE_udata8 = 0x04,
	DW_EH_PE_sleb128 = 0x09,
	DW_EH_PE_sdata2 = 0x0a,
	DW_EH_PE_sdata4 = 0x0b,
	DW_EH_PE_sdata8 = 0x0c,
	DW_EH_PE_FORMAT = 0x0f,
	DW_EH_PE_pcrel = 0x10,
	DW_EH_PE_datarel = 0x30,
};

u8 dwarf_refill(struct dwarf_reader *reader)
{
	reader->buffer_at = reader->at;
	reader->buffered = MIN(reader->end - reader->at, sizeof(reader->buffer));
	if (reader->failed || reader->at >= reader->end ||
	    !code_read(reader->code, reader->at, reader->buffer, reader->buffered)) {
		reader->failed = true;
		reader->buffered = 0;
		return 0;
	}
	reader->at++;
	return reader->buffer[0];
}

u64 dwarf_number(struct dwarf_reader *reader, size_t len)
{
	u8 bytes[sizeof(u64)];

	for (size_t i = 0; i < len; i++)
		bytes[i] = dwarf_byte(reader);
	return elf_number(code_elf(reader->code)->big_endian, bytes, len);
}

static u64 read_leb(struct dwarf_reader *reader, bool is_signed)
{
	u64 value = 0;

	for (u32 shift = 0; shift < 64; shift += 7) {
		u8 byte = dwarf_byte(reader);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 ? value | ~0x7fULL << shift : value;
	}
	reader->failed = true;
	return 0;
}

u64 dwarf_uleb(struct dwarf_reader *reader)
{
	return read_leb(reader, false);
}

s64 dwarf_sleb(struct dwarf_reader *reader)
{
	return read_leb(reader, true);
}

static u64 read_encoded(struct dwarf_reader *reader, u8 encoding)
{
	switch (encoding & DW_EH_PE_FORMAT) {
	case DW_EH_PE_absptr:
		return dwarf_number(reader, code_elf(reader->code)->is_64 ? 8 : 4);
	case DW_EH_PE_uleb128:
		return dwarf_uleb(reader);
	case DW_EH_PE_sleb128:
		return dwarf_sleb(reader);
	case DW_EH_PE_udata2:
		return dwarf_number(reader, 2);
	case DW_EH_PE_sdata2:
		return (short)dwarf_number(reader, 2);
	case DW_EH_PE_udata4:
		return dwarf_number(reader, 4);
	case DW_EH_PE_sdata4:
		return (int)dwarf_number(reader, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return dwarf_number(reader, 8);
	default:
		reader->failed = true;
		return 0;
	}
}

/* Sums of addresses wrap at the binary's word size. */
static u64 wrapped(const struct code *code, u64 address)
{
	return code_elf(code)->is_64 ? address : (u32)address;
}

u64 dwarf_pointer(struct dwarf_reader *reader, u8 encoding)
{
	u8 relation = encoding & ~DW_EH_PE_FORMAT;
	u64 base = relation ? reader->at : 0;

	if (relation && relation != DW_EH_PE_pcrel)
		reader->failed = true;
	return wrapped(reader->code, base + read_encoded(reader, encoding));
}

/* Confines @reader to the CIE or FDE at @address. Returns how far back its CIE is: 0 in a CIE. */
static u32 enter(struct dwarf_reader *reader, struct code *code, u64 address)
{
	u64 len = 0;
	bool is_sound = code_number(code, address, 4, &len) && len <= MAX_ENTRY_BYTES;

	*reader = (struct dwarf_reader){
		.code = code,
		.at = address + 4,
		.end = address + 4 + len,
		.failed = !is_sound,
	};
	return dwarf_number(reader, 4);
}

static void read_augmentation(struct dwarf_reader *reader, const char *letters, struct cie *common)
{
	u64 len = dwarf_uleb(reader), end = reader->at + len;

	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			common->pointer_encoding = dwarf_byte(reader);
			break;
		case 'P': /* the personality routine */
			read_encoded(reader, dwarf_byte(reader));
			break;
		case 'L': /* how its data is encoded */
			dwarf_byte(reader);
			break;
		case 'S':
			common->is_signal = true;
			break;
		case 'B': /* arm64: return addresses are signed with the other key */
		case 'G': /* arm64: the frame is tagged */
			break;
		default:
			reader->failed = true;
		}
	}
	reader->failed |= end < reader->at || end > reader->end;
	reader->at = end;
}

static bool read_common(struct code *code, u64 address, struct cie *common)
{
	struct dwarf_reader reader;
	char letters[8];
	size_t len = 0;
	u8 version;

	if (enter(&reader, code, address))
		return false;
	version = dwarf_byte(&reader);
	if (version != 1 && version != 3)
		return false;
	while ((letters[len] = dwarf_byte(&reader)))
		if (++len == sizeof(letters))
			return false;
	if (len && letters[0] != 'z')
		return false;

	*common = (struct cie){ .has_augmentation = len };
	common->code_factor = dwarf_uleb(&reader);
	common->data_factor = dwarf_sleb(&reader);
	common->return_column = version == 1 ? dwarf_byte(&reader) : dwarf_uleb(&reader);
	if (len)
		read_augmentation(&reader, letters + 1, common);
	common->program = (struct address_range){ reader.at, reader.end };
	return !reader.failed;
}

/* Leaves @reader after the bounds of the function. The last CIE read is kept in @list. */
static bool read_bounds(struct fde_list *list, struct dwarf_reader *reader, u32 back,
			struct address_range *function)
{
	u64 common_at = reader->at - 4 - back;

	if (common_at != list->common_at) {
		list->common_at = U64_MAX;
		if (!read_common(reader->code, common_at, &list->common))
			return false;
		list->common_at = common_at;
	}
	function->start = dwarf_pointer(reader, list->common.pointer_encoding);
	function->end = function->start + read_encoded(reader, list->common.pointer_encoding);
	return !reader->failed;
}

/* Where a function begins, or with @column 1 its FDE, by the linker's search table. */
static u64 table_value(const struct fde_list *list, struct code *code, u32 row, u32 column)
{
	u64 offset = 0;

	code_number(code, list->table + 8ULL * row + 4 * column, 4, &offset);
	return wrapped(code, list->table_base + (int)offset);
}

struct search_table {
	const struct fde_list *list;
	struct code *code;
};

static u64 read_start(void *items, size_t row)
{
	const struct search_table *table = items;

	return table_value(table->list, table->code, row, 0);
}

static u32 rows_up_to(const struct fde_list *list, struct code *code, u32 count, u64 address)
{
	return search_count_up_to(&(struct search_table){ list, code }, count, read_start, address);
}

/* For static programs, which get no search table. No other section begins with a CIE. */
static struct address_range find_section(struct code *code)
{
	struct cie common;

	vec_for_each(section, &code_elf(code)->sections)
		if ((section->type == SHT_PROGBITS || section->type == X86_64_UNWIND_SECTION) &&
		    section->flags & SHF_ALLOC && read_common(code, section->address, &common) &&
		    common.has_augmentation)
			return (struct address_range){ section->address,
						       section->address + section->bytes };
	return (struct address_range){};
}

void fde_list_init(struct fde_list *list, struct code *code, struct address_range wanted)
{
	const struct elf_segment *header = code_segment(code, PT_GNU_EH_FRAME);
	struct dwarf_reader reader = { .code = code };
	u8 version, frame_encoding, count_encoding, table_encoding;
	u64 frame, count;

	*list = (struct fde_list){ .wanted = wanted, .common_at = U64_MAX };
	if (!header) {
		list->unscanned = find_section(code);
		return;
	}
	reader.at = header->address;
	reader.end = header->address + header->file_bytes;
	version = dwarf_byte(&reader);
	frame_encoding = dwarf_byte(&reader);
	count_encoding = dwarf_byte(&reader);
	table_encoding = dwarf_byte(&reader);
	frame = dwarf_pointer(&reader, frame_encoding);
	if (reader.failed || version != 1)
		return;
	/* A linker leaves the table out if it could not parse one of its inputs. */
	if (table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
		list->unscanned = (struct address_range){ frame, U64_MAX };
		return;
	}
	count = dwarf_pointer(&reader, count_encoding);
	if (reader.failed || count > (reader.end - reader.at) / 8 || count > U32_MAX)
		return;
	list->table = reader.at;
	list->table_base = header->address;
	list->next = MAX(rows_up_to(list, code, count, wanted.start), 1) - 1;
	list->end = MIN(count, (u64)list->next + MAX_LISTED);
}

static int compare_places(const void *left, const void *right)
{
	const struct fde_place *a = left, *b = right;

	return COMPARE(a->function, b->function) ?: COMPARE(a->at, b->at);
}

static bool scan_one(struct fde_list *list, struct code *code)
{
	u64 at = list->unscanned.start;
	struct address_range function;
	struct dwarf_reader reader;
	u32 back = enter(&reader, code, at);

	list->unscanned.start = reader.end;
	if (reader.failed || (back && !read_bounds(list, &reader, back, &function)))
		return false;
	if (back && function.end > MAX(function.start, list->wanted.start) &&
	    function.start < list->wanted.end)
		vec_push(&list->places, (struct fde_place){ function.start, at });
	return ++list->nr_scanned < MAX_SCANNED && list->places.len < MAX_LISTED;
}

bool fde_list_scan(struct fde_list *list, struct code *code)
{
	if (list->unscanned.start >= list->unscanned.end)
		return false;
	if (scan_one(list, code) && list->unscanned.start < list->unscanned.end)
		return true;
	list->unscanned.end = 0;
	vec_sort(&list->places, compare_places);
	list->end = list->places.len;
	return false;
}

bool fde_list_next(struct fde_list *list, struct code *code, struct fde *fde)
{
	struct dwarf_reader reader;
	u64 skipped;
	u32 back;

	if (list->next >= list->end)
		return false;
	back = enter(&reader, code,
		     list->places.len ? list->places.at[list->next].at :
					table_value(list, code, list->next, 1));
	list->next++;
	*fde = (struct fde){};
	if (!back || !read_bounds(list, &reader, back, &fde->function)) {
		fde->function = (struct address_range){};
		return true;
	}
	fde->common = list->common;
	skipped = fde->common.has_augmentation ? dwarf_uleb(&reader) : 0;
	fde->program = (struct address_range){ reader.at + skipped, reader.end };
	if (reader.failed || skipped > reader.end - reader.at)
		fde->function = (struct address_range){};
	return true;
}

void fde_list_free(struct fde_list *list)
{
	vec_free(&list->places);
}
