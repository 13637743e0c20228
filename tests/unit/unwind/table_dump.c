// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the unwind tables of a file, by link-time address, for a script to judge. A line is
 * "ADDRESS rule KIND BASE CFA IS_SAVED PC FP FP2 LR CONDITION", "ADDRESS function" or "ADDRESS return".
 * With a second argument it only makes the tables.
 */
#include <fcntl.h>
#include <stdio.h>

#include "unwind/table_maker.h"

static void print_table(const struct elf *elf, const struct fieldprof_table *table, u32 first)
{
	u64 bias = 0;

	elf_code_address(elf, table->code_start, &bias);
	bias -= table->code_start;
	for (u32 i = 0; i < table->nr_entries; i++) {
		u32 offset = MAX(first + (table->entries[i] >> FIELDPROF_ENTRY_SHIFT),
				 table->code_start);
		const struct fieldprof_rule *rule = fieldprof_table_rule(table, offset);

		if (table->entries[i] & FIELDPROF_ENTRY_STARTS_FUNCTION)
			printf("%llx function\n", bias + offset);
		printf("%llx rule %d %d %d %d %d %d %d %d %d\n", bias + offset, rule->kind,
		       rule->base, rule->cfa, rule->cfa_is_saved, rule->pc, rule->fp, rule->fp2,
		       rule->lr, rule->condition);
	}
	for (u32 end = 0; (end += 1 << table->return_shift) <= FIELDPROF_PART_BYTES;)
		if (fieldprof_table_ends_call(table, end - 1))
			printf("%llx return\n", bias + first + end);
}

int main(int argc, char **argv)
{
	struct code *code = argc > 1 ? code_open(open(argv[1], O_RDONLY)) : NULL;

	if (!code)
		return 2;
	for (u32 part = 0; (u64)part << FIELDPROF_PART_BITS < code_elf(code)->file_bytes; part++) {
		struct fieldprof_table *table = table_make(code, part, NULL);

		if (!table)
			continue;
		if (!fieldprof_table_is_sound(table, fieldprof_table_bytes(table)))
			return 1;
		if (argc == 2)
			print_table(code_elf(code), table, part << FIELDPROF_PART_BITS);
		free(table);
	}
	code_close(code);
	return 0;
}
