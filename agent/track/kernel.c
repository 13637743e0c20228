// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/symtab.h"
#include "track/kernel.h"

#define NO_MODULE 0xffff

#ifdef __arm__
#define THUMB_BIT 1ULL
#else
#define THUMB_BIT 0ULL
#endif

struct module {
	char name[64];
	u64 start;
	u64 end;
};

typedef VEC(struct module) module_vec;

/* kallsyms gives no sizes: a function reaches to the next symbol, or to the end of its module. */
struct kernel_symbol {
	u64 address;
	u32 name; /* an offset in @names */
	u16 module;
	bool is_code;
	bool is_marker; /* of a section's start or end, as "_stext" is */
};

struct kernel {
	const char *root;
	char identity[IDENTITY_BYTES];
	module_vec modules;
	VEC(struct kernel_symbol) symbols;
	VEC(char) names;
	u64 end; /* of the last symbol that is in no module */
};

static FILE *open_below(const char *root, const char *name)
{
	char *path = mem_printf("%s%s", root, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

/* "name size users dependents state address" */
static void read_modules(const char *root, module_vec *modules)
{
	char *text = file_text("%s/proc/modules", root);

	for (char *rest = text; rest && modules->len < NO_MODULE;) {
		char *line = strsep(&rest, "\n");
		struct module module = {};
		const char *fields[6];

		array_for_each(field, fields)
			*field = strsep(&line, " ");
		if (!fields[5])
			continue;
		snprintf(module.name, sizeof(module.name), "%s", fields[0]);
		module.start = strtoull(fields[5], NULL, 16);
		module.end = module.start + strtoull(fields[1], NULL, 10);
		vec_push(modules, module);
	}
	free(text);
}

static bool find_module(const struct kernel *kernel, const char *name, u16 *index)
{
	vec_for_each(module, &kernel->modules) {
		if (!strcmp(module->name, name)) {
			*index = module - kernel->modules.at;
			return true;
		}
	}
	return false;
}

static bool is_end_marker(const char *name)
{
	return !strcmp(name, "_etext") || !strcmp(name, "_einittext");
}

static bool is_marker(const char *name)
{
	return *name == '_' &&
	       (strstr(name, "text_start") || strstr(name, "text_end") || !strcmp(name, "_text") ||
		!strcmp(name, "_stext") || !strcmp(name, "_sinittext"));
}

/* "address type name", then a tab and "[module]" */
static void parse_symbol(struct kernel *kernel, char *line)
{
	struct kernel_symbol symbol = { .name = kernel->names.len, .module = NO_MODULE };
	char *rest, *name;
	size_t bytes;

	symbol.address = strtoull(line, &rest, 16);
	if (!symbol.address || strlen(rest) < strlen(" t x"))
		return;
	symbol.is_code = strchr("tTwW", rest[1]);
	rest += strlen(" t ");
	name = strsep(&rest, "\t\n");
	/* ARM's mapping symbols, and an assembler's labels, lie inside functions. */
	if (*name == '$' || text_starts_with(name, ".L"))
		return;
	if (rest && *rest == '[') {
		*strchrnul(rest, ']') = '\0';
		if (!find_module(kernel, rest + 1, &symbol.module))
			return;
	}

	symbol.address &= ~THUMB_BIT;
	symbol.is_code &= !is_end_marker(name);
	symbol.is_marker = is_marker(name);
	if (symbol.module == NO_MODULE)
		kernel->end = MAX(kernel->end, symbol.address);
	vec_push(&kernel->symbols, symbol);
	if (!symbol.is_code)
		return;

	bytes = strlen(name) + 1;
	vec_reserve(&kernel->names, kernel->names.len + bytes);
	memcpy(kernel->names.at + kernel->names.len, name, bytes);
	kernel->names.len += bytes;
}

/* Stubs that the loader adds to a module have a section and no symbol: a function ends there. */
static void add_stub_sections(struct kernel *kernel, const struct module *module)
{
	static const char *const sections[] = { ".plt", ".stubs", ".text.ftrace_trampoline" };

	array_for_each(section, sections) {
		char *text = file_text("%s/sys/module/%s/sections/%s", kernel->root, module->name,
				       *section);
		u64 address = text ? strtoull(text, NULL, 16) : 0;

		if (address)
			vec_push(&kernel->symbols,
				 (struct kernel_symbol){ .address = address, .module = NO_MODULE });
		free(text);
	}
}

/* The search takes the last symbol at an address, so the best name goes there. */
static int compare_symbols(const void *left, const void *right, void *names)
{
	const struct kernel_symbol *a = left, *b = right;
	int order = COMPARE(a->address, b->address)		?:
			    COMPARE(b->is_marker, a->is_marker) ?:
								  COMPARE(a->is_code, b->is_code);

	if (order || !a->is_code)
		return order;
	return symbol_compare_aliases((char *)names + b->name, (char *)names + a->name);
}

static void read_symbols(struct kernel *kernel)
{
	FILE *file = open_below(kernel->root, "/proc/kallsyms");
	char *line = NULL;
	size_t size = 0;

	kernel->symbols.len = kernel->names.len = 0;
	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		parse_symbol(kernel, line);
	free(line);
	fclose(file);
	if (!kernel->symbols.len)
		return;
	vec_for_each(module, &kernel->modules)
		add_stub_sections(kernel, module);
	qsort_r(kernel->symbols.at, kernel->symbols.len, sizeof(*kernel->symbols.at),
		compare_symbols, kernel->names.at);
}

static void read_identity(struct kernel *kernel)
{
	FILE *file = open_below(kernel->root, "/sys/kernel/notes");
	u8 notes[4096];

	if (!file)
		return;
	identity_from_notes(notes, fread(notes, 1, sizeof(notes), file),
			    __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, 4, kernel->identity);
	fclose(file);
}

struct kernel *kernel_load(const char *root)
{
	struct kernel *kernel = mem_new(struct kernel);

	kernel->root = root;
	read_identity(kernel);
	read_modules(root, &kernel->modules);
	read_symbols(kernel);
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	if (!kernel)
		return;
	vec_free(&kernel->modules);
	vec_free(&kernel->symbols);
	vec_free(&kernel->names);
	free(kernel);
}

bool kernel_refresh(struct kernel *kernel)
{
	module_vec now = {};
	bool same;

	read_modules(kernel->root, &now);
	same = now.len == kernel->modules.len &&
	       (!now.len || !memcmp(now.at, kernel->modules.at, now.len * sizeof(*now.at)));
	vec_free(&kernel->modules);
	kernel->modules = now;
	if (!same)
		read_symbols(kernel);
	return !same;
}

bool kernel_has_names(const struct kernel *kernel)
{
	return kernel->symbols.len;
}

const char *kernel_identity(const struct kernel *kernel)
{
	return kernel->identity;
}

/* The first symbol that starts above @address, or the end of them all. */
static const struct kernel_symbol *symbol_after(const struct kernel *kernel, u64 address)
{
	size_t low = 0, high = kernel->symbols.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (kernel->symbols.at[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return kernel->symbols.at + low;
}

const char *kernel_find(const struct kernel *kernel, u64 address, const char **module)
{
	const struct kernel_symbol *symbol;
	const struct module *owner;

	*module = NULL;
	if (!kernel->symbols.len || address < kernel->symbols.at->address)
		return NULL;
	symbol = symbol_after(kernel, address) - 1;
	if (!symbol->is_code)
		return NULL;
	if (symbol->module == NO_MODULE)
		return address < kernel->end ? kernel->names.at + symbol->name : NULL;

	/* What a module runs to start lies elsewhere, and is freed. */
	owner = &kernel->modules.at[symbol->module];
	if (symbol->address < owner->start || address >= owner->end)
		return NULL;
	*module = owner->name;
	return kernel->names.at + symbol->name;
}
