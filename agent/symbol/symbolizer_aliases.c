// SPDX-License-Identifier: GPL-2.0
/* What symbol/symbolizer.h tells of functions that have several names. */
#include "base/text.h"
#include "symbol/symbolizer_state.h"

#define MAX_OTHERS_SHOWN 3

u32 symbolizer_add_folded(struct symbolizer *symbolizer, struct image *image,
			  const struct elf_symbol *symbol, u32 name)
{
	struct alias_run aliases = symtab_aliases(&image->symbols, symbol);
	const struct elf_symbol *others[MAX_OTHERS_SHOWN + 1];
	size_t count = 0;
	char *text;

	/* The kernel's names stay those of kallsyms. */
	if (image->kind == IMAGE_PROGRAM && aliases.end - aliases.first > 1)
		count = folding_list_others(aliases, image->folding, others, ARRAY_SIZE(others));
	if (!count)
		return name;
	text = mem_strdup(dict_string(symbolizer->dict, name));
	for (size_t i = 0; i < MIN(count, MAX_OTHERS_SHOWN); i++) {
		u32 other = symbolizer_plain_name(symbolizer, image, others[i]);

		/* Rust's instances of a generic function differ only until they are demangled. */
		if (other != name)
			text_append(&text, " = %s", dict_string(symbolizer->dict, other));
	}
	if (count > MAX_OTHERS_SHOWN)
		text_append(&text, " = ...");
	return symbolizer_take_string(symbolizer, text);
}

static struct aliases *list_aliases(struct symbolizer *symbolizer, struct image *image,
				    const struct elf_symbol *symbol)
{
	struct alias_run run = symtab_aliases(&image->symbols, symbol);
	u32 own = symbolizer_plain_name(symbolizer, image, symbol);
	struct aliases *aliases = mem_new(struct aliases);

	aliases->are_folded = symbolizer_add_folded(symbolizer, image, symbol, own) != own;
	for (const struct elf_symbol *alias = run.first; alias < run.end; alias++) {
		u32 name = symbolizer_plain_name(symbolizer, image, alias);

		if (name != own || aliases->are_folded)
			vec_push(&aliases->names, name);
	}
	return aliases;
}

static const struct aliases *find_aliases(struct symbolizer *symbolizer, u32 id)
{
	static const struct aliases none;
	struct frame frame = dict_frame(symbolizer->dict, id);
	const struct elf_symbol *symbol = symbolizer_symbol_of(symbolizer, &frame);
	struct known_aliases *known;

	if (!symbol)
		return &none;
	known = id_table_entry(&symbolizer->known_aliases, &symbol);
	if (!known->aliases)
		known->aliases = list_aliases(symbolizer,
					      symbolizer_image(symbolizer, frame.binary), symbol);
	return known->aliases;
}

const struct aliases *symbolizer_aliases(struct symbolizer *symbolizer, u32 id)
{
	if (!*vec_reach(&symbolizer->aliases, id))
		symbolizer->aliases.at[id] = find_aliases(symbolizer, id);
	return symbolizer->aliases.at[id];
}

void symbolizer_free_aliases(struct symbolizer *symbolizer)
{
	for (u32 i = 0; i < symbolizer->known_aliases.len; i++) {
		struct known_aliases *known = id_table_at(&symbolizer->known_aliases, i);

		vec_free(&known->aliases->names);
		free(known->aliases);
	}
	id_table_free(&symbolizer->known_aliases);
	vec_free(&symbolizer->aliases);
}
