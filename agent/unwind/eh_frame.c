// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "unwind/eh_frame.h"

#define MAX_ENTRY_BYTES (64U << 10)
#define MAX_SCANNED_ENTRIES 32768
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

struct function {
	u64 start;
	u64 entry; /* where its FDE lies */
};

typedef VEC(struct function) function_vec;

struct memo {
	struct eh_entry last; /* samples come in runs from one function */
	/* The search table of a binary that the linker gave none. */
	bool is_indexed;
	size_t nr_functions;
	struct function functions[];
};

static bool refill(struct eh_reader *reader)
{
	reader->buffer_at = reader->at;
	reader->buffered = MIN(reader->end - reader->at, sizeof(reader->buffer));
	return code_read(reader->code, reader->at, reader->buffer, reader->buffered);
}

u8 eh_byte(struct eh_reader *reader)
{
	if (reader->failed || reader->at >= reader->end ||
	    (reader->at - reader->buffer_at >= reader->buffered && !refill(reader))) {
		reader->failed = true;
		return 0;
	}
	return reader->buffer[reader->at++ - reader->buffer_at];
}

u64 eh_number(struct eh_reader *reader, size_t len)
{
	u8 bytes[sizeof(u64)];

	for (size_t i = 0; i < len; i++)
		bytes[i] = eh_byte(reader);
	return elf_number(code_elf(reader->code)->big_endian, bytes, len);
}

static u64 read_leb(struct eh_reader *reader, bool is_signed)
{
	u64 value = 0;

	for (u32 shift = 0; shift < 64; shift += 7) {
		u8 byte = eh_byte(reader);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 ? value | ~0x7fULL << shift : value;
	}
	reader->failed = true;
	return 0;
}

u64 eh_uleb(struct eh_reader *reader)
{
	return read_leb(reader, false);
}

s64 eh_sleb(struct eh_reader *reader)
{
	return read_leb(reader, true);
}

