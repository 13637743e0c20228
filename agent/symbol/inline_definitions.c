// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "base/text.h"
#include "symbol/inline_definitions.h"

struct entry {
	struct definition first; /* the key is a leading part of it */
	bool has_others;
};

void definitions_init(struct definitions *definitions)
{
	id_table_init(&definitions->files, offsetof(struct definition, file), sizeof(struct entry));
	id_table_init(&definitions->lines, offsetof(struct definition, line), sizeof(struct entry));
}

void definitions_free(struct definitions *definitions)
{
	id_table_free(&definitions->files);
	id_table_free(&definitions->lines);
}

static void note(struct id_table *table, const struct definition *definition)
{
	u32 known = table->len;
	struct entry *entry = id_table_entry(table, definition);

	if (table->len > known)
		entry->first = *definition;
	entry->has_others |= entry->first.file != definition->file ||
			     entry->first.line != definition->line;
}

void definitions_note(struct definitions *definitions, const struct definition *definition)
{
	note(&definitions->files, definition);
	note(&definitions->lines, definition);
}

static bool has_others(const struct id_table *table, const struct definition *definition)
{
	const struct entry *entry = id_table_at(table, id_table_find(table, definition));

	return entry->has_others;
}

u32 definitions_name(const struct definitions *definitions, struct dict *dict,
		     const struct definition *definition)
{
	char *name;
	u32 id;

	if (!definition->file || !has_others(&definitions->files, definition))
		return definition->name;
	name = mem_printf("%s@%s", dict_string(dict, definition->name),
			  dict_string(dict, definition->file));
	if (has_others(&definitions->lines, definition))
		text_append(&name, ":%u", definition->line);
	id = dict_add_string(dict, name);
	free(name);
	return id;
}
