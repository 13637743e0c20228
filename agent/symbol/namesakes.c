// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "symbol/namesakes.h"

#define PRIVATE_SUFFIX ".lto_priv."

struct entry {
	const struct elf_symbol *symbol;
	const char *key; /* the name in the source */
	u32 key_len;
	u32 hash; /* of the key, to spare a sort the long names of C++ */
	u32 unit; /* of its function, as in struct elf_symbol */
	u32 neighbours[2]; /* the units of the nearest static functions, below and above */
	struct namesake namesake;
};

struct namesakes {
	VEC(struct entry) entries;
};

/* Entries that follow each other. */
struct run {
	struct entry *first;
	struct entry *end;
};

typedef int entry_order(const void *left, const void *right);

#define run_for_each(entry, run) for (struct entry *entry = (run).first; entry < (run).end; entry++)

/* Divides @whole where @order finds a difference. */
#define for_each_run(part, whole, order)                                    \
	for (struct run part = run_from((whole).first, (whole).end, order); \
	     part.first < (whole).end; part = run_from(part.end, (whole).end, order))

static struct run run_from(struct entry *first, struct entry *limit, entry_order *order)
{
	struct run run = { first, first };

	while (run.end < limit && !order(first, run.end))
		run.end++;
	return run;
}

static void sort_run(struct run run, entry_order *order)
{
	qsort(run.first, run.end - run.first, sizeof(*run.first), order);
}

static bool is_suffix(const char *dot, const char *suffix)
{
	size_t len = strlen(suffix);

	return !strncmp(dot + 1, suffix, len) && (!dot[1 + len] || dot[1 + len] == '.');
}

static bool marks_part(const char *dot)
{
	static const char *const suffixes[] = { "constprop", "isra", "part", "cold", "localalias" };

	array_for_each(suffix, suffixes)
		if (is_suffix(dot, *suffix))
			return true;
	return false;
}

size_t source_name_length(const char *name)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		if (dot > name &&
		    (marks_part(dot) || is_suffix(dot, "lto_priv") || is_suffix(dot, "llvm")))
			return dot - name;
	return strlen(name);
}

size_t private_name_length(const char *name)
{
	const char *suffix = name + source_name_length(name);

	if (text_starts_with(suffix, PRIVATE_SUFFIX))
		suffix = strchrnul(suffix + strlen(PRIVATE_SUFFIX), '.');
	return suffix - name;
}

static bool is_whole(const struct entry *entry)
{
	for (const char *dot = entry->key + entry->key_len; dot; dot = strchr(dot + 1, '.'))
		if (!*dot || marks_part(dot))
			return !*dot;
	return true;
}

/* The linker makes as many for one function as it takes to have one within reach of each caller. */
static bool is_veneer(const char *name)
{
	return text_ends_with(name, "_veneer") || text_ends_with(name, "_from_arm") ||
	       text_ends_with(name, "_from_thumb") || strstr(name, "Thunk_");
}

static struct entry entry_of(const struct elf_symbol *symbol)
{
	struct entry entry = { symbol, symbol->name, .unit = symbol->unit };

	/* A static C++ function differs from a global one by the L, which demangling drops. */
	if (text_starts_with(entry.key, "_Z"))
		entry.key += entry.key[2] == 'L' ? 3 : 2;
	entry.key_len = symbol->verbatim ? strlen(entry.key) : source_name_length(entry.key);
	entry.hash = hash_fnv(HASH_FNV_START, entry.key, entry.key_len);
	entry.namesake = NAMESAKE_NONE;
	entry.namesake.is_verbatim = symbol->verbatim;
	return entry;
}

static int by_key(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->hash, b->hash)	       ?:
		       COMPARE(a->key_len, b->key_len) ?:
							 memcmp(a->key, b->key, a->key_len);
}

static int by_name(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return strcmp(a->symbol->name, b->symbol->name);
}

static int by_place(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->symbol->section, b->symbol->section) ?:
		       COMPARE(a->symbol->start, b->symbol->start);
}

static int by_symbol(const void *left, const void *right)
{
	return by_key(left, right) ?: by_name(left, right) ?: by_place(left, right);
}

static int by_file(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return strcmp(a->namesake.file ?: "", b->namesake.file ?: "");
}

static int by_unit(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->unit, b->unit);
}

static int by_function(const void *left, const void *right)
{
	return by_file(left, right) ?: by_unit(left, right) ?: by_symbol(left, right);
}

static void note_neighbours(struct run all)
{
	u32 below = 0, above = 0;

	sort_run(all, by_place);
	run_for_each(entry, all)
	{
		struct entry *mirrored = all.end - 1 - (entry - all.first);

		entry->neighbours[0] = below = entry->unit ?: below;
		mirrored->neighbours[1] = above = mirrored->unit ?: above;
	}
}

/*
 * The parts of a global function are local symbols, just like those of a static function of which
 * only copies are left. But the linker keeps a unit's code together, apart from the cold.
 */
static bool is_part_of(struct run unit, const struct entry *host)
{
	bool all_cold = true;

	run_for_each(entry, unit)
	{
		if (is_whole(entry))
			return false;
		all_cold &= is_suffix(entry->key + entry->key_len, "cold");
	}
	return all_cold || host->neighbours[0] == unit.first->unit ||
	       host->neighbours[1] == unit.first->unit;
}

static void join_parts_to_global(struct run group)
{
	const struct entry *host = NULL;

	sort_run(group, by_unit);
	run_for_each(entry, group) if (!entry->unit && is_whole(entry)) host = entry;
	for_each_run(unit, group, by_unit) if (host && is_part_of(unit, host))
		run_for_each(entry, unit) entry->unit = 0;
}