static u64 read_encoded(struct eh_reader *reader, u8 encoding)
{
	switch (encoding & DW_EH_PE_FORMAT) {
	case DW_EH_PE_absptr:
		return eh_number(reader, code_elf(reader->code)->is_64 ? 8 : 4);
	case DW_EH_PE_uleb128:
		return eh_uleb(reader);
	case DW_EH_PE_sleb128:
		return eh_sleb(reader);
	case DW_EH_PE_udata2:
		return eh_number(reader, 2);
	case DW_EH_PE_sdata2:
		return (short)eh_number(reader, 2);
	case DW_EH_PE_udata4:
		return eh_number(reader, 4);
	case DW_EH_PE_sdata4:
		return (int)eh_number(reader, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return eh_number(reader, 8);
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

u64 eh_pointer(struct eh_reader *reader, u8 encoding)
{
	u8 relation = encoding & ~DW_EH_PE_FORMAT;
	u64 base = relation ? reader->at : 0;

	if (relation && relation != DW_EH_PE_pcrel)
		reader->failed = true;
	return wrapped(reader->code, base + read_encoded(reader, encoding));
}

/* Confines @reader to the CIE or FDE at @address. Returns how far back its CIE is: 0 in a CIE. */
static u32 enter(struct eh_reader *reader, struct code *code, u64 address)
{
	u64 len = 0;
	bool is_sound = code_number(code, address, 4, &len) && len <= MAX_ENTRY_BYTES;

	*reader = (struct eh_reader){
		.code = code,
		.at = address + 4,
		.end = address + 4 + len,
		.failed = !is_sound,
	};
	return eh_number(reader, 4);
}

static void read_augmentation(struct eh_reader *reader, const char *letters,
			      struct eh_common *common)
{
	u64 len = eh_uleb(reader), end = reader->at + len;

	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			common->pointer_encoding = eh_byte(reader);
			break;
		case 'P': /* the personality routine */
			read_encoded(reader, eh_byte(reader));
			break;
		case 'L': /* how its data is encoded */
			eh_byte(reader);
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

static bool read_common(struct code *code, u64 address, struct eh_common *common)
{
	struct eh_reader reader;
	char letters[8];
	size_t len = 0;
	u8 version;

	if (enter(&reader, code, address))
		return false;
	version = eh_byte(&reader);
	if (version != 1 && version != 3)
		return false;
	while ((letters[len] = eh_byte(&reader)))
		if (++len == sizeof(letters))
			return false;
	if (len && letters[0] != 'z')
		return false;

	*common = (struct eh_common){ .has_augmentation = len };
	common->code_factor = eh_uleb(&reader);
	common->data_factor = eh_sleb(&reader);
	common->return_column = version == 1 ? eh_byte(&reader) : eh_uleb(&reader);
	if (len)
		read_augmentation(&reader, letters + 1, common);
	common->program = (struct eh_range){ reader.at, reader.end };
	return !reader.failed;
}

/* Reads the FDE that lies @at, if it covers @address. */
static bool read_entry(struct code *code, u64 at, u64 address, struct eh_entry *entry)
{
	struct eh_reader reader;
	u32 back = enter(&reader, code, at);
	u64 start, len, skipped;

	if (!back || !read_common(code, at + 4 - back, &entry->common))
		return false;
	start = eh_pointer(&reader, entry->common.pointer_encoding);
	len = read_encoded(&reader, entry->common.pointer_encoding);
	if (address < start || address - start >= len)
		return false;
	skipped = entry->common.has_augmentation ? eh_uleb(&reader) : 0;
	entry->function = (struct eh_range){ start, start + len };
	entry->program = (struct eh_range){ reader.at + skipped, reader.end };
	return !reader.failed && skipped <= reader.end - reader.at;
}

/* @table has @count sorted pairs: a function, and its FDE, both relative to @base. */
static bool search_table(struct code *code, u64 base, u64 table, u32 count, u64 address,
			 struct eh_entry *entry)
{
	u32 low = 0, high = count;
	u64 offset;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (!code_number(code, table + 8ULL * middle, 4, &offset))
			return false;
		if (wrapped(code, base + (int)offset) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && code_number(code, table + 8ULL * low - 4, 4, &offset) &&
	       read_entry(code, wrapped(code, base + (int)offset), address, entry);
}

static struct memo *memo_of(struct code *code)
{
	void **memo = code_memo(code);

	return *memo = *memo ?: mem_new(struct memo);
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void list_functions(struct code *code, struct eh_range range, function_vec *functions)
{
	u64 at = range.start, common_at = U64_MAX;
	struct eh_common common = {};
	struct eh_reader reader;

	for (int i = 0; i < MAX_SCANNED_ENTRIES && at < range.end; i++, at = reader.end) {
		u32 back = enter(&reader, code, at);
		u64 start;

		if (reader.failed)
			return;
		if (!back)
			continue;
		if (common_at != at + 4 - back && !read_common(code, at + 4 - back, &common))
			return;
		common_at = at + 4 - back;
		start = eh_pointer(&reader, common.pointer_encoding);
		if (read_encoded(&reader, common.pointer_encoding))
			vec_push(functions, (struct function){ start, at });
	}
}

static const struct memo *indexed(struct code *code, struct eh_range range)
{
	struct memo *memo = memo_of(code);
	function_vec functions = {};

	if (memo->is_indexed)
		return memo;
	list_functions(code, range, &functions);
	vec_sort(&functions, compare_functions);
	memo = mem_resize(memo, 1, sizeof(*memo) + functions.len * sizeof(*functions.at));
	memo->is_indexed = true;
	vec_for_each(function, &functions)
		memo->functions[memo->nr_functions++] = *function;
	vec_free(&functions);
	return *code_memo(code) = memo;
}

static bool scan_entries(struct code *code, struct eh_range range, u64 address,
			 struct eh_entry *entry)
{
	const struct memo *memo = indexed(code, range);
	size_t low = 0, high = memo->nr_functions;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (memo->functions[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && read_entry(code, memo->functions[low - 1].entry, address, entry);
}

/* For static programs, which get no search table. No other section begins with a CIE. */
static bool scan_section(struct code *code, u64 address, struct eh_entry *entry)
{
	vec_for_each(section, &code_elf(code)->sections) {
		struct eh_range range = { section->address, section->address + section->bytes };

		if ((section->type == SHT_PROGBITS || section->type == X86_64_UNWIND_SECTION) &&
		    section->flags & SHF_ALLOC && read_common(code, range.start, &entry->common) &&
		    entry->common.has_augmentation)
			return scan_entries(code, range, address, entry);
	}
	return false;
}

static bool look_up(struct code *code, u64 address, struct eh_entry *entry)
{
	const struct elf_segment *header = code_segment(code, PT_GNU_EH_FRAME);
	struct eh_reader reader = { .code = code };
	u8 version, frame_encoding, count_encoding, table_encoding;
	u64 frame, count;

	if (!header)
		return scan_section(code, address, entry);
	reader.at = header->address;
	reader.end = header->address + header->file_bytes;
	version = eh_byte(&reader);
	frame_encoding = eh_byte(&reader);
	count_encoding = eh_byte(&reader);
	table_encoding = eh_byte(&reader);
	frame = eh_pointer(&reader, frame_encoding);
	if (reader.failed || version != 1)
		return false;
	/* A linker leaves the table out if it could not parse one of its inputs. */
	if (table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return scan_entries(code, (struct eh_range){ frame, U64_MAX }, address, entry);
	count = eh_pointer(&reader, count_encoding);
	return !reader.failed && count <= (reader.end - reader.at) / 8 &&
	       search_table(code, header->address, reader.at, count, address, entry);
}

bool eh_frame_find(struct code *code, u64 address, struct eh_entry *entry)
{
	*entry = memo_of(code)->last;
	if (address >= entry->function.start && address < entry->function.end)
		return true;
	if (!look_up(code, address, entry))
		return false;
	memo_of(code)->last = *entry;
	return true;
}
