// SPDX-License-Identifier: GPL-2.0
/* What symbol/symbolizer.h tells of functions that have several names. */
#include "base/text.h"
#include "symbol/symbolizer_state.h"

#define MAX_OTHERS_SHOWN 3

u32 namer_add_folded(struct namer *namer, struct image *image, const struct elf_symbol *symbol,
		     u32 name)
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
	text = mem_strdup(dict_string(namer->dict, name));
	for (size_t i = 0; i < MIN(count, MAX_OTHERS_SHOWN); i++) {
		u32 other = namer_plain_name(namer, image, others[i]);

		/* Rust's instances of a generic function differ only until they are demangled. */
		if (other != name)
			text_append(&text, " = %s", dict_string(namer->dict, other));
	}
	if (count > MAX_OTHERS_SHOWN)
		text_append(&text, " = ...");
	return namer_take_string(namer, text);
}

static struct aliases *list_aliases(struct namer *namer, struct image *image,
				    const struct elf_symbol *symbol)
{
	struct alias_run run = symtab_aliases(&image->symbols, symbol);
	u32 own = namer_plain_name(namer, image, symbol);
	struct aliases *aliases = mem_new(struct aliases);

	aliases->are_folded = namer_add_folded(namer, image, symbol, own) != own;
	for (const struct elf_symbol *alias = run.first; alias < run.end; alias++) {
		u32 name = namer_plain_name(namer, image, alias);

		if (name != own || aliases->are_folded)
			vec_push(&aliases->names, name);
	}
	return aliases;
}

static const struct aliases *find_aliases(struct namer *namer, u32 id)
{
	static const struct aliases none;
	struct frame frame = dict_frame(namer->dict, id);
	const struct elf_symbol *symbol = namer_symbol_of(namer, &frame);
	struct known_aliases *known;

	if (!symbol)
		return &none;
	known = table_entry(&namer->known_aliases, &symbol);
	if (!known->aliases)
		known->aliases = list_aliases(namer, namer_image(namer, frame.binary), symbol);
	return known->aliases;
}

const struct aliases *namer_aliases(struct namer *namer, u32 id)
{
	if (!*vec_reach(&namer->aliases, id))
		namer->aliases.at[id] = find_aliases(namer, id);
	return namer->aliases.at[id];
}

void namer_free_aliases(struct namer *namer)
{
	for (u32 i = 0; i < namer->known_aliases.len; i++) {
		struct known_aliases *known = table_at(&namer->known_aliases, i);

		vec_free(&known->aliases->names);
		free(known->aliases);
	}
	table_free(&namer->known_aliases);
	vec_free(&namer->aliases);
}