/* Global symbols of one name are a library's versions of one function. */
static bool are_two_functions(const struct entry *a, const struct entry *b)
{
	return by_place(a, b) && (a->symbol->local || b->symbol->local);
}

static bool holds_several_functions(struct run unitless)
{
	const struct entry *whole = NULL;

	run_for_each(entry, unitless)
	{
		if (entry > unitless.first && !by_name(entry - 1, entry) &&
		    are_two_functions(entry - 1, entry))
			return true;
		if (!is_whole(entry))
			continue;
		if (whole && are_two_functions(whole, entry))
			return true;
		whole = entry;
	}
	return false;
}

/* Returns the last number. */
static u32 number_by(struct run run, entry_order *order)
{
	u32 count = 0;

	for_each_run(function, run, order)
	{
		count++;
		run_for_each(entry, function) entry->namesake.number = count;
	}
	run_for_each(entry, run) entry->namesake.count = count;
	return count;
}

/* As the agent numbers what it finds in kallsyms. Returns the number of functions. */
static u32 number_by_address(struct run unitless)
{
	u32 count = 0;

	for_each_run(name, unitless, by_name) count += number_by(name, by_place);
	run_for_each(entry, unitless) entry->namesake.keeps_suffix = true;
	return count;
}

static void tell_apart(struct run group, const struct symtab *symtab)
{
	u32 functions = 0;

	join_parts_to_global(group);
	run_for_each(entry, group) entry->namesake.file = symtab_file(symtab, entry->unit);
	sort_run(group, by_function);
	for_each_run(file, group, by_file)
	{
		if (!file.first->unit && holds_several_functions(file))
			functions += number_by_address(file);
		else
			functions += number_by(file, by_unit);
	}
	run_for_each(entry, group) entry->namesake.is_shared = functions > 1;
	sort_run(group, by_symbol);
}

struct namesakes *namesakes_new(const struct symtab *symtab)
{
	struct namesakes *namesakes = mem_new(struct namesakes);
	struct run all;

	vec_reserve(&namesakes->entries, symtab->symbols.len);
	vec_for_each(symbol, &symtab->symbols)
		if (!is_veneer(symbol->name))
			vec_push(&namesakes->entries, entry_of(symbol));
	if (!namesakes->entries.len)
		return namesakes;
	all = (struct run){ namesakes->entries.at, namesakes->entries.at + namesakes->entries.len };
	note_neighbours(all);
	sort_run(all, by_key);
	for_each_run(group, all, by_key) tell_apart(group, symtab);
	return namesakes;
}

void namesakes_free(struct namesakes *namesakes)
{
	if (namesakes)
		vec_free(&namesakes->entries);
	free(namesakes);
}

static struct entry *search(const struct namesakes *namesakes, const struct elf_symbol *symbol,
			    entry_order *order)
{
	struct entry wanted = entry_of(symbol);

	if (!namesakes->entries.len)
		return NULL;
	return bsearch(&wanted, namesakes->entries.at, namesakes->entries.len, sizeof(wanted),
		       order);
}

struct namesake namesakes_find(const struct namesakes *namesakes, const struct elf_symbol *symbol)
{
	const struct entry *entry = search(namesakes, symbol, by_symbol);

	return entry ? entry->namesake : NAMESAKE_NONE;
}

static int by_key_and_name(const void *left, const void *right)
{
	return by_key(left, right) ?: by_name(left, right);
}

const struct elf_symbol *namesakes_pick(const struct namesakes *namesakes, const char *name,
					u32 number, u32 count)
{
	struct entry *first =
		search(namesakes, &(struct elf_symbol){ .name = name }, by_key_and_name);
	struct run run;

	if (!first)
		return NULL;
	while (first > namesakes->entries.at && !by_name(first - 1, first))
		first--;
	run = run_from(first, vec_last(&namesakes->entries) + 1, by_name);
	/* Only the loader knows in which order a module's sections lay. */
	if ((u32)(run.end - first) != count ||
	    first->symbol->section != run.end[-1].symbol->section)
		return NULL;
	return first[number - 1].symbol;
}

size_t namesake_parse(const char *name, struct namesake *namesake)
{
	const char *mark = strrchr(name, '#');
	char *end;

	*namesake = NAMESAKE_NONE;
	if (mark && mark > name) {
		unsigned long number = strtoul(mark + 1, &end, 10);
		unsigned long count = *end == '/' ? strtoul(end + 1, &end, 10) : 0;

		if (!*end && number && number <= count && count > 1 && count < U32_MAX) {
			*namesake = (struct namesake){ .number = number,
						       .count = count,
						       .is_shared = true,
						       .keeps_suffix = true };
			return mark - name;
		}
	}
	return strlen(name);
}

char *namesake_format(const char *name, const struct namesake *namesake)
{
	char *text = mem_strdup(name);

	if (namesake->is_shared && namesake->file)
		text_append(&text, "@%s", namesake->file);
	if (namesake->count > 1)
		text_append(&text, NAMESAKE_NUMBER, namesake->number, namesake->count);
	return text;
}

bool namesake_answers_to(const char *full, const char *name)
{
	const char *rest = full + strlen(name);

	if (!text_starts_with(full, name))
		return false;
	if (*rest == '@')
		return strcmp(rest, "@plt") != 0;
	return !*rest || full + namesake_parse(full, &(struct namesake){}) == rest;
}
