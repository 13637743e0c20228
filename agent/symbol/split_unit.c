// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "symbol/split_unit.h"

enum {
	INFO,
	ABBREV,
	STRING_OFFSETS,
	RANGE_LISTS,
	STRINGS, /* which the units of a package share */
	SECTIONS
};

/* A package's .debug_cu_index: a hash table of units, and where each has its part of each section. */
struct package_index {
	u32 columns;
	u32 slots;
	struct cursor ids, rows, kinds, offsets, sizes;
};

static struct package_index read_index(struct cursor bytes)
{
	struct package_index index;
	u64 units;

	take_part(&bytes, 4); /* the version, 2 or 5 */
	index.columns = take_number(&bytes, 4);
	units = take_number(&bytes, 4);
	index.slots = take_number(&bytes, 4);
	index.ids = take_part(&bytes, 8ULL * index.slots);
	index.rows = take_part(&bytes, 4ULL * index.slots);
	index.kinds = take_part(&bytes, 4ULL * index.columns);
	index.offsets = take_part(&bytes, 4 * units * index.columns);
	index.sizes = bytes;
	return index;
}

/* Rows count from 1. */
static u32 find_row(const struct package_index *index, u64 id)
{
	u32 mask = index->slots - 1, slot = id & mask, step = (id >> 32 & mask) | 1;

	for (size_t left = cursor_bytes(index->rows) / 4; left--; slot = (slot + step) & mask) {
		u32 row = cursor_element(index->rows, slot, 4);

		if (!row || cursor_element(index->ids, slot, 8) == id)
			return row;
	}
	return 0;
}

/* In version 2 the number of range lists is that of macros, but such a unit asks for neither. */
static bool narrow_to_unit(struct view_section *sections, struct cursor index_bytes, u64 id)
{
	static const u32 kinds[] = { [INFO] = DW_SECT_INFO,
				     [ABBREV] = DW_SECT_ABBREV,
				     [STRING_OFFSETS] = DW_SECT_STR_OFFSETS,
				     [RANGE_LISTS] = DW_SECT_RNGLISTS };
	struct package_index index = read_index(index_bytes);
	u32 row = find_row(&index, id);

	for (u32 column = 0; row && column < cursor_bytes(index.kinds) / 4; column++) {
		u64 cell = (u64)(row - 1) * index.columns + column;

		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
			struct cursor rest;

			if (cursor_element(index.kinds, column, 4) != kinds[i])
				continue;
			rest = cursor_after(sections[i].bytes,
					    cursor_element(index.offsets, cell, 4));
			sections[i].bytes = take_part(&rest, cursor_element(index.sizes, cell, 4));
		}
	}
	return row;
}

static Dwarf_Attribute *either_of(Dwarf_Die *die, unsigned int standard, unsigned int gnu,
				  Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, standard, attribute) ?: dwarf_attr(die, gnu, attribute);
}

const char *split_unit_file_name(Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(
		either_of(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
}

/*
 * The binary's section @name, from the offset that @base gives or else from its start. libdw cannot
 * read that offset in a skeleton of DWARF 4 that has children.
 */
static struct cursor part_of_binary(const struct split_unit *unit, Dwarf_Die *skeleton,
				    const char *name, Dwarf_Attribute *base)
{
	Elf *binary = dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu));
	struct cursor info = dwarf_file_section(binary, ".debug_info");
	u64 offset = 0;

	if (base)
		offset = cursor_element(cursor_after(info, base->valp - info.at), 0,
					unit->offset_bytes);
	return cursor_after(dwarf_file_section(binary, name), offset);
}

static void take_from_skeleton(struct split_unit *unit, Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base;

	unit->base = dwarf_lowpc(skeleton, &base) ? 0 : base;
	unit->addresses = part_of_binary(unit, skeleton, ".debug_addr",
					 either_of(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base,
						   &attribute));
	if (unit->version < 5)
		unit->ranges =
			part_of_binary(unit, skeleton, ".debug_ranges",
				       dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute));
}

static bool find_die(struct split_unit *unit, u64 wanted)
{
	Dwarf_CU *cu = NULL;
	uint64_t id;

	while (!dwarf_get_units(unit->view.dwarf, cu, &cu, NULL, NULL, NULL, NULL))
		if (!dwarf_cu_info(cu, &unit->version, NULL, &unit->die, NULL, &id,
				   &unit->address_bytes, &unit->offset_bytes) &&
		    id == wanted)
			return true;
	return false;
}

struct split_unit *split_unit_open(Dwarf_Die *skeleton, Elf *file)
{
	struct view_section sections[SECTIONS] = {
		[INFO] = { .name = ".debug_info.dwo" },
		[ABBREV] = { .name = ".debug_abbrev.dwo" },
		[STRING_OFFSETS] = { .name = ".debug_str_offsets.dwo" },
		[RANGE_LISTS] = { .name = ".debug_rnglists.dwo" },
		[STRINGS] = { .name = ".debug_str.dwo" },
	};
	struct cursor index = dwarf_file_section(file, ".debug_cu_index");
	struct split_unit *unit;
	uint64_t id;

