// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/id_table.h"
#include "base/search.h"
#include "base/text.h"
#include "elf/symtab.h"
#include "track/kallsyms.h"

struct name_count {
	u32 name;
	u32 repeats;
	u32 numbered;
};

static bool is_marker(const char *name)
{
	return *name == '_' &&
	       (strstr(name, "text_start") || strstr(name, "text_end") || !strcmp(name, "_text") ||
		!strcmp(name, "_stext") || !strcmp(name, "_sinittext"));
}

static bool is_loaders_alias(const char *name)
{
	return !strcmp(name, "init_module") || !strcmp(name, "cleanup_module");
}

static void add_name(struct kallsyms *table, const char *name)
{
	size_t bytes = strlen(name) + 1;

	vec_reserve(&table->names, table->names.len + bytes);
	memcpy(table->names.at + table->names.len, name, bytes);
	table->names.len += bytes;
}

static void add_symbol(struct kallsyms *table, u64 address, char type, const char *name)
{
	struct kallsym symbol = { address & ~THUMB_BIT, table->names.len,
				  strchr("tTwW", type) && !symbol_ends_code(name),
				  is_marker(name) || is_loaders_alias(name) };

	vec_push(&table->symbols, symbol);
	if (symbol.is_marker && !strcmp(name, "_stext"))
		table->stext = symbol.address;
	if (symbol.is_code)
		add_name(table, name);
}

/* "address type name", then a tab and "[module]" */
static void parse_symbol(char *line, kallsyms_chooser *choose, void *context)
{
	char *rest, *name, *module = NULL, type;
	u64 address = strtoull(line, &rest, 16);
	struct kallsyms *table;

	if (!address || strlen(rest) < strlen(" t x"))
		return;
	type = rest[1];
	rest += strlen(" t ");
	name = strsep(&rest, "\t\n");
	/* ARM's mapping symbols, and an assembler's labels, lie inside functions. */
	if (*name == '$' || text_starts_with(name, ".L"))
		return;
	if (rest && *rest == '[') {
		module = rest + 1;
		*strchrnul(module, ']') = '\0';
	}
	table = choose(context, module);
	if (table)
		add_symbol(table, address, type, name);
}

void kallsyms_read(const char *root, kallsyms_chooser *choose, void *context)
{
	char *path = mem_printf("%s/proc/kallsyms", root), *line = NULL;
	FILE *file = fopen(path, "re");
	size_t size = 0;

	free(path);
	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		parse_symbol(line, choose, context);
	free(line);
	fclose(file);
}

/* The search takes the last symbol at an address, so the best name goes there. */
static int compare_symbols(const void *left, const void *right, void *names)
{
	const struct kallsym *a = left, *b = right;
	int order = COMPARE(a->address, b->address)		?:
			    COMPARE(b->is_marker, a->is_marker) ?:
								  COMPARE(a->is_code, b->is_code);

	if (order || !a->is_code)
		return order;
	return symbol_compare_aliases((char *)names + b->name, (char *)names + a->name);
}

static u32 hash_name(const char *name)
{
	u32 hash = 0;

	while (*name)
		hash = hash * 31 + (u8)*name++;
	return hash * 0x9e3779b1U;
}

/* Gives equal names the same offset. Few repeat, and a table of them all would be megabytes. */
static void count_repeats(struct kallsyms *table, struct id_table *counts)
{
	size_t nr_slots = table->symbols.len + table->symbols.len / 2 + 1;
	u32 *slots = mem_zalloc(nr_slots, sizeof(*slots)); /* a name's offset plus one */

	vec_for_each(symbol, &table->symbols) {
		const char *name = table->names.at + symbol->name;
		size_t at;

		if (!symbol->is_code)
			continue;
		at = (u64)hash_name(name) * nr_slots >> 32;
		while (slots[at] && strcmp(table->names.at + slots[at] - 1, name) != 0)
			at = at + 1 < nr_slots ? at + 1 : 0;
		if (!slots[at]) {
			slots[at] = symbol->name + 1;
			continue;
		}
		symbol->name = slots[at] - 1;
		((struct name_count *)id_table_entry(counts, &symbol->name))->repeats++;
	}
	free(slots);
}

static void number_namesakes(struct kallsyms *table)
{
	struct id_table counts;

	id_table_init(&counts, sizeof(u32), sizeof(struct name_count));
	count_repeats(table, &counts);
	vec_for_each(symbol, &table->symbols) {
		u32 at = symbol->is_code ? id_table_find(&counts, &symbol->name) : ID_TABLE_ABSENT;
		struct name_count *count;
		char *name;

		if (at == ID_TABLE_ABSENT)
			continue;
		count = id_table_at(&counts, at);
		name = mem_printf("%s" NAMESAKE_NUMBER, table->names.at + symbol->name,
				  ++count->numbered, count->repeats + 1);
		symbol->name = table->names.len;
		add_name(table, name);
		free(name);
	}
	id_table_free(&counts);
}

void kallsyms_finish(struct kallsyms *table)
{
	if (!table->symbols.len)
		return;
	qsort_r(table->symbols.at, table->symbols.len, sizeof(*table->symbols.at), compare_symbols,
		table->names.at);
	number_namesakes(table);
}

void kallsyms_free(struct kallsyms *table)
{
	vec_free(&table->symbols);
	vec_free(&table->names);
}

const char *kallsyms_find(const struct kallsyms *table, u64 floor, u64 address)
{
	size_t count = vec_count_up_to(&table->symbols, address, address);
	const struct kallsym *symbol;

	if (!count)
		return NULL;
	symbol = &table->symbols.at[count - 1];
	return symbol->is_code && symbol->address >= floor ? table->names.at + symbol->name : NULL;
}
