// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "symbol/code_folding.h"
#include "symbol/namesakes.h"

static bool comment_has(const struct elf *elf, const char *word)
{
	const struct elf_section *section = elf_section_named(elf, ".comment");
	char *text = elf_read_section(elf, section);
	bool found = text && memmem(text, section->bytes, word, strlen(word));

	free(text);
	return found;
}

/* Distributions strip the comment, but only lld and mold put constants before the code. */
static bool has_folding_linker(const struct elf *elf)
{
	const struct elf_section *text = elf_section_named(elf, ".text");
	const struct elf_section *constants = elf_section_named(elf, ".rodata") ?:
						      elf_section_named(elf, ".eh_frame");

	return elf_section_named(elf, ".note.gnu.gold-version") || comment_has(elf, "LLD ") ||
	       comment_has(elf, "mold ") ||
	       (text && constants && constants->address < text->address);
}

struct folding_clues folding_read_clues(const struct elf *elf)
{
	return (struct folding_clues){ has_folding_linker(elf),
				       elf_section_named(elf, ".gnu.version_d") != NULL };
}

/* But for C++'s clones for transactions, which are mostly aliases. */
static bool is_mangled(const char *name)
{
	return (text_starts_with(name, "_Z") && !text_starts_with(name, "_ZGT")) ||
	       (text_starts_with(name, "_R") && name[2] && strchr("CINMXY", name[2]));
}

/* As "__libc_read" and "_IO_puts", by which a C library calls its own functions. */
static bool is_reserved(const char *name)
{
	return name[0] == '_' && (name[1] == '_' || isupper((u8)name[1])) && !is_mangled(name);
}

/* A C++ constructor is C1 and C2, and a destructor D1 and D2. */
static bool are_variants(const char *a, const char *b, size_t len)
{
	size_t at = 0;

	while (at < len && a[at] == b[at])
		at++;
	return at == len || (at && is_mangled(a) && strchr("CDI", a[at - 1]) &&
			     isdigit((u8)a[at]) && isdigit((u8)b[at]) && strchr("BEI", a[at + 1]) &&
			     !strncmp(a + at + 1, b + at + 1, len - at - 1));
}

static bool name_one_function(const char *a, const char *b)
{
	size_t len;

	if (!is_mangled(a) || !is_mangled(b)) {
		a += strspn(a, "_");
		b += strspn(b, "_");
	}
	len = source_name_length(a);
	return len == source_name_length(b) && are_variants(a, b, len);
}

/* What the symbols at one address have in common. */
struct traits {
	const char *best;
	bool any_strong;
	bool any_static;
	bool all_local;
};

static struct traits traits_of(struct alias_run aliases)
{
	struct traits traits = { .best = aliases.end[-1].name, .all_local = true };

	for (const struct elf_symbol *symbol = aliases.first; symbol < aliases.end; symbol++) {
		traits.any_strong |= !symbol->weak;
		traits.any_static |= symbol->unit && !is_reserved(symbol->name) &&
				     !symbol->name[source_name_length(symbol->name)];
		traits.all_local &= symbol->local;
	}
	return traits;
}

/* In C, a compiler folds only functions whose address nothing can compare: static ones. */
static bool is_own_function(const struct elf_symbol *symbol, struct traits traits,
			    struct folding_clues clues)
{
	if (symbol->last_resort || is_reserved(symbol->name))
		return false;
	if (is_mangled(symbol->name))
		return true;
	/* .symver gives "old_get" or "get_v2" the name "get". */
	if ((symbol->weak && traits.any_strong) ||
	    (clues.has_versions && strstr(symbol->name, traits.best) &&
	     strcmp(symbol->name, traits.best) != 0))
		return false;
	return clues.linker_folds || traits.any_static || traits.all_local;
}

static bool is_listed(const struct elf_symbol *symbol, const struct elf_symbol **list, size_t len)
{
	while (len--)
		if (name_one_function(list[len]->name, symbol->name))
			return true;
	return false;
}

size_t folding_list_others(struct alias_run aliases, struct folding_clues clues,
			   const struct elf_symbol **others, size_t max)
{
	const struct elf_symbol *best = aliases.end - 1, *first = NULL;
	struct traits traits = traits_of(aliases);
	bool are_several = false;
	size_t count = 0;

	for (const struct elf_symbol *symbol = aliases.end;
	     symbol > aliases.first && count < max;) {
		if (!is_own_function(--symbol, traits, clues))
			continue;
		first = first ?: symbol;
		are_several |= !name_one_function(first->name, symbol->name);
		if (!name_one_function(best->name, symbol->name) &&
		    !is_listed(symbol, others, count))
			others[count++] = symbol;
	}
	return are_several ? count : 0;
}