	array_for_each(section, sections)
		section->bytes = dwarf_file_section(file, section->name);
	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) ||
	    (index.at && !narrow_to_unit(sections, index, id)))
		return NULL;
	unit = mem_new(struct split_unit);
	if (!dwarf_view_open(&unit->view, file, sections, SECTIONS) || !find_die(unit, id)) {
		split_unit_close(unit);
		return NULL;
	}
	unit->info = sections[INFO].bytes;
	unit->ranges = sections[RANGE_LISTS].bytes;
	take_from_skeleton(unit, skeleton);
	return unit;
}

void split_unit_close(struct split_unit *unit)
{
	if (unit)
		dwarf_view_close(&unit->view);
	free(unit);
}

/* For the forms that libdw would look up in sections that it does not have. */
static u64 raw_value(const struct split_unit *unit, const Dwarf_Attribute *attribute)
{
	struct cursor value = cursor_after(unit->info, attribute->valp - unit->info.at);

	if (attribute->form >= DW_FORM_addrx1 && attribute->form <= DW_FORM_addrx4)
		return take_number(&value, attribute->form - DW_FORM_addrx1 + 1);
	if (attribute->form == DW_FORM_sec_offset)
		return take_number(&value, unit->offset_bytes);
	return take_leb128(&value, false);
}

static bool is_address_index(const Dwarf_Attribute *attribute)
{
	return attribute->form == DW_FORM_addrx || attribute->form == DW_FORM_GNU_addr_index ||
	       (attribute->form >= DW_FORM_addrx1 && attribute->form <= DW_FORM_addrx4);
}

static u64 address_at(const struct split_unit *unit, u64 index)
{
	return cursor_element(unit->addresses, index, unit->address_bytes);
}

static u64 take_indexed_address(const struct split_unit *unit, struct cursor *list)
{
	return address_at(unit, take_leb128(list, false));
}

/* Of DWARF 4: pairs of addresses, where the highest address announces a new base. */
static void read_ranges(const struct split_unit *unit, struct cursor list,
			address_range_vec *ranges)
{
	for (u64 base = unit->base;;) {
		u64 start = take_number(&list, unit->address_bytes);
		u64 end = take_number(&list, unit->address_bytes);

		if (!start && !end)
			return;
		if (start == (unit->address_bytes == 8 ? U64_MAX : U32_MAX))
			base = end;
		else
			vec_push(ranges, (struct address_range){ base + start, base + end });
	}
}

/* Of DWARF 5. A file that is never relocated has no use for the kinds that hold an address. */
static void read_range_list(const struct split_unit *unit, struct cursor list,
			    address_range_vec *ranges)
{
	struct address_range range;

	for (u64 base = unit->base;;) {
		switch (take_number(&list, 1)) {
		case DW_RLE_base_addressx:
			base = take_indexed_address(unit, &list);
			continue;
		case DW_RLE_startx_endx:
			range.start = take_indexed_address(unit, &list);
			range.end = take_indexed_address(unit, &list);
			break;
		case DW_RLE_startx_length:
			range.start = take_indexed_address(unit, &list);
			range.end = range.start + take_leb128(&list, false);
			break;
		case DW_RLE_offset_pair:
			range.start = base + take_leb128(&list, false);
			range.end = base + take_leb128(&list, false);
			break;
		default:
			return;
		}
		vec_push(ranges, range);
	}
}

static struct cursor find_list(const struct split_unit *unit, const Dwarf_Attribute *attribute)
{
	/* After the length, the version, two sizes and the number of offsets. */
	struct cursor offsets = cursor_after(unit->ranges, unit->offset_bytes == 8 ? 20 : 12);
	u64 value = raw_value(unit, attribute);

	if (attribute->form != DW_FORM_rnglistx)
		return cursor_after(unit->ranges, value);
	return cursor_after(offsets, cursor_element(offsets, value, unit->offset_bytes) ?: U64_MAX);
}

void split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, address_range_vec *ranges)
{
	Dwarf_Attribute list, low, high;
	Dwarf_Word bytes;
	u64 start;

	if (dwarf_attr(die, DW_AT_ranges, &list)) {
		(unit->version < 5 ? read_ranges : read_range_list)(unit, find_list(unit, &list),
								    ranges);
		return;
	}
	if (!dwarf_attr(die, DW_AT_low_pc, &low) || !is_address_index(&low) ||
	    !dwarf_attr(die, DW_AT_high_pc, &high))
		return;
	start = address_at(unit, raw_value(unit, &low));
	if (is_address_index(&high))
		vec_push(ranges,
			 (struct address_range){ start, address_at(unit, raw_value(unit, &high)) });
	else if (!dwarf_formudata(&high, &bytes))
		vec_push(ranges, (struct address_range){ start, start + bytes });
}
