// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/search.h"
#include "unwind/table_builder.h"

#define MAX_OVERRIDES 64
/* Room is kept for the overrides, and for a last entry that has no rule. */
#define MAX_SET_ENTRIES (FIELDPROF_MAX_ENTRIES - 2 * MAX_OVERRIDES - 1)

static u32 entry_offset(u32 entry)
{
	return entry >> FIELDPROF_ENTRY_SHIFT;
}

static void set_entry_rule(u32 *entry, u32 rule)
{
	*entry = (*entry & ~FIELDPROF_ENTRY_RULE) | rule;
}

static u32 clamped_offset(const struct table_builder *builder, u64 address)
{
	s64 offset = address - builder->address;

	return offset < 0 ? 0 : MIN(offset, (s64)FIELDPROF_PART_BYTES);
}

void table_builder_init(struct table_builder *builder, u64 address, u32 return_shift)
{
	static const struct fieldprof_rule none;

	*builder = (struct table_builder){ .address = address, .return_shift = return_shift };
	id_table_init(&builder->rules, sizeof(none), sizeof(none));
	id_table_add(&builder->rules, &none);
	vec_push(&builder->entries, NO_RULE);
}

void table_builder_free(struct table_builder *builder)
{
	id_table_free(&builder->rules);
	vec_free(&builder->entries);
	vec_free(&builder->returns);
	vec_free(&builder->overrides);
}

u32 table_builder_rule(struct table_builder *builder, const struct fieldprof_rule *rule)
{
	u32 number;

	if (rule->kind == FIELDPROF_RULE_NONE)
		return NO_RULE;
	if (builder->rules.len < FIELDPROF_MAX_RULES)
		return id_table_add(&builder->rules, rule);
	number = id_table_find(&builder->rules, rule);
	return number == ID_TABLE_ABSENT ? NO_RULE : number;
}

/* Returns the last entry, having made it begin at @offset; or NULL. */
static u32 *last_entry_at(struct table_builder *builder, u32 offset)
{
	u32 last = *vec_last(&builder->entries);
	bool is_full = builder->entries.len >= MAX_SET_ENTRIES;

	if (offset == FIELDPROF_PART_BYTES || builder->entries.len > MAX_SET_ENTRIES)
		return NULL;
	if (offset > entry_offset(last))
		vec_push(&builder->entries,
			 offset << FIELDPROF_ENTRY_SHIFT |
				 (is_full ? NO_RULE : last & FIELDPROF_ENTRY_RULE));
	return builder->entries.len > MAX_SET_ENTRIES ? NULL : vec_last(&builder->entries);
}

void table_builder_set(struct table_builder *builder, u64 address, u32 rule)
{
	u32 *entry;

	if ((*vec_last(&builder->entries) & FIELDPROF_ENTRY_RULE) == rule)
		return;
	entry = last_entry_at(builder, clamped_offset(builder, address));
	if (entry)
		set_entry_rule(entry, rule);
}

void table_builder_start_function(struct table_builder *builder, u64 address)
{
	u64 offset = address - builder->address;
	u32 *entry = offset < FIELDPROF_PART_BYTES ? last_entry_at(builder, offset) : NULL;

	if (entry)
		*entry |= FIELDPROF_ENTRY_STARTS_FUNCTION;
}

void table_builder_add_return(struct table_builder *builder, u64 address)
{
	u64 offset = address - 1 - builder->address;
	u32 bit = (u32)offset >> builder->return_shift;

	if (offset >= FIELDPROF_PART_BYTES)
		return;
	/* In whole words, and many at a time. */
	vec_reach(&builder->returns, bit / 8 | 63);
	builder->returns.at[bit / 8] |= 1 << bit % 8;
}

void table_builder_override(struct table_builder *builder, u64 start, u64 end, u32 rule)
{
	if (builder->overrides.len < MAX_OVERRIDES)
		vec_push(&builder->overrides, (struct rule_override){ start, end, rule });
}

void table_builder_add_trampoline(struct table_builder *builder, u64 start, u64 end,
				  const struct fieldprof_rule *rule)
{
	table_builder_override(builder, start - 1, end, table_builder_rule(builder, rule));
	table_builder_add_return(builder, start);
}

static u64 read_offset(void *entries, size_t index)
{
	return entry_offset(((const u32 *)entries)[index]);
}

/* Returns the index of the entry that begins at @offset, adding one if need be. */
static size_t split_at(u32_vec *entries, u32 offset)
{
	size_t next;

	if (offset == FIELDPROF_PART_BYTES)
		return entries->len;
	/* The first entry begins at 0. */
	next = search_count_up_to(entries->at, entries->len, read_offset, offset);
	if (entry_offset(entries->at[next - 1]) == offset)
		return next - 1;
	vec_reserve(entries, entries->len + 1);
	memmove(entries->at + next + 1, entries->at + next, (entries->len++ - next) * sizeof(u32));
	entries->at[next] = offset << FIELDPROF_ENTRY_SHIFT |
			    (entries->at[next - 1] & FIELDPROF_ENTRY_RULE);
	return next;
}

static void apply_overrides(struct table_builder *builder)
{
	vec_for_each(override, &builder->overrides) {
		size_t first =
			split_at(&builder->entries, clamped_offset(builder, override->start));
		size_t end = split_at(&builder->entries, clamped_offset(builder, override->end));

		while (first < end)
			set_entry_rule(&builder->entries.at[first++], override->rule);
	}
}

static void index_blocks(struct fieldprof_table *table)
{
	u32 entry = 0;

	for (u32 block = 0; block < ARRAY_SIZE(table->blocks); block++) {
		while (entry + 1 < table->nr_entries &&
		       entry_offset(table->entries[entry + 1]) <= block << FIELDPROF_BLOCK_BITS)
			entry++;
		table->blocks[block] = entry;
	}
}

static u8 *append(u8 *to, const void *from, size_t bytes)
{
	if (bytes)
		memcpy(to, from, bytes);
	return to + bytes;
}

struct fieldprof_table *table_builder_finish(struct table_builder *builder)
{
	size_t rule_bytes = builder->rules.len * sizeof(struct fieldprof_rule), entry_bytes;
	struct fieldprof_table *table;
	u8 *at;

	apply_overrides(builder);
	entry_bytes = builder->entries.len * sizeof(u32);
	table = mem_zalloc(1, sizeof(*table) + entry_bytes + rule_bytes + builder->returns.len);
	table->nr_entries = builder->entries.len;
	table->nr_rules = builder->rules.len;
	table->nr_return_bytes = builder->returns.len;
	table->return_shift = builder->return_shift;
	at = append((u8 *)table->entries, builder->entries.at, entry_bytes);
	at = append(at, id_table_at(&builder->rules, 0), rule_bytes);
	append(at, builder->returns.at, builder->returns.len);
	index_blocks(table);
	return table;
}
