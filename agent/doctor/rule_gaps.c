// SPDX-License-Identifier: GPL-2.0
#include "doctor/rule_gaps.h"
#include "elf/symtab.h"
#include "unwind/table_maker.h"

#define POINTS_PER_FUNCTION 16

static bool has_rule(const struct fieldprof_table *table, u32 offset)
{
	return fieldprof_table_rule(table, offset)->kind != FIELDPROF_RULE_NONE;
}

static void count_calls(struct rule_gaps *gaps, const struct fieldprof_table *table)
{
	const u32 step = 1U << table->return_shift;

	for (u32 offset = step - 1; offset < FIELDPROF_PART_BYTES; offset += step) {
		if (!fieldprof_table_ends_call(table, offset))
			continue;
		gaps->calls++;
		gaps->calls_without_rule += !has_rule(table, offset);
	}
}

/* The first instructions of any function have a rule, so a few do not count. */
static bool lacks_rules(const struct fieldprof_table *table, u32 offset, u32 bytes)
{
	u32 ruled = 0;

	for (u32 i = 0; i < POINTS_PER_FUNCTION; i++)
		ruled += has_rule(table, offset + bytes * i / POINTS_PER_FUNCTION);
	return ruled <= POINTS_PER_FUNCTION / 4;
}

/* @address is that of the first byte of the table's part. */
static void count_functions(struct rule_gaps *gaps, const struct fieldprof_table *table,
			    u64 address, const struct symtab *symtab)
{
	u64 done = address;

	vec_for_each(symbol, &symtab->symbols) {
		u64 start = MAX(symbol->start, done);
		u64 end = MIN(symbol->end, address + FIELDPROF_PART_BYTES);

		if (start >= end)
			continue;
		if (lacks_rules(table, start - address, end - start))
			gaps->function_bytes += end - start;
		done = end;
	}
}

struct rule_gaps rule_gaps_measure(struct code *code, const struct elf *elf)
{
	struct rule_gaps gaps = {};
	struct symtab symtab;

	symtab_load(&symtab, elf);
	for (u32 part = 0; part < fieldprof_count_parts(elf->file_bytes); part++) {
		struct fieldprof_table *table = table_make(code, part, NULL);
		u64 address;

		if (!table)
			continue;
		count_calls(&gaps, table);
		if (elf_code_address(elf, table->code_start, &address))
			count_functions(&gaps, table,
					address - table->code_start + (part << FIELDPROF_PART_BITS),
					&symtab);
		free(table);
	}
	symtab_free(&symtab);
	return gaps;
}
